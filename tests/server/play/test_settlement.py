"""A solo round is settled and counted once, however it ends, and not at all if Redis turns it down."""

import json

import pytest

from tests.server.oracle import MINE, ONE_REVEAL
from tests.server.wire import BANK, COIN, START, eventually, get, player, reveal


async def counted(server, game="pattern"):
    figures = json.loads((await get(server, "/status"))[1])["games"][game]
    return figures["rounds"], figures["observations"]


async def test_each_round_and_each_reveal_is_counted_once(server):
    me = await player(server)
    await me.frame([START, reveal(0), reveal(1), BANK])
    await me.start("cascade")
    await me.frame([START, reveal(0)])
    await me.socket.close()
    await eventually(lambda: not server.worker.ownership.owners)
    assert (await counted(server), await counted(server, "cascade")) == ((2, 3), (1, 1))


@pytest.mark.parametrize("frame", [[START], [START, reveal(MINE)]])
async def test_a_round_that_a_full_redis_turns_down_leaves_no_trace(server, db, frame):
    me = await player(server)
    db.config_set("maxmemory", 1)
    assert (await me.frame(frame))[0]["error"]["code"] == "store_full"
    assert await me.refused("reveal", cell=0) == "no_round"
    db.config_set("maxmemory", 0)
    await eventually(lambda: not server.worker.store.client.full)
    assert (await me.frame([START, reveal(0), BANK]))[2]["balance"] == 999 * COIN + ONE_REVEAL
    assert await counted(server) == (1, 1)


async def test_a_full_redis_still_takes_a_refill(server, db):
    me = await player(server)
    await me.frame([{**START, "stake": 1000 * COIN}, reveal(MINE)])
    db.config_set("maxmemory", 1)
    assert (await me.ask("refill"))["balance"] == 1000 * COIN


async def test_an_open_round_is_the_first_reason_to_refuse_a_start(server):
    me = await player(server)
    await me.start()
    assert await me.refused("start", game="pattern", stake=0) == "round_open"
