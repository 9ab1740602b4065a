"""What becomes of a round whose connection ends, and which connections a `hello` may push out."""

import pytest

from tests.engine.play import check_round
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.seating import TWO_SEEDS, table_of
from tests.server.wire import COIN, dial, eventually, player, reveal

BANKS = {"on_drop": "bank"}
BANKED, FORFEITED = ("banked", ONE_REVEAL), ("forfeited", 0)


async def leave(server, me, how):
    """Returns how the round ended, as a new connection finds it."""
    owners = server.worker.ownership.owners
    others = len(owners) - 1
    if how == "cut":
        me.socket.transport.abort()
    elif how == "goodbye":
        await me.socket.close()
    await eventually(lambda: how == "replaced" or len(owners) == others)
    back = await player(server, me.token)
    me.socket.transport.abort()
    [round] = (await back.ask("history"))["rounds"]
    assert back.hello["balance"] == 999 * COIN + round["payout"]
    assert "proof" not in round or check_round(round)
    return round["status"], round["payout"]


ENDS = pytest.mark.parametrize(
    ("hello", "how", "reveals", "outcome"),
    [
        (BANKS, "cut", 1, BANKED),
        (BANKS, "replaced", 1, BANKED),
        (BANKS, "goodbye", 1, FORFEITED),
        (BANKS, "cut", 0, FORFEITED),
        (BANKS, "replaced", 0, FORFEITED),
        ({}, "cut", 1, FORFEITED),
        ({"on_drop": "forfeit"}, "replaced", 1, FORFEITED),
    ],
)


@ENDS
async def test_a_solo_round(server, hello, how, reveals, outcome):
    me = await player(server, hello=hello)
    await me.start()
    for cell in range(reveals):
        await me.ask("reveal", cell=cell)
    assert await leave(server, me, how) == outcome


@ENDS
async def test_a_seat_whose_table_plays_on(make_server, hello, how, reveals, outcome):
    servers = await make_server(seeds=rigged(TWO_SEEDS)), await make_server()
    picker, me = await table_of(*servers, hello=hello)
    if reveals:
        await picker.ask("reveal", cell=0)
        await me.event("table", lambda event: event["table"]["revealed"])
    assert await leave(servers[1], me, how) == outcome
    if not reveals:
        await picker.ask("reveal", cell=0)
    assert (await picker.ask("bank"))["round"]["payout"] == ONE_REVEAL


async def test_dropping_the_line_takes_no_move_back(server):
    me = await player(server, hello=BANKS)
    await me.ask("start", game="pattern", stake=COIN, moves=[0])
    await me.send(reveal(MINE))
    me.socket.transport.write_eof()
    await me.close_code()
    assert await leave(server, me, "replaced") == ("lost", 0)


@pytest.mark.parametrize("apart", [False, True], ids=["one server", "two"])
async def test_replace_spares_every_live_connection_but_the_one_it_names(server, make_server, apart):
    other = await make_server() if apart else server
    first = await player(server, name="Ada")
    holder = await player(server, first.token, hello={"replace": first.hello["connection"]})
    assert await first.close_code() == 4001
    await holder.start()

    late, stranger = await dial(other), await player(server)
    await player(server, stranger.token)
    for replace in (False, first.hello["connection"], stranger.hello["connection"], ""):
        assert await late.refused("hello", token=first.token, name="Eve", replace=replace) == "in_use"
    assert (await holder.ask("reveal", cell=0))["round"]["status"] == "open"
    assert await late.refused("hello", token=first.token, replace=1) == "bad_request"

    await holder.socket.close()
    await eventually(lambda: len(server.worker.ownership.owners) == 2 - apart)
    welcome = await late.ask("hello", token=first.token, replace=False)
    assert (welcome["player"]["name"], welcome["balance"]) == ("Ada", 999 * COIN)


async def test_a_dead_servers_connections_are_not_live(serve, make_server, redis_url):
    doomed, survivor = await serve("--redis", redis_url), await make_server(lease_seconds=2)
    me = await player(doomed, hello=BANKS)
    await me.start()
    doomed.process.kill()
    await me.close_code()
    back = await player(survivor, me.token, hello={"replace": False})
    assert (back.hello["balance"], await back.statuses()) == (1000 * COIN, ["voided"])
