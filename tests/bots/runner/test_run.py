import asyncio
import itertools
from collections import Counter

import pytest

from sapper_bots.runner.run import BotRun
from sapper_engine.rules.money import COIN
from tests.bots.tools import clean, hang_up_if, job, report, run, until

pytestmark = pytest.mark.usefixtures("fixed_seeds")

FORGETFUL = """
import sapper

rounds = 0

class Alternating:
    def move(self, view):
        global rounds
        rounds += not view.steps
        return sapper.BANK if view.steps > rounds % 2 else view.eligible[-1]
"""


@pytest.mark.parametrize(
    ("game", "policies"),
    [
        ("pattern", ["first:1", "riskiest:2x", "safest:end"]),
        ("classic", ["first:0", "order=24:3", "first:end"]),
        ("ladder", ["first:3", "first:2x", "first:end"]),
        ("cascade", ["first:end"]),
        ("blackjack", ["order=2:end"]),
    ],
)
async def test_an_honest_server_passes(server, game, policies):
    played = job(server.url, *policies, game=game, rounds=60)
    data = report(played, clean(await BotRun(played).play()))
    assert [row["rounds"] for row in data["rows"]] == [60] * len(policies)
    assert (data["verified"], data["faults"], data["verdict"]) == (60 * len(policies), 0, "pass")
    assert all(row["paid"] == row["owed"] for row in data["rows"])
    assert (data["rows"][0]["exact_rtp"] is None) == (game == "cascade")


async def test_a_whole_round_is_one_request(meddler):
    frames = []
    clean(await run(await meddler(sent=frames.append), "random:3", rounds=4))
    assert [frame["op"] for frame in frames] == ["hello", *["start"] * 4, "hello", "history"]


async def test_a_policy_with_a_memory_is_scored_and_keeps_one_for_each_bot(server, tmp_path):
    (tmp_path / "bot.py").write_text(FORGETFUL)
    wallets = {}
    played = job(server.url, str(tmp_path / "bot.py"), rounds=60, connections=3)
    outcome = await BotRun(played, lambda each: wallets.setdefault(each.wallet, []).append(each.round)).play()
    (row,) = report(played, clean(outcome))["rows"]
    assert (row["exact_rtp"], row["expected_rtp"]) == (None, pytest.approx(0.96, abs=1e-5))
    assert outcome.rows[0].tally.score.rounds == 60
    for rounds in wallets.values():
        banked = [(place, round) for place, round in enumerate(rounds) if round["status"] == "banked"]
        assert all(len(round["revealed"]) == 2 - place % 2 for place, round in banked)


@pytest.mark.parametrize(("stake", "renewed"), [("500", False), ("600", True)])
async def test_a_bot_without_coins_refills_or_opens_a_wallet(server, stake, renewed):
    wallets = Counter()
    outcome = await run(
        server.url, "first:end", stake=stake, on_round=lambda passed: wallets.update([passed.wallet])
    )
    assert clean(outcome).rows[0].tally.rounds == wallets.total() == 50
    assert (len(wallets) > 1) == renewed


@pytest.mark.parametrize("stepwise", [False, True])
async def test_rounds_that_are_cut_off_go_on_and_each_counts_once(meddler, stepwise):
    frames, passed = itertools.count(), []
    now_and_then = hang_up_if(lambda _: next(frames) % 23 == 22)
    url = await meddler(now_and_then, now_and_then)
    more = {"game": "ladder", "allow_faults": True, "stepwise": stepwise, "on_round": passed.append}
    outcome = clean(await run(url, "first:2x", "first:2", rounds=25, **more))
    assert ([counts.tally.rounds for counts in outcome.rows], outcome.faults) == ([25, 25], {})
    assert outcome.resumed > 2
    assert len({each.round["id"] for each in passed}) == len(passed) == 50


async def test_bots_move_to_the_other_server_when_one_stops(make_server):
    first, second = await make_server(), await make_server()
    running = BotRun(
        job([first.url, second.url], "first:2x", game="ladder", rounds=100, connections=8, allow_faults=True)
    )
    playing = asyncio.create_task(running.play())
    await until(lambda: running.outcome.verified > 10)
    await first.stop()
    assert clean(await playing).rows[0].tally.rounds == 100


async def test_a_rate_limit_slows_the_bots_and_changes_no_round(make_server):
    limits = {"exempt_loopback": False, "requests_per_second": 100, "wallets_per_address_hour": 2}
    server = await make_server(limits=limits)
    outcome = clean(await run(server.url, "first:3", rounds=100, connections=5))
    assert outcome.rows[0].tally.rounds == 100
    assert outcome.rows[0].tally.payouts.keys() == {0, 1_927_356}


async def test_a_server_that_stalls_is_a_foul(meddler):
    url = await meddler(before=lambda requests: "stall" if requests[0]["op"] == "start" else None)
    outcome = await run(url, "first:1", timeout=0.5, patience=0)
    assert outcome.foul.reason.endswith("has not come back: the server gave no answer in 0.5 s")


async def test_an_interrupt_does_not_wait_for_a_stalled_server(meddler, monkeypatch):
    monkeypatch.setattr("sapper_bots.runner.run._GRACE_SECONDS", 0.05)
    frames = []
    url = await meddler(before=lambda requests: frames.append(requests) or (len(frames) > 5 and "stall"))
    running = BotRun(job(url, "first:1", timeout=1_000))
    playing = asyncio.create_task(running.play())
    await until(lambda: len(frames) > 5)
    running.interrupt()
    outcome = await playing
    assert (outcome.interrupted, outcome.verified, "not finished" in str(outcome.error)) == (True, 4, True)


async def test_a_time_limit_ends_the_run_with_every_round_played_out(server):
    outcome = clean(
        await run(server.url, "first:0", game="classic", rounds=10**9, connections=4, seconds=0.2)
    )
    assert outcome.rows[0].tally.payouts == Counter({COIN: outcome.verified})
