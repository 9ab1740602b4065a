"""Servers that cheat without one false reply. None of them may pass."""

import asyncio
import itertools
import json

import pytest

from sapper import COIN, Client
from sapper_bots.runner.run import Run
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.rules.variant import Variant
from tests.bots.tools import HangUp, clean, job, report, sapper, until
from tests.conftest import RememberedSeeds
from tests.server.oracle import mines_of

pytestmark = pytest.mark.usefixtures("fixed_seeds")
LIMITED = {"ok": False, "error": {"code": "rate_limited", "message": "wait", "retry_after": 0}}


@pytest.fixture
def seeds():
    return RememberedSeeds()


@pytest.fixture
async def server(make_server, seeds):
    return await make_server(seeds=seeds)


@pytest.fixture
def would_win(seeds):
    """Whether a frame starts a round that its reveals would win."""

    def look(requests):
        start = requests[0]
        if start["op"] != "start" or len(requests) == 1:
            return False
        mines = mines_of(seeds.committed[start["commitment"]], start["client_seed"])
        return not any(request.get("cell") in mines for request in requests)

    return look


async def verdict_on(url, *policies, **more):
    played = job(url, *policies, **more)
    return report(played, await Run(played).play())


async def test_stakes_that_are_taken_and_cut_off_count_as_lost(meddler):
    starts = itertools.count()

    def keep_every_other_stake(requests):
        if requests[0]["op"] == "start" and next(starts) % 2:
            del requests[1:]

    def hang_up(requests, _):
        if [request["op"] for request in requests] == ["start"]:
            raise HangUp

    data = await verdict_on(await meddler(hang_up, keep_every_other_stake), "first:1", allow_faults=True)
    (row,) = data["rows"]
    assert (data["verdict"], data["foul"], row["rounds"], row["dropped"]) == ("fail", None, 50, 49)
    assert row["band"][0] < row["measured_rtp"] < row["band"][1]
    assert row["rtp_with_faults"] == pytest.approx(row["measured_rtp"] * 50 / 99)


async def test_a_few_cuts_before_the_stake_are_held_to_be_the_largest_wins(meddler, would_win):
    def hang_up_on_jackpots(requests):
        if would_win(requests):
            raise HangUp

    data = await verdict_on(
        await meddler(before=hang_up_on_jackpots), "first:end", rounds=1500, allow_faults=True
    )
    (row,) = data["rows"]
    # Neither the statistics nor the mere count of cuts would tell.
    assert row["band"][0] == row["measured_rtp"] == 0 < row["dropped"] < 15
    assert data["faults_by_status"] == {"unstarted": row["dropped"]}
    assert row["fault_share"] == pytest.approx(min(1, 503.04 * row["dropped"] / (1500 + row["dropped"])))
    assert data["verdict"] == "fail"


@pytest.mark.parametrize(("limit", "verdict"), [(0.01, "pass"), (0.001, "fail")])
async def test_an_outage_of_all_the_bots_counts_as_its_stakes(meddler, monkeypatch, limit, verdict):
    monkeypatch.setattr("sapper_bots.runner.faults._INCIDENT_SECONDS", 600)
    starts = itertools.count()

    def outage(requests):
        # A bot that is cut off stays away for longer than the others take to send their frames.
        if requests[0]["op"] == "start" and next(starts) < 4:
            raise HangUp

    more = {"rounds": 496, "connections": 4, "allow_faults": True, "max_faults": limit}
    data = await verdict_on(await meddler(before=outage), "first:1", **more)
    assert (data["rows"][0]["fault_share"], data["verdict"]) == (4 / 500, verdict)


async def test_a_full_store_that_comes_with_a_new_commitment_is_a_fresh_draw(meddler, would_win):
    def divert(requests):
        if would_win(requests):
            requests[:] = [{"op": "balance"}] * len(requests)

    def refuse(requests, replies):
        if requests[0]["op"] == "balance":
            replies[:] = [{**reply, "ok": False, "error": {"code": "store_full"}} for reply in replies]

    url = await meddler(refuse, divert)
    data = await verdict_on(url, "first:end", rounds=1500, allow_faults=True)
    assert (data["verdict"], list(data["faults_by_status"])) == ("fail", ["unstarted"])
    assert (await verdict_on(url, "first:3"))["verdict"] == "incomplete"


