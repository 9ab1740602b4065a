"""The figures that the server works out for the page."""

import pytest

from tests.browser.tab import in_browser_loop
from tests.server.wire import COIN, player

pytestmark = in_browser_loop


async def last_outlook(wire):
    (round,) = (await wire.ask("history", limit=1, outlook=True))["rounds"]
    return round, round["outlook"]


async def test_one_reveal_has_the_mean_and_variance_of_its_one_prize(server):
    wire = await player(server)
    await wire.frame(
        [{"op": "start", "game": "pattern", "stake": COIN}, {"op": "reveal", "cell": 0}, {"op": "bank"}]
    )
    _, outlook = await last_outlook(wire)
    chance = 422 / 524
    assert outlook["chances"] == [chance]
    assert outlook["mean"] == pytest.approx(0.96, abs=1e-6)
    assert outlook["variance"] == pytest.approx(0.96**2 * (1 - chance) / chance, abs=1e-5)
    assert "outlook" not in (await wire.ask("history"))["rounds"][0]


async def test_each_classic_reveal_costs_the_rake_on_what_was_held(server):
    wire = await player(server)
    start = {"op": "start", "game": "classic", "stake": COIN, "options": {"cells": 64, "mines": 1}}
    await wire.frame([start, {"op": "reveal", "cell": 0}, {"op": "reveal", "cell": 1}, {"op": "bank"}])
    _, outlook = await last_outlook(wire)
    assert outlook["chances"] == [63 / 64, 62 / 63]
    assert outlook["mean"] == pytest.approx(1 - 0.005 - 0.005 * 0.995 * 64 / 63, abs=3e-6)


async def test_a_ladder_chance_is_a_whole_threshold(server):
    wire = await player(server)
    await wire.frame(
        [{"op": "start", "game": "ladder", "stake": 10 * COIN}, {"op": "reveal"}, {"op": "bank"}]
    )
    (chance,) = (await last_outlook(wire))[1]["chances"]
    assert (chance * 2**32).is_integer()
    assert chance == pytest.approx(0.88141, abs=5e-5)


async def test_only_cascade_has_an_estimate_and_its_rounds_go_by_it(server):
    wire = await player(server)
    games = {game["name"]: game for game in (await wire.ask("games"))["games"]}
    assert [name for name, game in games.items() if "estimate" in game] == ["cascade"]
    assert games["ladder"]["ladder"]["targets"][::11] == [110, 1000]
    await wire.start("cascade")
    estimate = games["cascade"]["estimate"]
    expected = {"mean": estimate["rtp"], "variance": estimate["deviation"] ** 2, "chances": []}
    assert (await last_outlook(wire))[1] == expected
