"""Long work holds up neither other players nor the player's own round."""

import asyncio
from collections import Counter

import pytest
from websockets.exceptions import InvalidStatus

from sapper import Choice, Game
from sapper_server.play import share
from sapper_server.sessions import batch
from tests.server.games import offering
from tests.server.wire import BANK, COIN, START, dial, eventually, player, reveal

AFAR = {"additional_headers": {"X-Forwarded-For": "203.0.113.5"}}


@pytest.fixture
def short_slices(monkeypatch):
    """Work is set aside wherever it can be."""
    monkeypatch.setattr(share, "_SLICE_SECONDS", 0)


@pytest.mark.parametrize(
    "frame",
    [
        [{"op": "start", "moves": [0] * 40}],
        [{"op": "start"}, *[{"op": "move", "move": 0}] * 40],
        [{"op": "chain", "rounds": 2}, {"op": "repeat", "rounds": 2, "moves": [0] * 40 + ["bank"]}],
    ],
    ids=["moves", "requests", "repeat"],
)
async def test_one_address_takes_one_step_in_a_pass_of_the_loop(make_server, short_slices, frame):
    loop, passes, nodes = asyncio.get_running_loop(), 0, Counter()

    def count_passes():
        nonlocal passes, ticker
        passes, ticker = passes + 1, loop.call_soon(count_passes)

    class Long(Game):
        name, moves, max_win = "long", ("walk",), 1

        def start(self):
            return self.stake

        def node(self, state):
            nodes[passes] += 1
            return Choice({"walk": state + 1}, bank=1)

    server = await make_server(games=offering(Long))
    crowd = [await player(server, **AFAR) for _ in range(3)]
    nodes.clear()
    ticker = loop.call_soon(count_passes)
    terms = [{"game": "long", "stake": coins * COIN} for coins in (1, 2, 3)]
    frames = [[one if one["op"] in ("move", "chain") else one | its for one in frame] for its in terms]
    replies = await asyncio.gather(*(each.frame(its) for each, its in zip(crowd, frames, strict=True)))
    ticker.cancel()
    assert all(reply["ok"] for its_replies in replies for reply in its_replies)
    # A step that begins a round reads its first node too.
    assert (nodes.total() >= 120, max(nodes.values()) <= 2) == (True, True)


async def test_a_round_never_waits_for_its_odds(server, monkeypatch):
    me, run, is_free = await player(server), server.worker.pool.run, asyncio.Event()
    before = (await me.frame([START, reveal(0), {"op": "odds"}]))[2]

    async def run_once_free(*job):
        await is_free.wait()
        return await run(*job)

    monkeypatch.setattr(server.worker.pool, "run", run_once_free)
    monkeypatch.setattr("sapper_server.sessions.player.quick_odds", lambda *_: None)
    await me.send({"op": "odds", "id": "slow"})
    assert (await me.frame([reveal(1), BANK]))[1]["round"]["status"] == "banked"
    is_free.set()
    assert await me.reply() == before | {"id": "slow"}


async def test_replies_without_an_id_keep_their_order(server, monkeypatch):
    monkeypatch.setattr(batch, "_HOLD_UP_SECONDS", 0)
    me = await player(server)
    for request in ({"op": "guide", "game": "ladder", "stake": COIN}, {"op": "balance"}):
        await me.send(request)
    assert ["balance" in await me.reply() for _ in range(2)] == [False, True]


async def test_hanging_up_frees_no_place_while_its_work_goes_on(make_server, db):
    server = await make_server(limits={"connections_per_address": 1})
    first = await player(server, **AFAR)
    [connection] = server.worker.listener.connections
    db.client_pause(30_000, all=False)
    try:
        await first.send(START)
        await eventually(server.worker.store.writer.longest_wait)
        first.socket.transport.abort()
        await eventually(lambda: connection.is_gone)
        with pytest.raises(InvalidStatus, match="429"):
            await dial(server, **AFAR)
    finally:
        db.client_unpause()
    await eventually(lambda: not server.worker.ownership.owners)
    await dial(server, **AFAR)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("op", ["start", "repeat"])
async def test_a_takeover_cannot_wipe_what_is_drawn_and_not_yet_stored(make_server, monkeypatch, workers, op):
    """Or a player would make each lost round slow, and take the wallet over before it is written."""
    servers = [await make_server(lease_seconds=600) for _ in range(workers)]
    me, work_through, began = await player(servers[0]), share.Share.work_through, []
    [connection] = servers[0].worker.listener.connections

    def slowly(steps):
        began.append((yield next(steps)))
        while not connection.closing:
            yield
        return (yield from steps)

    monkeypatch.setattr(share.Share, "work_through", lambda self, steps: work_through(self, slowly(steps)))
    await me.ask("chain", rounds=9)
    terms = (
        {"game": "cascade", "rounds": 9} if op == "repeat" else {"options": {"mines": 1}, "moves": [0] * 30}
    )
    await me.send(START | terms | {"op": op})
    await eventually(lambda: began)
    back = await player(servers[-1], me.token)
    [kept] = (await back.ask("history"))["rounds"]
    assert back.hello["balance"] == 999 * COIN + kept["payout"]
