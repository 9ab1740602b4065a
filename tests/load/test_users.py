"""Locust's users, which need no Locust."""

import asyncio

import pytest

from sapper.commands.load.results import LoadCounts
from sapper.commands.load.scenarios import SCENARIOS, GameFlags, rows_of
from sapper.commands.load.users import LoadUser
from sapper.loading.server_games import ServedGames
from sapper_bots.client.menu import fetch_menu
from sapper_engine.errors import SapperError
from sapper_engine.statistics.tally import Tally
from tests.games.loading import KINDS, flag, variant

USUAL = GameFlags(None, {}, "1", ())


async def play(server, scenario, game, rounds, stake="1", policy="first:2"):
    """The results, and the operations that were reported."""
    games, reported = ServedGames((await fetch_menu(server.url)).games, None), []
    rows = rows_of(SCENARIOS[scenario], games, GameFlags(games.load(game), {}, stake, [policy]))
    results = LoadCounts({scenario: [Tally()]})
    user = LoadUser(scenario, server.url, rows, 0.001, lambda *report: reported.append(report), results)
    for _ in range(rounds):
        await user.play()
    await user.leave()
    assert [report for report in reported if report[3]] == []
    assert results.tallies[scenario][0].rounds == rounds
    return results, [report[0] for report in reported]


@pytest.mark.parametrize("name", [*KINDS, "cups"])
async def test_every_kind_of_game_in_every_solo_scenario(make_server, name):
    server = await make_server(games={name: variant(name)})
    for scenario in ("hot", "mix", "churn"):
        _, operations = await play(server, scenario, flag(name), rounds=4)
        assert ("odds" in operations) == (scenario == "hot" and bool(variant(name).usual.names))


async def test_a_visit_that_vanishes_resumes_its_round(server, monkeypatch):
    monkeypatch.setattr("random.randrange", lambda _: 0)
    _, operations = await play(server, "churn", "pattern", rounds=3)
    assert (operations.count("start"), operations.count("hello")) == (3, 7)


@pytest.mark.parametrize("scenario", ["mix", "tables"])
async def test_users_who_run_out_of_coins_move_to_new_wallets(server, scenario):
    # A first round that is lost empties the wallet. Those who win it may never run out, so others follow.
    for _ in range(40):
        results, _ = await play(server, scenario, "pattern", rounds=2, stake="1000", policy="first:6")
        if results.wallets > (4 if scenario == "tables" else 1):
            return
    pytest.fail("nobody moved to a new wallet")


async def test_a_user_who_is_hurried_reports_no_time_below_zero(server):
    rows = rows_of(SCENARIOS["tables"], ServedGames((await fetch_menu(server.url)).games, None), USUAL)
    times, results = {}, LoadCounts({"tables": [Tally()]})
    user = LoadUser("tables", server.url, rows, 5, lambda name, ms, *_: times.update({name: ms}), results)
    await asyncio.gather(user.play(), user.leave())
    assert (times["reveal to all seats"] > 0, results.wallets) == (True, 4)


async def test_the_mix_leaves_out_a_game_whose_file_we_do_not_hold(make_server):
    server = await make_server(games={name: variant(name) for name in ("coin", "guess")})
    games = ServedGames((await fetch_menu(server.url)).games, None)
    with pytest.raises(SapperError, match="--game"):
        rows_of(SCENARIOS["mix"], games, USUAL)
    games.load(flag("guess"))
    assert {row.rules.name for row in rows_of(SCENARIOS["mix"], games, USUAL)} == {"guess"}