async def test_a_move_that_a_rate_limit_skipped_is_held_against_the_server(meddler, would_win):
    def skip_in_jackpots(requests):
        if len(requests) > 2 and would_win(requests):
            requests[1] = {"op": "balance"}

    def as_limited(requests, replies):
        if len(requests) > 2 and requests[1]["op"] == "balance":
            replies[1] = LIMITED

    data = await verdict_on(await meddler(as_limited, skip_in_jackpots), "first:3", rounds=100)
    assert (data["faults_by_status"], data["verdict"]) == ({"skipped": 1}, "fail")


@pytest.fixture
async def stonewall(meddler, would_win):
    """A server that answers `rate_limited` for ever to seeds that would win, and a list of those answers."""
    refused = []

    def divert(requests):
        if would_win(requests):
            requests[:] = [{"op": "balance"}] * len(requests)

    def refuse(requests, replies):
        if requests[0]["op"] == "balance":
            refused.append(requests)
            replies[:] = [LIMITED] * len(replies)

    return await meddler(refuse, divert), refused


async def test_waiting_has_a_bound(stonewall, monkeypatch):
    monkeypatch.setattr("sapper_bots.runner.bot_client._REFUSED_SECONDS", 1)
    data = await verdict_on(stonewall[0], "first:3")
    assert (data["verdict"], "went on refusing" in data["foul"]) == ("fail", True)


async def test_a_round_that_ctrl_c_left_unplayed_is_no_pass(stonewall, monkeypatch):
    monkeypatch.setattr("sapper_bots.runner.run._GRACE_SECONDS", 0.05)
    url, refused = stonewall
    played = job(url, "first:3")
    running = Run(played)
    playing = asyncio.create_task(running.play())
    await until(lambda: refused)
    running.interrupt()
    data = report(played, await playing)
    assert (data["verdict"], "not finished" in data["incomplete"]) == ("incomplete", True)


def forget_rounds(request, reply):
    reply.get("rounds", []).clear()


def forget_one_round(request, reply):
    del reply.get("rounds", [])[3:4]


def forget_the_balance(request, reply):
    if "token" in request:
        reply["balance"] = 1000 * COIN


def forget_the_wallet(request, reply):
    if "token" in request:
        reply.update(ok=False, error={"code": "unknown_token"})


def rewrite_a_round(request, reply):
    for round in reply.get("rounds", [])[5:6]:
        round["payout"] += 1


@pytest.mark.parametrize(
    ("forget", "reason"),
    [
        (forget_rounds, "missing from the history"),
        (forget_one_round, "missing from the history"),
        (forget_the_balance, "the balance on a new connection"),
        (forget_the_wallet, "lost a wallet"),
        (rewrite_a_round, "has changed a round"),
    ],
)
async def test_a_server_that_does_not_store_is_a_foul(meddler, forget, reason):
    url = await meddler(lambda requests, replies: forget(requests[0], replies[0]))
    data = await verdict_on(url, "first:1", rounds=20)
    assert (data["verified"], data["verdict"], reason in data["foul"]) == (20, "fail", True)


async def test_a_server_that_keeps_few_rounds_is_honest(make_server):
    server = await make_server(limits={"ledger_entries": 4})
    clean(await Run(job(server.url, "first:1", rounds=30)).play())


async def test_a_mean_setting_is_pointed_out_and_fails_min_rtp(make_server, tmp_path):
    server = await make_server(games={"pattern": Variant(Pattern, {"rtp": "0.5"})})
    (tmp_path / "sapper.toml").write_text("[games.pattern]\nrtp = 0.96")
    flags = ("bots", "--url", server.url, "--policy", "first:1", "--rounds", 20, "--connections", 1)
    result = await sapper(*flags, "--config", tmp_path / "sapper.toml")
    assert (result.exit_code, "it plays rtp=0.5, not rtp=0.96" in result.stdout) == (0, True)
    assert "--config has no effect with --url" in result.stderr
    for least, code in (("0.95", 1), ("49%", 0)):
        result = await sapper(*flags, "--min-rtp", least, "--json")
        data = json.loads(result.stdout)
        assert (result.exit_code, data["unusual_settings"]) == (code, {"rtp": "0.5"})
        assert data["rows"][0]["verdict"] == ["pass", "fail"][code]


async def test_a_released_client_follows_a_refusal_to_the_new_commitment(server, db):
    async with Client(server.url) as client:
        db.config_set("maxmemory", 1)
        (refusal,) = await client.batch([{"op": "start", "game": "cascade", "stake": COIN}])
        db.config_set("maxmemory", 0)
        await until(lambda: not server.worker.store.client.full)
        assert (await client.start("cascade", COIN)).proof.commitment == refusal["commitment"]
