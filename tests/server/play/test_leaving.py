"""What becomes of a round whose connection ends, and which connections a `hello` may push out."""

import struct

import pytest

from tests.engine.play import check_round
from tests.server.games import DARE, Dare, offering
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.wire import COIN, START, cut, dial, eventually, player, reveal

AHEAD, UNSEEN, SEEN = [START, reveal(0)], [START], [DARE, {"op": "move", "move": "raise"}]
BANKED, FORFEITED = ("banked", ONE_REVEAL), ("forfeited", 0)


async def leave(server, me, how):
    if how == "cut":
        await cut(server, me)
    elif how == "no code":
        me.socket.transport.write(struct.pack("!BBI", 0x88, 0x80, 0))
        await me.close_code()
    elif how != "replaced":
        await me.socket.close(how)


# Its `on_drop`, how a connection ends, what it has played, and what a plain `hello` then finds.
ENDS = [
    *[("wait", how, AHEAD, BANKED, "not_resumed") for how in ("cut", "replaced", 1001, 4000)],
    *[("wait", how, UNSEEN, ("voided", COIN), "not_resumed") for how in ("cut", "replaced", 1001)],
    *[("wait", how, SEEN, FORFEITED, "not_resumed") for how in ("cut", "replaced", 1001)],
    *[("wait", how, played, FORFEITED, "left") for how in (1000, "no code") for played in (AHEAD, UNSEEN)],
    *[("bank", how, AHEAD, BANKED, "dropped") for how in ("cut", "replaced")],
    *[("bank", how, UNSEEN, FORFEITED, "dropped") for how in ("cut", "replaced")],
    ("bank", 1000, AHEAD, FORFEITED, "left"),
    ("bank", 1001, AHEAD, BANKED, "not_resumed"),
    *[("forfeit", how, AHEAD, FORFEITED, "dropped") for how in ("cut", "replaced", 1001)],
]


async def test_each_way_to_leave_a_solo_round(make_server):
    server = await make_server(games=offering(Dare), seeds=rigged())
    for on_drop, how, played, outcome, reason in ENDS:
        me = await player(server, hello={"on_drop": on_drop})
        balance = (await me.frame(played))[-1]["balance"]
        await leave(server, me, how)
        back = await player(server, me.token)
        [round] = (await back.ask("history"))["rounds"]
        assert ((round["status"], round["payout"]), round["reason"]) == (outcome, reason), (on_drop, how)
        assert back.hello["balance"] == balance + round["payout"]
        # Only the `hello` that ends a round shows it.
        del round["ended_at"]
        assert back.hello.get("round") == (round if reason == "not_resumed" else None)
        assert played is SEEN or check_round(round)


async def test_a_round_that_was_left_on_purpose_is_not_resumed(server):
    me = await player(server, hello={"resume": True})
    await me.frame(AHEAD)
    await me.socket.close()
    back = await player(server, me.token, hello={"resume": True})
    assert ("round" in back.hello, back.hello["balance"]) == (False, 999 * COIN)


async def test_dropping_the_line_takes_no_move_back(server):
    me = await player(server)
    await me.frame(AHEAD)
    await me.send(reveal(MINE))
    me.socket.transport.write_eof()
    await me.close_code()
    assert await (await player(server, me.token, hello={"resume": True})).statuses() == ["lost"]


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
