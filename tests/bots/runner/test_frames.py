"""Rounds in chains, rounds move by move, and the floor that they give."""

import json
import math
from collections import Counter

import pytest

from sapper_bots.runner.run import Run
from sapper_engine.games.mines.pattern import PatternRules
from tests.bots.tools import HangUp, clean, crooked, job, report, sapper
from tests.server.oracle import sha256

CHAINED = {"whole_rounds": True, "frame_sizes": {0: 8}}


async def bots(url, *flags, code=0):
    result = await sapper("bots", "--url", url, "--json", "--processes", 1, *flags)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout)


def is_frame(requests):
    return len(requests) > 1 and all("moves" in request for request in requests)


def refusal(code, **more):
    return {"ok": False, "error": {"code": code, "message": "no", **more}}


async def test_a_run_reports_its_floor_and_who_played_whom(server):
    found = await bots(server.http_url, "--policy", "first:1", "--rounds", 3_000, "--connections", 2)
    (row,) = found["rows"]
    assert (row["rounds"], row["frame_rounds"], row["stepwise_rounds"]) == (3_000, 30, 60)
    assert (row["frames"], row["departures"]) == (98, 0)
    assert row["stepwise_floor"] == pytest.approx(row["exact_rtp"] - (1 - 0.05 ** (1 / 60)) * 1.192037)
    # The richest frames hold nearly all wins.
    share = 1 - 0.05 ** (1 / 98)
    assert 28 / 30 < (row["exact_rtp"] - row["rtp_floor"]) / (share * 1.192037) < 1
    assert (found["server"], found["server_version"], found["throttled"]) == (
        server.url,
        found["version"],
        False,
    )


async def test_rounds_go_on_until_the_floor_is_near_enough(server, monkeypatch):
    monkeypatch.setattr("sapper.commands.bots.goal.LEAST_ROUNDS", 300)
    flags = "--policy", "first:1", "--policy", "first:end", "--connections", 4, "--seconds", 600
    easy, hard = (await bots(server.url, *flags, "--within", "40"))["rows"]
    assert 300 <= easy["rounds"] <= hard["rounds"]
    assert hard["rounds"] > hard["largest_win"] * math.log(20) / 0.4
    assert hard["rtp_floor"] >= hard["exact_rtp"] - 0.4


async def test_a_run_that_time_cuts_short_says_so(server):
    result = await sapper("bots", "--url", server.url, "--seconds", 2, "--within", 0.01, "--processes", 1)
    assert "7 floors more than 0.01 points under" in " ".join(result.stdout.split())
    assert max(map(len, result.stdout.splitlines())) <= 80


async def test_those_who_play_move_by_move_never_show_that_they_are_bots(meddler):
    frames = []
    url = await meddler(after=lambda requests, replies: frames.append((requests, replies)))
    clean(await Run(job(url, "first:2", rounds=520, connections=4, **CHAINED)).play())
    ways = Counter(
        (replies[0]["round"]["id"].split("-")[0], "moves" in requests[0])
        for requests, replies in frames
        if requests[0]["op"] == "start"
    )
    assert len(ways) == len({wallet for wallet, _ in ways}) == 4
    assert sum(count for (_, whole), count in ways.items() if not whole) == 10
    assert all(len(requests) == 1 or is_frame(requests) for requests, _ in frames)


async def test_stepwise_plays_every_round_so(meddler):
    frames = []
    url = await meddler(before=frames.append)
    (row,) = (await bots(url, "--policy", "first:2", "--rounds", 200, "--stepwise", "--connections", 2))[
        "rows"
    ]
    assert (row["stepwise_rounds"], row["rtp_floor"]) == (200, row["stepwise_floor"])
    assert all(len(frame) == 1 and "moves" not in frame[0] for frame in frames[1:])


