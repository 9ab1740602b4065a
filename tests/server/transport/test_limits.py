import gc

import pytest
from websockets.exceptions import InvalidStatus

from sapper_server.transport.connection import Connection
from tests.server.wire import START, dial, eventually, get, player

STRICT = {"exempt_loopback": False}


async def rejection(server, **options):
    with pytest.raises(InvalidStatus) as caught:
        await dial(server, **options)
    return caught.value.response.status_code


def claiming(addresses, header="X-Forwarded-For"):
    return {"additional_headers": {header: addresses}}


async def test_requests_are_limited_and_a_flood_is_closed(make_server):
    me = await player(await make_server(limits={**STRICT, "requests_per_second": 1}))
    replies = await me.frame([{"op": "balance"}] * 64) + await me.frame([{"op": "balance"}] * 63 + [START])
    assert all(reply["ok"] for reply in replies[:63])
    assert replies[-1]["error"]["code"] == "rate_limited"
    assert 0 < replies[-1]["error"]["retry_after"] <= 1.01
    for _ in range(4):
        await me.send([{"op": "balance"}] * 64)
    assert await me.close_code() == 1008


async def test_loopback_is_exempt_by_default_unless_it_forwards_for_someone(make_server):
    server = await make_server(
        limits={"requests_per_second": 1, "connections_per_address": 2, "wallets_per_address_hour": 1}
    )
    for me in [await player(server) for _ in range(3)]:
        for _ in range(3):
            assert all(reply["ok"] for reply in await me.frame([{"op": "balance"}] * 64))
    first = await player(server, **claiming("192.0.2.1"))
    second = await dial(server, **claiming("for=192.0.2.1", "Forwarded"))
    assert await rejection(server, **claiming("192.0.2.1", "X-Real-IP")) == 429
    assert await second.refused("hello") == "rate_limited"
    for _ in range(2):
        replies = await first.frame([{"op": "balance"}] * 64)
    assert replies[-1]["error"]["code"] == "rate_limited"


async def test_an_address_gets_its_place_back_when_a_connection_ends(make_echo):
    server = await make_echo(limits={**STRICT, "connections_per_address": 1})
    first = await dial(server)
    assert await rejection(server) == 429
    await first.socket.close()
    await eventually(lambda: not server.listener.connections)
    await dial(server)


async def test_connections_and_wallets_are_limited_in_all(make_server):
    server = await make_server(limits={"connections": 2, "wallets": 1})
    _first, second = await player(server), await dial(server)
    assert await second.refused("hello") == "store_full"
    assert await rejection(server) == 503
    assert (await get(server, "/healthz"))[0] == 200


async def test_only_what_our_own_proxy_appended_counts(make_echo):
    server = await make_echo(limits={"connections_per_address": 1})
    _kept = [await dial(server, **claiming(address)) for address in ("192.0.2.1", "192.0.2.2", "2001:db8::1")]
    for same in ("192.0.2.1", "192.0.2.9, 192.0.2.1", "127.0.0.1, 192.0.2.2", "2001:db8::2"):
        assert await rejection(server, **claiming(same)) == 429


async def test_nothing_is_kept_of_connections_that_have_gone(server):
    for _ in range(5):
        me = await player(server)
        await me.frame([START, {"op": "feed"}])
        await me.socket.close()

    def kept():
        ours = server.worker.listener.connections
        return [
            each
            for each in gc.get_objects()
            if type(each) is Connection and each._gateway.connections is ours
        ]

    await eventually(lambda: not server.worker.listener.connections)
    await eventually(lambda: gc.collect() >= 0 and not kept())
