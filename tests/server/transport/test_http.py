import asyncio
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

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

        def fetch(path, headers):
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            response.body, response.socket = response.read(), connection.sock
            return response

        return lambda path, **headers: asyncio.to_thread(
            fetch, path, {name.replace("_", "-"): value for name, value in headers.items()}
        )

    yield make
    for connection in connections:
        connection.close()


async def test_only_the_clients_files_are_served(server):
    for path in ("/../pages.py", "/%2e%2e/pages.py", "/pages.py", "//"):
        assert (await get(server, path))[0] == 404
    assert (await get(server, "/ws"))[0] == 426


async def test_head_gives_a_pages_headers_and_no_body(server):
    head, body = await exchange(server, b"HEAD /healthz HTTP/1.0\r\n\r\n")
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
async def test_another_method_is_told_what_is_allowed(server, request_line, rest, allowed):
    head, _ = await exchange(server, request_line + b" HTTP/1.1\r\nHost: here\r\n" + rest)
    assert head[0] == "HTTP/1.1 405 Method Not Allowed"
    assert f"Allow: {allowed}" in head


@pytest.mark.parametrize("rest", [b"\r\nContent-Length: 1\r\n\r\na", b"\r\nno colon\r\n\r\n", b"\n\n"])
async def test_a_request_that_cannot_be_taken_is_told_so(server, rest):
    assert (await exchange(server, b"GET / HTTP/1.1" + rest))[0][0] == "HTTP/1.1 400 Bad Request"


async def test_a_client_that_half_closes_gets_an_answer_that_takes_a_while(server, monkeypatch):
    read = server.worker.monitor.read

    async def read_once_it_has_hung_up():
        [greeting] = server.worker.reception.greetings
        await eventually(lambda: greeting._has_hung_up)
        return await read()

    monkeypatch.setattr(server.worker.monitor, "read", read_once_it_has_hung_up)
    _, body = await exchange(server, b"GET /metrics HTTP/1.1\r\nHost: here\r\n\r\n", half_close=True)
    assert b"sapper_healthy 1" in body


async def test_requests_that_do_not_wait_for_an_answer_are_told_to_dial_again(server):
    head, body = await exchange(server, b"GET /healthz HTTP/1.1\r\nHost: here\r\n\r\n" * 50)
    assert ("Connection: close" in head, body) == (True, b'{"status":"ok"}')


async def test_files_share_a_connection_and_are_sent_only_if_they_have_changed(server, visitor):
    fetch = visitor(server)
    page, script = await fetch("/"), await fetch("/main.js")
    tag = script.headers["ETag"]
    for cached in (tag, f'"other", W/{tag}'):
        again = await fetch("/main.js", If_None_Match=cached)
        assert (again.status, again.body, again.headers["ETag"]) == (304, b"", tag)
    other = await fetch("/", If_None_Match=tag)
    assert (other.status, other.body) == (200, page.body)
    assert other.socket is page.socket is not None


async def test_connections_that_wait_for_a_request_leave_room_for_players(make_server, visitor):
    server = await make_server(limits={"exempt_loopback": False, "connections_per_address": 4})
    assert [bool((await visitor(server)("/")).socket) for _ in range(3)] == [True, True, False]
    await eventually(lambda: len(server.worker.reception.greetings) == 2)
    await asyncio.gather(dial(server), dial(server))


async def test_a_proxys_connection_counts_for_a_client_only_during_its_request(make_server, visitor):
    server = await make_server(proxies=["127.0.0.1"], limits={"connections_per_address": 2})
    for _ in range(5):
        response = await visitor(server)("/", X_Forwarded_For="192.0.2.1")
        assert (response.status, bool(response.socket)) == (200, True)


async def test_only_listed_sites_may_frame_the_page(make_server, visitor):
    for sites, says in [
        ([], "'none'"),
        (["https://A.example/", "http://b:1"], "https://a.example http://b:1"),
    ]:
        page = await visitor(await make_server(frame_ancestors=sites))("/")
        assert page.headers["Content-Security-Policy"].endswith(f"; frame-ancestors {says}")
