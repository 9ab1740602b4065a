"""Servers that cheat without one false reply. None of them may pass."""

import asyncio
import json

import pytest

from sapper import COIN, Client
from sapper_bots.runner.run import BotRun
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.rules.variant import Variant
from tests.bots.tools import clean, hang_up_if, job, on, refusal, report, sapper, until
from tests.conftest import RememberedSeeds
from tests.server.oracle import mines_of

pytestmark = pytest.mark.usefixtures("fixed_seeds")


@pytest.fixture
def seeds():
    return RememberedSeeds()


@pytest.fixture
async def server(make_server, seeds):
    return await make_server(seeds=seeds)


@pytest.fixture
def would_win(seeds):
    """Whether a frame starts a round that its moves would win."""

    def look(requests):
        start = requests[0]
        if "moves" not in start:
            return False
        return not {*start["moves"]} & {*mines_of(seeds.committed[start["commitment"]], start["client_seed"])}

    return look


async def verdict_on(url, *policies, **more):
    played = job(url, *policies, **more)
    return report(played, await BotRun(played).play())


async def test_hanging_up_on_each_winning_start_changes_no_round(meddler, would_win):
    seen = set()

    def is_new_winner(requests):
        return would_win(requests) and (seed := requests[0]["client_seed"]) not in seen and not seen.add(seed)

    data = await verdict_on(await meddler(before=hang_up_if(is_new_winner)), "first:3", rounds=30)
    assert (data["verdict"], data["faults"]) == ("pass", 0)
    assert data["resumed"] == len(seen) <= data["rows"][0]["paid"] // 1_927_356


@pytest.mark.parametrize("allow_faults", [False, True])
@pytest.mark.parametrize("on_drop", ["forfeit", "bank"])
async def test_a_round_that_does_not_come_back_is_a_foul(meddler, allow_faults, on_drop):
    cut = hang_up_if(on("move", 3))

    def end_on_drop(requests):
        cut(requests)
        if requests[0]["op"] == "hello":
            requests[0]["on_drop"] = on_drop

    more = {"game": "classic", "stepwise": True, "allow_faults": allow_faults}
    assert (
        "against the player's will"
        in (await verdict_on(await meddler(before=end_on_drop), "5", **more))["foul"]
    )


async def test_a_round_that_comes_back_in_another_state_is_a_foul(meddler):
    def rewind(requests, replies):
        if requests[0]["op"] == "hello" and "round" in replies[0]:
            replies[0]["round"]["revealed"].pop()

    url = await meddler(rewind, hang_up_if(on("bank")))
    assert (await verdict_on(url, "first:2", game="classic", stepwise=True, allow_faults=True))["foul"]


@pytest.mark.parametrize(("limit", "verdict"), [(0.01, "fail"), (0.2, "pass")])
async def test_a_store_that_went_back_counts_as_the_largest_win(meddler, limit, verdict):
    cut = hang_up_if(on("move"))

    def end_on_drop(requests):
        cut(requests)
        if requests[0]["op"] == "hello":
            requests[0]["on_drop"] = "bank"

    def blame_the_store(_, replies):
        for shown in replies[0].get("rounds", ()):
            shown.update({"reason": "store_went_back"} if "reason" in shown else {})

    url = await meddler(blame_the_store, end_on_drop)
    more = {"game": "classic", "rounds": 19, "stepwise": True, "max_faults": limit}
    data = await verdict_on(url, "first:2", allow_faults=True, **more)
    (row,) = data["rows"]
    assert (data["foul"], data["faults_by_status"], data["verdict"]) == (None, {"banked": 1}, verdict)
    assert row["fault_share"] == pytest.approx(row["largest_win"] / 20)


async def test_a_full_store_that_comes_with_a_new_commitment_is_a_fresh_draw(meddler, would_win):
    def divert(requests):
        if would_win(requests):
            requests[0] = {"op": "chain", "rounds": 1}

    def refuse(requests, replies):
        if requests[0]["op"] == "chain":
            replies[0] |= refusal("store_full")

    url = await meddler(refuse, divert)
    data = await verdict_on(url, "first:5", rounds=20, allow_faults=True)
    assert (data["verdict"], list(data["faults_by_status"])) == ("fail", ["unstarted"])
    assert "a refusal has changed the commitment" in data["notices"][0]
    assert (await verdict_on(url, "first:3"))["verdict"] == "incomplete"


@pytest.fixture
async def stonewall(meddler, would_win):
    """A server that answers `rate_limited` for ever to seeds that would win, and a list of those seeds."""
    refused = []

    def divert(requests):
        if would_win(requests):
            refused.append(requests[0]["client_seed"])
            requests[0] = {"op": "tables"}

    def refuse(requests, replies):
        if requests[0]["op"] == "tables":
            replies[0] = refusal("rate_limited", retry_after=0)

    return await meddler(refuse, divert), refused


async def test_waiting_has_a_bound_and_keeps_the_seed(stonewall, monkeypatch):
    monkeypatch.setattr("sapper_bots.runner.bot_client._REFUSED_SECONDS", 1)
    url, refused = stonewall
    data = await verdict_on(url, "first:3")
    assert (data["verdict"], "went on refusing" in data["foul"]) == ("fail", True)
    assert refused == refused[:1] * 2


async def test_a_round_that_ctrl_c_left_unplayed_is_no_pass(stonewall, monkeypatch):
    monkeypatch.setattr("sapper_bots.runner.run._GRACE_SECONDS", 0.05)
    url, refused = stonewall
    played = job(url, "first:3")
    running = BotRun(played)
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
        reply.clear()
        reply.update(refusal("unknown_token"))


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
    clean(await BotRun(job(server.url, "first:1", rounds=30)).play())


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


async def test_a_client_follows_a_refusal_to_the_new_commitment(server, db):
    async with Client(server.url) as client:
        db.config_set("maxmemory", 1)
        (refusal,) = await client.batch([{"op": "start", "game": "cascade", "stake": COIN}])
        db.config_set("maxmemory", 0)
        await until(lambda: not server.worker.store.client.full)
        assert (await client.start("cascade", COIN)).proof.commitment == refusal["commitment"]
