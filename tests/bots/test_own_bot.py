"""A bot author's own bot: staking plans, a lasting wallet, the log, and whole rounds from Python."""

import asyncio
import csv
import json
import math

import pytest

import sapper as public
from tests.bots.tools import sapper, stingy
from tests.games.kinds import Guess
from tests.games.loading import variant
from tests.server.oracle import rigged
from tests.server.wire import COIN, player

HALF = "--game", "classic", "--mines", 13, "--policy", 1


async def bots(server, *flags):
    result = await sapper("bots", "--url", server.url, "--json", *flags)
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout)["rows"][0]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    "stops", [("--stop-win", 30), ("--stop-loss", 25), ("--rounds", 7), ("--rounds", 5_000)]
)
async def test_a_martingale_is_played_until_it_stops(server, tmp_path, stops):
    log = tmp_path / "rounds.jsonl"
    row = await bots(server, *HALF, "--stake", 10, "--plan", "martingale", "--log", log, *stops)
    limits = {"--stop-win": math.inf, "--stop-loss": math.inf, "--rounds": 100} | dict([stops])
    balance, stake, ending = 1000 * COIN, 10 * COIN, None
    for number, played in enumerate(lines(log), 1):
        assert (ending, played["stake"]) == (None, stake)
        balance += played["payout"] - stake
        assert played["balance"] == balance
        stake = 10 * COIN if played["payout"] else min(2 * stake, 10_000 * COIN)
        reached = {
            "stop_win": balance / COIN - 1000 >= limits["--stop-win"],
            "stop_loss": 1000 - balance / COIN >= limits["--stop-loss"],
            "ruin": balance < stake,
            "rounds": number == limits["--rounds"],
        }
        ending = next((name for name, is_so in reached.items() if is_so), None)
    assert (row["ending"], row["balance"], row["profit"]) == (ending, balance, balance - 1000 * COIN)
    assert ending
    assert row["staked"] == sum(played["stake"] for played in lines(log))
    assert (await sapper("verify", log, "--strict")).exit_code == 0


async def test_a_plan_of_ones_own_sees_the_account(server, tmp_path):
    (plan := tmp_path / "plan.py").write_text(
        "class Rising:\n    def stake(self, account):\n"
        "        return account.base_stake * (1 + len(account.rounds))\n"
    )
    assert (await bots(server, "--plan", plan, "--rounds", 4))["staked"] == 10 * COIN


async def test_a_named_bot_keeps_its_wallet_and_adds_to_its_table(server, make_server, tmp_path):
    wallet, log = tmp_path / "wallet.txt", tmp_path / "rounds.CSV"
    flags = *HALF, "--wallet", wallet, "--log", log, "--name", "=Ada", "--rounds", 3
    first = await bots(server, *flags, "--plan", "flat")
    wallet.write_bytes(f"# my bot\r\n\r\n {wallet.read_text().replace('/ws ', '  ')}".encode("utf-16"))
    await bots(server, *flags)
    rows = list(csv.DictReader(log.open()))
    assert (len(rows), len({row["wallet"] for row in rows})) == (6, 1)
    assert int(rows[3]["balance"]) == first["balance"] - COIN + int(rows[3]["payout"])
    (leader,) = (await (await player(server)).ask("leaderboard"))["leaders"]
    assert (leader["name"], leader["rounds"]) == ("=Ada", 6)
    # Another address never sees the token, though here it would have known it.
    await bots(await make_server(), *flags)
    assert len({row["wallet"] for row in csv.DictReader(log.open())}) == 2
    assert (len(wallet.read_text().strip().splitlines()), wallet.stat().st_mode & 0o077) == (4, 0)


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        (("--wallet", "w"), "nonsense", "line 1 of w must be a server's address and a token"),
        (("--wallet", "w"), "# mine\nwx://host abc123", "line 2 of w must be a server's address"),
        (("--wallet", "w"), "URL abc123", "has no wallet for a token in --wallet"),
        (("--log", "missing/log.jsonl"), "", "can't write the log to missing/log.jsonl"),
        (("--plan", "flat", "--seats", 2), "", "one bot that plays alone"),
        (("--stop-win", 5, "--mines", "3,4"), "", "one policy, with one set of options"),
        (("--plan", "hunch"), "", "there is no plan"),
        (("--name", "x" * 40), "", "32 characters at most"),
    ],
)
async def test_mistakes_are_named_and_change_nothing(server, tmp_path, monkeypatch, flags, text, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "w").write_text(text := text.replace("URL", server.url))
    result = await sapper("bots", "--url", server.url, "--rounds", 1, *flags)
    assert isinstance(result.exception, public.SapperError)
    assert message in str(result.exception)
    assert (tmp_path / "w").read_text() == text


class Counting:
    asked = 0

    def move(self, view):
        self.asked += 1
        return public.BANK if view.steps else view.eligible[0]


async def test_play_gives_refereed_rounds_and_the_history_has_them_all(make_server):
    server = await make_server(seeds=rigged(), limits={"exempt_loopback": False, "requests_per_second": 500})
    async with public.Client(server.url) as client:
        played = await client.repeat("first:2", "classic", rounds=205, mines=2)
        played += [
            await client.play(policy := Counting(), "towers", 2 * COIN),
            await client.play("end", "cascade"),
        ]
        assert policy.asked
        assert client.balance == 1000 * COIN + sum(each.payout - each.stake for each in played)
        history = [each async for each in client.whole_history()]
        await client.start("pattern", COIN)
        with pytest.raises(public.Refused, match="finish the open round"):
            await client.play("1")
    assert [each.id for each in history] == [each.id for each in reversed(played)]
    assert all(each.ended_at and public.verify(each.to_dict()) for each in (*history[:3], *played[-3:]))

    def blocking():
        with public.BlockingClient(server.url, token=client.token) as again:
            return again.play(Counting).id, [each.id for each in again.whole_history()]

    newest, ids = await asyncio.to_thread(blocking)
    assert (ids[0], len(ids)) == (newest, 209)


async def test_an_imported_class_stands_for_the_file_that_the_server_plays(make_server):
    server = await make_server(games={"guess": variant("guess")})
    async with public.Client(server.url) as client:
        played = await client.play("1", Guess)
        with pytest.raises(public.SapperError, match="yours is another version"):
            await client.play("1", type("Edited", (Guess,), {"__module__": __name__}))
        with pytest.raises(public.SapperError, match="Typed is in no file"):
            await client.play("1", type("Typed", (Guess,), {"__module__": "a notebook"}))
    assert public.verify(played, Guess)


async def test_rounds_that_are_begun_together_take_turns(server):
    async with public.Client(server.url) as client:
        played = await asyncio.gather(*(client.play("2") for _ in range(3)))
        assert client.balance == 1000 * COIN + sum(each.payout - each.stake for each in played)


async def test_play_catches_a_server_that_cheats(meddler):
    async with public.Client(await meddler(stingy)) as client:
        with pytest.raises(public.Foul, match="the rules pay"):  # noqa: PT012
            for _ in range(50):
                await client.play("first:1")


def test_simulate_measures_any_policy_and_repeats_itself():
    found = public.simulate("first:1", rounds=20_000, seed=7)
    assert (found, sum(found.payouts.values())) == (public.simulate("first:1", rounds=20_000, seed=7), 20_000)
    assert found.win_chance == pytest.approx(422 / 524, abs=0.012)
    assert found.rtp == pytest.approx(found.win_chance * 1.192037)
    low, high = public.simulate(Counting(), rounds=2_000).interval
    assert low - 0.02 < 0.96 < high + 0.02