async def test_a_server_that_cheats_only_people_is_caught(meddler, tmp_path):
    def short_change(requests, replies):
        if requests[0]["op"] == "bank":
            replies[0]["round"]["payout"] -= 1

    url = await meddler(after=short_change)
    found = await bots(url, "--policy", "first:1", "--rounds", 1_000, "--out", tmp_path, code=1)
    assert "`payout` should be" in found["foul"]
    assert found["rows"][0]["rtp_floor"] is None


async def test_a_server_that_keeps_some_of_the_largest_wins_is_caught(make_server, tmp_path):
    class Keeping(PatternRules):
        wins = 0

        def advance(self, state, move, secret, draws):
            after = super().advance(state, move, secret, draws)
            Keeping.wins += (has_won := after > 0 and not self.eligible(after))
            return ~state if has_won and Keeping.wins % 20 == 0 else after

    server = await make_server(games=crooked(Keeping))
    flags = "--mines", 1, "--policy", "first:end", "--seconds", 600, "--out", tmp_path
    assert "should be" in (await bots(server.url, *flags, code=1))["foul"]


@pytest.mark.parametrize("place", [0, 3, 7])
async def test_a_server_that_leaves_its_chain_is_caught(meddler, place):
    def rechain(requests, replies):
        if is_frame(requests):
            replies[place]["commitment"] = sha256("a seed chosen after the client's")

    outcome = await Run(job(await meddler(after=rechain), "first:1", **CHAINED)).play()
    assert outcome.foul.reason == "the server has left the chain that it committed to"


async def test_a_server_that_moves_a_client_seed_to_another_link_is_caught(meddler):
    def pass_over(requests):
        if is_frame(requests):
            requests[3]["stake"] = 1

    def blame_the_rate(requests, replies):
        if is_frame(requests) and len(replies) == 8:
            replies[3] = refusal("rate_limited", retry_after=0)

    outcome = await Run(job(await meddler(blame_the_rate, pass_over), "first:1", **CHAINED)).play()
    assert outcome.foul
    assert (outcome.verified, outcome.frames[0].departed) == (3, 1)


async def test_a_throttled_frame_is_sent_again_unchanged_and_is_no_departure(make_server, meddler):
    limited = await make_server(limits={"exempt_loopback": False, "requests_per_second": 2})
    starts = []
    url = await meddler(before=lambda frame: "moves" in frame[0] and starts.append(frame), to=limited)
    played = job(url, "first:1", rounds=64, whole_rounds=True, frame_sizes={0: 64})
    outcome = clean(await Run(played).play())
    assert (outcome.frames[0].clean, outcome.frames[0].departed) == (1, 0)
    assert starts[1] == starts[0][-len(starts[1]) :]
    assert report(played, outcome)["throttled"]


async def test_a_frame_that_is_cut_off_lowers_the_floor(meddler):
    async def floor(cuts):
        def cut(requests):
            if "moves" in requests[0] and cuts and cuts.pop():
                raise HangUp

        flags = "--policy", "first:1", "--rounds", 400, "--connections", 2, "--max-faults", "5%"
        (row,) = (await bots(await meddler(before=cut), *flags, "--allow-faults"))["rows"]
        return row["departures"], row["rtp_floor"]

    # The first frame with `moves` only asks whether the server takes them.
    (none, higher), (one, lower) = await floor([]), await floor([True, False])
    assert (none, one) == (0, 1)
    assert 0.9 < lower < higher < 0.96


async def test_the_limit_on_new_wallets_is_waited_out(meddler):
    refused = []

    def limit(requests, replies):
        if requests[0] == {"op": "hello"} and len(refused) < 3:
            refused.append(replies.pop())
            replies.append(refusal("rate_limited", retry_after=0.01))

    played = job(await meddler(after=limit), "first:end", stake="600", rounds=4)
    outcome = clean(await Run(played).play())
    assert (len(refused), outcome.tallies[0].rounds, outcome.throttled) == (3, 4, 3)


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
