"""No address can keep the worker to itself. Slices are cut to nothing, so work is counted, and not timed."""

import asyncio
import json
from collections import Counter

import pytest
from websockets.exceptions import InvalidStatus

from sapper_engine.rules.contract import Chance, Choice, Game, Paid
from sapper_engine.rules.pauses import may_pause
from sapper_engine.rules.variant import Variant
from sapper_server import scheduler
from sapper_server.play.solo import Solo
from tests.conftest import seeded
from tests.release.record import SEEDS, converse
from tests.release.test_promises import HERE, assert_kept
from tests.server.wire import COIN, START, dial, eventually, player

AFAR = {"additional_headers": {"X-Forwarded-For": "203.0.113.5"}}


@pytest.fixture(autouse=True)
def one_step_a_slice(monkeypatch):
    monkeypatch.setattr(scheduler, "_SLICE_SECONDS", 0)


async def test_the_work_of_one_address_takes_turns():
    worker, steps = scheduler.Scheduler(), []

    def work(name):
        for _ in range(3):
            steps.append(name)
            may_pause()

    shares = {
        name: worker.share(address) for name, address in {"a": "x", "b": "x", "c": "x", "Z": "y"}.items()
    }
    await asyncio.gather(*(share.call(work, name) for name, share in shares.items()))
    # One address's work takes its turns in a ring.
    assert "".join(steps).replace("Z", "") == "aabcabcbc"
    assert shares["a"] is shares["b"] is not shares["Z"]
    assert worker.share(None) is not worker.share(None)


async def test_work_that_fails_or_is_given_up_holds_up_nothing():
    share = scheduler.Scheduler().share(None)
    failing, abandoned, last = share.call(divmod, 1, 0), share.call(may_pause), share.call(abs, -1)
    abandoned.cancel()
    assert (await last, type(failing.exception())) == (1, ZeroDivisionError)


@pytest.mark.parametrize(
    "frame",
    [
        [{"op": "start", "moves": [0] * 40}],
        [{"op": "start"}, *[{"op": "move", "move": "walk"}] * 40],
        [{"op": "start"}, {"op": "odds"}],
        [{"op": "guide"}],
        [{"op": "history", "outlook": True}],
    ],
    ids=["moves", "requests", "odds", "guide", "history"],
)
async def test_a_games_code_is_set_aside_between_any_two_nodes(make_server, monkeypatch, frame):
    loop, passes, nodes = asyncio.get_running_loop(), 0, Counter()

    def count_passes():
        nonlocal passes, ticker
        passes, ticker = passes + 1, loop.call_soon(count_passes)

    class Long(Game):
        name, moves, max_win = "long", ("walk", "roll"), 1

        def start(self):
            return 0

        def node(self, state):
            nodes[passes] += 1
            if state == -1:
                return Chance((1, -2 - side) for side in range(40))
            return Choice({"walk": state + 1, "roll": -1}, bank=1) if 0 <= state < 50 else Paid(1)

    game = Variant(Long)
    server = await make_server(games={"long": game}, proxies=["127.0.0.1"])
    crowd = [await player(server, **AFAR) for _ in range(3)]
    terms = [{"game": "long", "stake": (1 + place) * COIN} for place in range(3)]
    for each, its_terms in zip(crowd, terms, strict=True):
        await each.ask("start", **its_terms, moves=[0] * 40 + ["bank"])
    game._known.clear()
    # The monitor would score the steps that repeat by the clock.
    monkeypatch.setattr(server.worker.monitor, "_follow", lambda *_: False)
    nodes.clear()
    ticker = loop.call_soon(count_passes)
    replies = await asyncio.gather(
        *(
            each.frame([one | its_terms if one["op"] in ("start", "guide") else one for one in frame])
            for each, its_terms in zip(crowd, terms, strict=True)
        )
    )
    ticker.cancel()
    assert all(reply["ok"] for its_replies in replies for reply in its_replies)
    assert nodes.total() > 100
    # One for the address, and one for reading.
    assert max(nodes.values()) <= 2


async def test_work_that_is_set_aside_gives_the_released_answers(make_server):
    recorded = [json.loads(line) for line in (HERE / "protocol-1.jsonl").read_text().splitlines()]
    lines = [(line["who"], line["send"]) for line in recorded if "send" in line]
    assert_kept(recorded, await converse(await make_server(seeds=seeded(SEEDS)), lines, False))


async def test_hanging_up_frees_no_place_while_its_work_goes_on(make_server, db):
    server = await make_server(proxies=["127.0.0.1"], limits={"connections_per_address": 1})
    first = await player(server, **AFAR)
    db.client_pause(30_000, all=False)
    try:
        await first.send(START)
        await eventually(server.worker.store.writer.longest_wait)
        first.socket.transport.abort()
        await eventually(lambda: not server.worker.connections)
        with pytest.raises(InvalidStatus, match="429"):
            await dial(server, **AFAR)
    finally:
        db.client_unpause()
    await eventually(lambda: not server.worker.ownership.owners)
    await dial(server, **AFAR)


@pytest.mark.parametrize("workers", [1, 2])
async def test_a_takeover_cannot_wipe_a_round_that_is_drawn_and_not_yet_stored(
    make_server, monkeypatch, workers
):
    """Or a player would make each lost round slow, and take the wallet over before it is written."""
    servers = [await make_server(lease_seconds=600) for _ in range(workers)]
    me, start, drawn = await player(servers[0]), Solo.start, []
    [connection] = servers[0].worker.connections

    def slow_start(solo, request):
        drawn.append(start(solo, request))
        while not connection.closing:
            may_pause()
        for _ in range(200):
            may_pause()
        return drawn[0]

    monkeypatch.setattr(Solo, "start", slow_start)
    await me.send([{"op": "start", "game": "cascade", "stake": COIN}, *[{"op": "balance"}] * 63])
    await eventually(lambda: drawn)
    back = await player(servers[-1], me.token)
    [kept] = (await back.ask("history"))["rounds"]
    assert (kept["id"], back.hello["balance"]) == (drawn[0].round.id, 999 * COIN + drawn[0].round.payout)
