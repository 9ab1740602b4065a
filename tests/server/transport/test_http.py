import asyncio
import json
import random
import time
from contextlib import closing
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from sapper_engine.protocol.errors import ERROR_CODES
from sapper_server.store.health import Health
from tests.server.wire import dial, eventually, get


async def exchange(server, request, *, half_close=False):
    """The head and the rest of all that the server says until it hangs up."""
    address = urlsplit(server.http_url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    with closing(writer):
        writer.write(request)
        if half_close:
            writer.write_eof()
        head, _, rest = (await reader.read()).partition(b"\r\n\r\n")
    return head.decode().split("\r\n"), rest


@pytest.fixture
def visitor():
    """Makes browsers, each with one connection that it keeps for as long as the server lets it."""
    connections = []

    def make(server):
        connections.append(connection := HTTPConnection(urlsplit(server.http_url).netloc, timeout=30))

        def fetch(path, put, headers):
            connection.request("GET" if put is None else "PUT", path, put, headers)
            response = connection.getresponse()
            response.body, response.socket = response.read(), connection.sock
            return response

        return lambda path, put=None, **headers: asyncio.to_thread(
            fetch, path, put, {name.replace("_", "-"): value for name, value in headers.items()}
        )

    yield make
    for connection in connections:
        connection.close()


async def test_only_the_clients_files_are_served(echo):
    for path in ("/../pages.py", "/%2e%2e/pages.py", "/pages.py", "//"):
        assert (await get(echo, path))[0] == 404
    assert (await get(echo, "/ws"))[0] == 426


async def test_head_gives_a_pages_headers_and_no_body(echo):
    head, body = await exchange(echo, b"HEAD /healthz HTTP/1.0\r\n\r\n")
    assert (head[0], body) == ("HTTP/1.1 200 OK", b"")
    assert f"""Content-Length: {len('{"status":"ok"}')}""" in head


@pytest.mark.parametrize(
    ("request_line", "rest", "allowed"),
    [
        (b"POST /", b"Content-Length: 300000\r\n\r\n" + bytes(300_000), "GET, HEAD"),
        (b"PUT /metrics", b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n", "GET, HEAD"),
        (b"HEAD /ws", b"\r\n", "GET"),
    ],
    ids=["body", "chunks", "socket"],
)
async def test_another_method_is_told_what_is_allowed(echo, request_line, rest, allowed):
    head, _ = await exchange(echo, request_line + b" HTTP/1.1\r\nHost: here\r\n" + rest)
    assert head[0] == "HTTP/1.1 405 Method Not Allowed"
    assert f"Allow: {allowed}" in head


@pytest.mark.parametrize(
    "rest", [b"\r\nHost: a\r\nContent-Length: 1\r\n\r\na", b"\r\nno colon\r\n\r\n", b"\x16\r\n\r\n"]
)
async def test_a_request_that_cannot_be_taken_is_told_so(echo, rest):
    assert (await exchange(echo, b"GET / HTTP/1.1" + rest))[0][0] == "HTTP/1.1 400 Bad Request"


async def test_a_client_that_half_closes_gets_an_answer_that_takes_a_while(echo, monkeypatch):
    read = echo.monitor.read

    async def read_once_it_has_hung_up():
        [greeting] = echo.listener.greetings
        await eventually(lambda: greeting._has_hung_up)
        return await read()

    monkeypatch.setattr(echo.monitor, "read", read_once_it_has_hung_up)
    _, body = await exchange(echo, b"GET /metrics HTTP/1.1\r\nHost: here\r\n\r\n", half_close=True)
    assert b"sapper_healthy 1" in body


async def test_requests_that_do_not_wait_for_an_answer_are_told_to_dial_again(echo):
    head, body = await exchange(echo, b"GET /healthz HTTP/1.1\r\nHost: here\r\n\r\n" * 50)
    assert ("Connection: close" in head, body) == (True, b'{"status":"ok"}')


async def test_files_share_a_connection_and_are_sent_only_if_they_have_changed(echo, visitor):
    fetch = visitor(echo)
    page, script = await fetch("/"), await fetch("/asyncapi.json")
    tag = script.headers["ETag"]
    for cached in (tag, f'"other", W/{tag}'):
        again = await fetch("/asyncapi.json", If_None_Match=cached)
        assert (again.status, again.body, again.headers["ETag"]) == (304, b"", tag)
    other = await fetch("/", If_None_Match=tag)
    assert (other.status, other.body) == (200, page.body)
    assert other.socket is page.socket is not None


async def test_connections_that_wait_for_a_request_leave_room_for_players(make_echo, visitor):
    server = await make_echo(limits={"exempt_loopback": False, "connections_per_address": 4})
    assert [bool((await visitor(server)("/")).socket) for _ in range(3)] == [True, True, False]
    await eventually(lambda: len(server.listener.greetings) == 2)
    await asyncio.gather(dial(server), dial(server))


async def test_a_proxys_connection_counts_for_a_client_only_during_its_request(make_echo, visitor):
    server = await make_echo(proxies=["127.0.0.1"], limits={"connections_per_address": 2})
    for _ in range(5):
        response = await visitor(server)("/", X_Forwarded_For="192.0.2.1")
        assert (response.status, bool(response.socket)) == (200, True)
    # As when a browser asks a proxy for all of a page's files at once.
    request = b"GET / HTTP/1.0\r\nX-Forwarded-For: 192.0.2.1\r\n\r\n"
    answers = await asyncio.gather(*(exchange(server, request) for _ in range(30)))
    assert {head[0] for head, _ in answers} == {"HTTP/1.1 200 OK"}


async def test_only_listed_sites_may_frame_the_page(make_echo, visitor):
    for sites, says in [
        ([], "'none'"),
        (["https://A.example/", "http://b:1"], "https://a.example http://b:1"),
    ]:
        page = await visitor(await make_echo(frame_ancestors=sites))("/")
        assert page.headers["Content-Security-Policy"].endswith(f"; frame-ancestors {says}")


async def test_a_response_has_its_date(echo, visitor):
    before = int(time.time())
    assert (
        before <= parsedate_to_datetime((await visitor(echo)("/")).headers["Date"]).timestamp() <= time.time()
    )


async def test_a_long_cookie_and_an_absolute_target_are_taken(echo, visitor):
    assert (await visitor(echo)("/healthz", Cookie="a=" + "b" * 30_000)).status == 200
    assert (await visitor(echo)(f"{echo.http_url}/healthz?a")).body == b'{"status":"ok"}'
    await dial(echo, additional_headers={"Cookie": "a=" + "b" * 30_000})


@pytest.mark.parametrize(
    "headers", [b"A: %b\r\n" % (b"a" * 8000) * 20, b"A: b\r\n" * 5_000], ids=["long", "many"]
)
async def test_too_much_of_headers_is_refused(echo, headers):
    head, _ = await exchange(echo, b"GET / HTTP/1.1\r\nHost: here\r\n" + headers + b"\r\n")
    assert head[0].startswith("HTTP/1.1 431")


async def test_other_sites_may_read_only_what_is_meant_for_them(echo, visitor):
    fetch = visitor(echo)
    paths = ("/.well-known/jwks.json", "/asyncapi.json", "/", "/status", "/wallet/keys")
    allowed = [(await fetch(path)).headers["Access-Control-Allow-Origin"] for path in paths]
    assert allowed == ["*", "*", None, None, None]


async def test_the_pages_keys_come_back_from_their_cookie(echo, visitor):
    fetch, text = visitor(echo), '{"current": "é; a=b"}'.encode().ljust(2_800)
    cookie, *attributes = (await fetch("/wallet/keys", text)).headers["Set-Cookie"].split("; ")
    assert (attributes, len(cookie) < 4096) == (["Max-Age=34560000", "HttpOnly", "SameSite=Strict"], True)
    recalled = await fetch("/wallet/keys", Cookie=f"other=1; {cookie}")
    assert (recalled.body, recalled.headers["Cache-Control"]) == (text, "no-store")
    assert (await fetch("/wallet/keys", Cookie=cookie, Host="127.0.0.1:1")).status == 204
    assert (await fetch("/wallet/keys", Cookie=cookie[:-3])).status == 204
    assert "Max-Age=0" in (await fetch("/wallet/keys", b"")).headers["Set-Cookie"]
    secure = await fetch("/wallet/keys", b"a", Origin=echo.http_url.replace("http", "https"))
    assert secure.headers["Set-Cookie"].endswith("; Secure")
    assert (await fetch("/wallet/keys", text + b" ")).status == 413
    assert (await fetch("/wallet/keys", b"a", Origin="https://other.example")).status == 403


async def test_every_error_is_counted_from_zero(echo):
    lines = (await get(echo, "/metrics"))[1].splitlines()
    assert {f'sapper_errors_total{{code="{code}"}} 0.0' for code in ERROR_CODES} <= set(lines)


async def test_an_outage_is_still_shown_when_it_is_over(echo):
    assert json.loads((await get(echo, "/status"))[1])["last_outage"] is None
    for echo.health in (Health("unavailable", "Redis does not answer"), Health("ok")):
        echo.reports.watch_health()
    status = json.loads((await get(echo, "/status"))[1])
    assert (status["status"], status["last_outage"]["cause"]) == ("ok", "Redis does not answer")


async def test_any_mix_of_a_requests_parts_gets_an_answer_and_is_no_bug(echo):
    chance = random.Random(1)
    targets = ["/", "/ws", "/wallet/keys", "*", "http://[", "http://a", "//a", "/\xe9"]
    headers = [
        *["Host: a"] * 4, "Upgrade: websocket", "Connection: Upgrade", "Connection: close", "Origin: \xff",
        "Content-Length: 2", "Transfer-Encoding: chunked", "Transfer-Encoding: gzip", "Expect: 100-continue",
        "Cookie: sapper-wallets=\xe9", "X-Forwarded-For: \xe9", "Forwarded: for=",
        "Sec-WebSocket-Version: 13",
    ]  # fmt: skip
    for _ in range(300):
        method, version = chance.choice(["GET", "GET", "HEAD", "PUT", "CONNECT"]), chance.choice("0111")
        lines = [f"{method} {chance.choice(targets)} HTTP/1.{version}", *chance.sample(headers, 4), ""]
        request = "\r\n".join([*lines, chance.choice(["", "ab", "0\r\n\r\n"])]).encode("latin-1")
        head, _ = await exchange(echo, request, half_close=True)
        assert head[0].startswith("HTTP/1.1 "), request
