import asyncio
import itertools
from collections import Counter

import pytest

from sapper_bots.runner.run import Run
from sapper_engine.rules.money import COIN
from tests.bots.tools import HangUp, clean, job, report, run, until

pytestmark = pytest.mark.usefixtures("fixed_seeds")

FORGETFUL = """
import sapper

class Alternating:
    rounds = 0

    def move(self, view):
        self.rounds += not view.steps
        return sapper.BANK if view.steps > self.rounds % 2 else view.eligible[-1]
"""


@pytest.mark.parametrize(
    ("game", "policies"),
    [
        ("pattern", ["first:1", "riskiest:2x", "safest:end"]),
        ("classic", ["first:0", "order=24:3", "first:end"]),
        ("ladder", ["first:3", "first:2x", "first:end"]),
        ("cascade", ["first:end"]),
    ],
)
async def test_an_honest_server_passes(server, game, policies):
    played = job(server.url, *policies, game=game, rounds=150)
    data = report(played, clean(await Run(played).play()))
    assert [row["rounds"] for row in data["rows"]] == [150] * len(policies)
    assert (data["verified"], data["faults"], data["verdict"]) == (150 * len(policies), 0, "pass")
    assert (data["rows"][0]["exact_rtp"] is None) == (game == "cascade")


async def test_a_whole_round_is_one_frame(meddler):
    frames = []
    clean(await run(await meddler(before=frames.append), "random:3", rounds=20))
    ops = [[request["op"] for request in frame] for frame in frames]
    assert ops == [["hello"]] + [["start", "reveal", "reveal", "reveal", "bank"]] * 20 + [
        ["hello"],
        ["history"],
    ]


async def test_a_policy_with_a_memory_is_scored_and_keeps_one_for_each_bot(server, tmp_path):
    (tmp_path / "bot.py").write_text(FORGETFUL)
    wallets = {}
    played = job(server.url, str(tmp_path / "bot.py"), rounds=200, connections=3)
    outcome = await Run(played, lambda each: wallets.setdefault(each.wallet, []).append(each.round)).play()
    (row,) = report(played, clean(outcome))["rows"]
    assert (row["exact_rtp"], row["expected_rtp"]) == (None, pytest.approx(0.96, abs=1e-5))
    assert outcome.tallies[0].score.rounds == 200
    for rounds in wallets.values():
        banked = [(place, round) for place, round in enumerate(rounds) if round["status"] == "banked"]
        assert all(len(round["revealed"]) == 2 - place % 2 for place, round in banked)


@pytest.mark.parametrize(("stake", "renewed"), [("500", False), ("600", True)])
async def test_a_bot_without_coins_refills_or_opens_a_wallet(server, stake, renewed):
    wallets = Counter()
    outcome = await run(
        server.url, "first:end", stake=stake, on_receipt=lambda receipt: wallets.update([receipt.wallet])
    )
    assert clean(outcome).tallies[0].rounds == wallets.total() == 50
    assert (len(wallets) > 1) == renewed


async def test_cut_rounds_are_checked_from_history_and_each_gives_one_receipt(meddler):
    frames, receipts = itertools.count(), []

    def now_and_then(*_):
        if next(frames) % 23 == 22:
            raise HangUp

    url = await meddler(now_and_then, now_and_then)
    more = {
        "game": "ladder",
        "allow_faults": True,
        "on_receipt": lambda receipt: receipts.append(receipt.round),
    }
    outcome = clean(await run(url, "first:2x", "first:2", rounds=40, **more))
    assert [tally.rounds for tally in outcome.tallies] == [40, 40]
    assert {"forfeited", "unstarted"} <= outcome.faults.keys()
    assert len({round["id"] for round in receipts}) == len(receipts) == 80 + outcome.faults["forfeited"]


async def test_bots_move_to_the_other_server_when_one_stops(make_server):
    first, second = await make_server(), await make_server()
    running = Run(
        job([first.url, second.url], "first:2x", game="ladder", rounds=100, connections=8, allow_faults=True)
    )
    playing = asyncio.create_task(running.play())
    await until(lambda: running.outcome.verified > 10)
    await first.stop()
    assert clean(await playing).tallies[0].rounds == 100


async def test_a_rate_limit_slows_the_bots_and_changes_no_round(make_server):
    limits = {"exempt_loopback": False, "requests_per_second": 100, "wallets_per_address_hour": 2}
    server = await make_server(limits=limits)
    outcome = clean(await run(server.url, "first:3", rounds=100, connections=5))
    assert outcome.tallies[0].rounds == 100
    assert outcome.tallies[0].payouts.keys() == {0, 1_927_356}


async def test_a_move_skipped_by_a_rate_limit_keeps_that_round_out_of_the_count(meddler):
    frames = []

    def skip(requests):
        frames.append(len(requests))
        if len(frames) == 2:
            requests[1] = {"op": "balance"}

    def as_limited(requests, replies):
        if len(frames) == 2:
            replies[1] = {"ok": False, "error": {"code": "rate_limited", "message": "", "retry_after": 0}}

    outcome = clean(await run(await meddler(as_limited, skip), "first:2", rounds=5))
    assert (outcome.verified, outcome.tallies[0].rounds, set(frames[2:])) == (6, 5, {1})


async def test_a_server_that_stalls_is_a_foul(meddler):
    url = await meddler(before=lambda requests: "stall" if requests[0]["op"] == "start" else None)
    outcome = await run(url, "first:1", timeout=2)
    assert outcome.foul.reason == "a round was cut off: the server gave no answer in 2 s"


async def test_an_interrupt_does_not_wait_for_a_stalled_server(meddler, monkeypatch):
    monkeypatch.setattr("sapper_bots.runner.run._GRACE_SECONDS", 0.05)
    frames = []
    url = await meddler(before=lambda requests: frames.append(requests) or (len(frames) > 5 and "stall"))
    running = Run(job(url, "first:1", timeout=1_000))
    playing = asyncio.create_task(running.play())
    await until(lambda: len(frames) > 5)
    running.interrupt()
    outcome = await playing
    assert (outcome.interrupted, outcome.verified, "not finished" in str(outcome.error)) == (True, 4, True)


async def test_a_time_limit_ends_the_run_with_every_round_played_out(server):
    outcome = clean(
        await run(server.url, "first:0", game="classic", rounds=10**9, connections=4, seconds=0.2)
    )
    assert outcome.tallies[0].payouts == Counter({COIN: outcome.verified})
