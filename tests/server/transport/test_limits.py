import asyncio
import gc
import socket

import msgpack
import pytest
from websockets.exceptions import InvalidStatus

from sapper_engine.protocol.encoding import encode_event
from sapper_engine.protocol.replies import TableClosedEvent
from sapper_server.transport.connection import Connection
from tests.server.wire import START, dial, eventually, get, player

STRICT = {"exempt_loopback": False}


async def rejection(server, **options):
    with pytest.raises(InvalidStatus) as caught:
        await dial(server, **options)
    return caught.value.response.status_code


async def test_a_frame_over_the_limit_closes_with_1009(server):
    me = await player(server)
    await me.socket.send(" " * 65_536)
    assert (await me.reply())["error"]["code"] == "bad_frame"
    await me.socket.send(" " * 65_537)
    assert await me.close_code() == 1009


async def test_no_hello_in_time(make_server):
    server = await make_server(limits={"hello_seconds": 0.5})
    mute, _ = await asyncio.open_connection(*server.http_url[7:].split(":"))
    assert await (await dial(server)).close_code() == 1008
    assert await mute.read() == b""


async def test_an_idle_connection_is_closed(make_server):
    assert await (await player(await make_server(limits={"idle_seconds": 0.5}))).close_code() == 1008


async def test_a_peer_that_answers_no_ping_is_dropped_and_forfeits(make_server):
    server = await make_server(limits={"ping_seconds": 0.5})
    deaf, alive = await player(server), await player(server)
    await deaf.start()
    deaf.socket.transport.pause_reading()
    await eventually(lambda: len(server.worker.ownership.owners) == 1)
    assert await (await player(server, deaf.token)).statuses() == ["forfeited"]
    await alive.start()


async def test_requests_are_limited_and_a_flood_is_closed(make_server):
    me = await player(await make_server(limits={**STRICT, "requests_per_second": 1}))
    replies = await me.frame([{"op": "balance"}] * 64) + await me.frame([{"op": "balance"}] * 63 + [START])
    assert all(reply["ok"] for reply in replies[:63])
    assert replies[-1]["error"]["code"] == "rate_limited"
    assert 0 < replies[-1]["error"]["retry_after"] <= 1.01
    for _ in range(4):
        await me.send([{"op": "balance"}] * 64)
    assert await me.close_code() == 1008


async def test_what_a_closed_flooder_goes_on_sending_is_not_parsed(make_server, monkeypatch):
    server = await make_server(limits={**STRICT, "requests_per_second": 1})
    me, parsed = await player(server), []
    [connection] = server.worker.connections
    parse = connection._websocket.receive_data
    monkeypatch.setattr(
        connection._websocket, "receive_data", lambda data: (parsed.append(len(data)), parse(data))
    )
    me.socket.transport.write(b"\x82\x81\0\0\0\0\xc0" * 300_000)
    assert await me.close_code() == 1008
    assert sum(parsed) < 20_000


async def test_loopback_is_exempt_by_default(make_server):
    server = await make_server(
        limits={"requests_per_second": 1, "connections_per_address": 1, "wallets_per_address_hour": 1}
    )
    for me in [await player(server) for _ in range(3)]:
        for _ in range(3):
            assert all(reply["ok"] for reply in await me.frame([{"op": "balance"}] * 64))


async def test_connections_and_new_wallets_are_limited_per_address(make_server):
    server = await make_server(limits={**STRICT, "connections_per_address": 2, "wallets_per_address_hour": 1})
    first, second = await player(server), await dial(server)
    assert await rejection(server) == 429
    assert await second.refused("hello") == "rate_limited"
    await second.ask("hello", token=first.token)
    await first.close_code()
    await eventually(lambda: len(server.worker.connections) == 1)
    await dial(server)


async def test_connections_and_wallets_are_limited_in_all(make_server):
    server = await make_server(limits={"connections": 2, "wallets": 1})
    _first, second = await player(server), await dial(server)
    assert await second.refused("hello") == "store_full"
    assert await rejection(server) == 503
    assert (await get(server, "/healthz"))[0] == 200


async def test_the_forwarded_address_counts_only_behind_a_named_proxy(make_server):
    def claiming(addresses):
        return {"additional_headers": {"X-Forwarded-For": addresses}}

    limits = {"connections_per_address": 1}
    proxied = await make_server(proxies=["127.0.0.0/8"], limits=limits)
    kept = [await dial(proxied, **claiming(address)) for address in ("192.0.2.1", "192.0.2.2", "2001:db8::1")]
    for same in ("192.0.2.1", "192.0.2.9, 192.0.2.1", "127.0.0.1, 192.0.2.2", "2001:db8::2"):
        assert await rejection(proxied, **claiming(same)) == 429
    direct = await make_server(limits={**limits, **STRICT})
    kept.append(await dial(direct, **claiming("192.0.2.1")))
    assert await rejection(direct, **claiming("192.0.2.2")) == 429


async def test_a_client_that_floods_and_never_reads_is_held_to_a_small_buffer(server):
    flooder, other = await player(server), await player(server)
    flooder.socket.transport.pause_reading()
    payload = msgpack.packb([{"op": "games"}] * 64)
    # Masked with zeros, and far more than the server will take.
    frames = (b"\x82\xfe" + len(payload).to_bytes(2) + bytes(4) + payload) * 30_000
    flooder.socket.transport.write(frames)
    stuck = await eventually(
        lambda: next((each for each in server.worker.connections if each.is_behind), None)
    )
    for _ in range(50):
        await other.ask("balance")
    assert stuck._transport.get_write_buffer_size() + len(stuck._unparsed) < 1 << 20
    assert flooder.socket.transport.get_write_buffer_size() > len(frames) / 4

    # Events don't wait for a reader, so they meet the cap on unsent bytes.
    for _ in range(40):
        stuck.tell(encode_event(TableClosedEvent("x" * 100_000)))
    await eventually(lambda: stuck not in server.worker.connections)
    flooder.socket.transport.abort()


async def test_nothing_is_kept_of_connections_that_have_gone(server, db):
    async def come_and_go():
        me = await player(server)
        await me.frame([START, {"op": "feed"}])
        await me.socket.close()

    await asyncio.gather(*(come_and_go() for _ in range(100)), get(server, "/healthz"))

    def kept():
        return [
            each
            for each in gc.get_objects()
            if type(each) is Connection and each._gateway is server.worker.gateway
        ]

    await eventually(lambda: not server.worker.ownership.owners)
    await eventually(lambda: not kept())
    assert db.keys("*holdings*") == []


@pytest.mark.parametrize(
    "junk",
    [b"\x16\x03\x01" + bytes(200) + b"\r\n\r\n", b"GET / HTTP/1.1\r\n" + b"A: %b\r\n" % (b"a" * 8000) * 20],
)
async def test_what_is_not_http_is_dropped(server, junk):
    def send():
        with socket.create_connection(tuple(server.http_url[7:].split(":")), timeout=30) as raw:
            try:
                raw.sendall(junk)
                return raw.recv(100)
            except ConnectionError:
                return b""

    assert await asyncio.to_thread(send) == b""
    assert (await get(server, "/healthz"))[0] == 200
