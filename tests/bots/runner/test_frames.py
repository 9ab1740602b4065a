"""Rounds that are repeated, rounds move by move, and the floor that they give."""

import json
import math

import pytest

from sapper_bots.runner.run import BotRun
from tests.bots.tools import clean, job, on, refusal, report, sapper


async def bots(url, *flags, code=0):
    result = await sapper("bots", "--url", url, "--json", "--processes", 1, *flags)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout)


async def test_a_run_reports_its_floor_and_who_played_whom(server):
    found = await bots(server.http_url, "--policy", "first:1", "--rounds", 3_000, "--connections", 2)
    (row,) = found["rows"]
    assert (row["rounds"], row["frame_rounds"], row["stepwise_rounds"]) == (3_000, 30, 13)
    assert (row["frames"], row["departures"]) == (99, 0)
    assert row["stepwise_floor"] == pytest.approx(row["exact_rtp"] - (1 - 0.05 ** (1 / 13)) * 1.192037)
    # The richest frames hold nearly all wins.
    share = 1 - 0.05 ** (1 / 99)
    assert 28 / 30 < (row["exact_rtp"] - row["rtp_floor"]) / (share * 1.192037) < 1
    assert (found["server"], found["server_version"], found["throttled"]) == (
        server.url,
        found["version"],
        False,
    )


async def test_rounds_go_on_until_the_floor_is_near_enough(server, monkeypatch):
    monkeypatch.setattr("sapper_bots.runner.goal.LEAST_ROUNDS", 300)
    flags = "--policy", "first:1", "--policy", "first:end", "--connections", 4, "--seconds", 600
    easy, hard = (await bots(server.url, *flags, "--within", "40"))["rows"]
    assert 300 <= easy["rounds"] <= hard["rounds"]
    assert hard["rounds"] > hard["largest_win"] * math.log(20) / 0.4
    assert hard["rtp_floor"] >= hard["exact_rtp"] - 0.4


async def test_a_run_that_time_cuts_short_says_so(server):
    result = await sapper("bots", "--url", server.url, "--seconds", 1, "--within", 0.01, "--processes", 1)
    assert "7 floors more than 0.01 points under" in " ".join(result.stdout.split())
    assert max(map(len, result.stdout.splitlines())) <= 80


async def test_stepwise_plays_every_round_so(meddler):
    frames = []
    url = await meddler(before=frames.append)
    (row,) = (await bots(url, "--policy", "first:2", "--rounds", 40, "--stepwise", "--connections", 2))[
        "rows"
    ]
    assert (row["stepwise_rounds"], row["rtp_floor"]) == (40, row["stepwise_floor"])
    assert all(len(frame) == 1 and "moves" not in frame[0] for frame in frames[1:])


async def test_a_server_that_cheats_only_people_is_caught(meddler, tmp_path):
    def short_change(requests, replies):
        if requests[0]["op"] == "bank":
            replies[0]["round"]["payout"] -= 1

    url = await meddler(after=short_change)
    found = await bots(url, "--policy", "first:1", "--rounds", 1_000, "--out", tmp_path, code=1)
    assert "the rules pay" in found["foul"]
    assert found["rows"][0]["rtp_floor"] is None


async def test_a_throttled_frame_is_sent_again_unchanged_and_is_no_departure(meddler):
    frames, is_first = [], on("repeat")

    def divert(requests):
        if is_first(requests):
            requests[0] = {"op": "tables"}

    def refuse(requests, replies):
        if requests[0]["op"] == "tables":
            replies[0] = refusal("rate_limited", retry_after=0)

    played = job(await meddler(refuse, divert, sent=frames.append), "first:1", rounds=64, frame_sizes={0: 64})
    outcome = clean(await BotRun(played).play())
    assert (outcome.rows[0].frames.clean, outcome.rows[0].frames.departed) == (1, 0)
    first, second = (frame for frame in frames if frame["op"] == "repeat")
    assert (first, report(played, outcome)["throttled"]) == (second, True)


async def test_a_frame_that_a_fault_takes_lowers_the_floor(meddler):
    async def floor(is_faulty):
        def divert(requests):
            if is_faulty(requests):
                requests[0] = {"op": "chain", "rounds": 1}

        def refuse(requests, replies):
            if requests[0]["op"] == "chain":
                replies[0] |= refusal("store_full")

        flags = "--policy", "first:1", "--rounds", 100, "--connections", 1, "--max-faults", "5%"
        (row,) = (await bots(await meddler(refuse, divert), *flags, "--allow-faults"))["rows"]
        return row["departures"], row["rtp_floor"]

    (none, higher), (one, lower) = await floor(lambda _: False), await floor(on("start"))
    assert (none, one) == (0, 1)
    assert 0.8 < lower < higher < 0.96


async def test_the_limit_on_new_wallets_is_waited_out(meddler):
    refused = []

    def limit(requests, replies):
        if requests[0]["op"] == "hello" and "token" not in requests[0] and len(refused) < 3:
            refused.append(replies.pop())
            replies.append(refusal("rate_limited", retry_after=0.01))

    played = job(await meddler(after=limit), "first:end", stake="600", rounds=4)
    outcome = clean(await BotRun(played).play())
    assert (len(refused), outcome.rows[0].tally.rounds, outcome.throttled) == (3, 4, 3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--within", "0"), "--within takes points above 0"),
        (("--within", "two"), "--within takes points above 0"),
        (("--within", "1", "--rounds", "5"), "give one of them"),
        (("--seconds", "-1"), "--seconds takes a whole number"),
    ],
)
async def test_goals_that_make_no_sense(flags, message):
    assert message in str((await sapper("bots", *flags)).exception)


async def test_a_server_on_another_machine_gets_small_repeats(meddler, monkeypatch):
    flags = "--policy", "first:1", "--rounds", 2_000, "--connections", 1
    sizes = []
    url = await meddler(sent=lambda frame: frame["op"] == "repeat" and sizes.append(frame["rounds"]))
    assert (await bots(url, *flags))["rows"][0]["frame_rounds"] == max(sizes) == 20
    sizes.clear()
    monkeypatch.setattr("sapper.commands.bots.request._LOOPBACK", ())
    assert (await bots(url, *flags))["rows"][0]["frame_rounds"] == max(sizes) == 16
