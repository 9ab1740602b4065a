"""The shipped games' simulators equal the engine, and the cross-check sees it when they don't."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sapper_engine.errors import TooLarge
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.money import CENT, COIN
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.crosscheck import Difference
from sapper_engine.simulation.plain import Plain
from sapper_engine.simulation.streams import Script
from sapper_engine.statistics.tally import Tally
from tests.simulation.checking import cases_of, check, run, simulator_of

PICKERS = st.sampled_from(["first", "safest", "riskiest", "order=8,0,4"])
STOPS = st.sampled_from(["1", "2", "5", "1.5x", "40x", "end"])
POLICIES = st.lists(st.tuples(PICKERS, STOPS).map(":".join), min_size=1, max_size=3)


def simulator_for(game, policies, stake=COIN, game_settings=None, **options):
    rules = Variant(SHIPPED[game], game_settings).rules(options, stake)
    return simulator_of(rules, *[parse_policy(p) if isinstance(p, str) else p for p in policies])


@settings(max_examples=6)
@given(st.integers(1, 12), st.integers(16, 1000), POLICIES, st.sampled_from(["random:2", "random:3x"]))
def test_pattern_equals_the_engine(mines, cap, policies, picker):
    check(simulator_for("pattern", [*policies, picker], 7 * COIN, {"cap": cap}, mines=mines), most=200)


@settings(max_examples=6)
@given(st.sampled_from([9, 16, 25, 36, 49, 64]), st.integers(0, 62), POLICIES, STOPS)
def test_classic_equals_the_engine(cells, mines, policies, stop):
    options = {"cells": cells, "mines": 1 + mines % (cells - 1)}
    check(
        simulator_for("classic", [*policies, f"random:{stop}"], 37 * CENT, {"cap": 500}, **options), most=200
    )


@settings(max_examples=4)
@given(st.integers(1, 10**6), st.sampled_from(["0.97", "0.5", "0.9999"]), POLICIES)
def test_ladder_equals_the_engine(cents, rtp, policies):
    check(simulator_for("ladder", policies, cents * CENT, {"rtp": rtp}), most=300)


class Fussy:
    name, stateless = "fussy", True

    def __init__(self, banks):
        self.banks = banks

    def choices(self, view):
        return () if self.banks(view) else (0,)


def test_a_policy_that_banks_on_one_step_alone_is_paid_once():
    check(simulator_for("ladder", [Fussy(lambda view: view.steps == 3), "5"]), most=300)


def test_a_policy_that_passes_some_exits_and_takes_others_is_left_to_the_engine():
    with pytest.raises(TooLarge):
        simulator_for("ladder", [Fussy(lambda view: view.quote in (1_250_000, 1_500_000))])


def test_scripts_reach_the_cap_of_classic():
    simulator = simulator_for("classic", ["end", "random:end"], mines=10)
    paid = Counter()
    for case in cases_of(simulator):
        paid.update(tally.capped for tally in simulator.run(Script(case.words), [Script()] * 2, 1).tallies)
    assert paid[1] >= 2


@pytest.mark.parametrize(
    ("game", "policy", "options"),
    [("ladder", "4", {}), ("pattern", "random:3", {"mines": 6}), ("classic", "random:2x", {"mines": 5})],
)
def test_slices_change_nothing_and_the_plain_engine_agrees(game, policy, options):
    simulator = simulator_for(game, [policy], **options)
    assert run(simulator, 200_000) == run(simulator, 1, 70_000, 129_999)
    assert run(simulator, 2_000) == run(Plain(simulator.simulation, simulator.policies), 2_000)


def test_rain_and_caps_are_counted():
    simulator = simulator_for("ladder", ["1", "end"])
    lost_after_a_dry_step = [0, 2**32 - 1, 2**32 - 1]
    smallest_then_largest_rain = [0, 0, 0, 0, 0, 2**32 - 1]
    batch = simulator.run(Script(lost_after_a_dry_step + smallest_then_largest_rain), [Script()], 3)
    results, counts = batch.tallies, simulator.findings(batch.events, "").counts
    assert (counts["rain"]["draws"], counts["rain"]["events"]) == (1 + 2 + 11, 2)
    assert [tier["count"] for tier in counts["rain"]["tiers"]] == [1, 0, 0, 0, 1]
    assert (counts["paths_at_cap"], counts["paths_at_cap_early"]) == (2, 1)
    assert results[0].payouts == {1_100_000: 2, 1_150_000: 1}
    assert (results[1].payouts, results[1].capped) == ({0: 1, 10 * COIN: 2}, 2)


def shift(simulator, rung, outcome, slip):
    """Move one bound in the walker's table."""
    forks = simulator.forks
    row = forks.rows[forks.places[simulator.table.states.index(rung)]]
    place = int(row["first"]) + outcome
    forks.sums[place], row["width"] = int(forks.sums[place]) + slip, 0


@pytest.mark.parametrize("slip", [-1, 1])
@pytest.mark.parametrize("rung", [(0, 0), (6, 215)])
def test_a_threshold_that_is_off_by_one_is_caught(rung, slip):
    simulator = simulator_for("ladder", ["1"])
    shift(simulator, (*rung, "attempt"), 0, slip)
    with pytest.raises(Difference, match="the engine gives"):
        check(simulator)


@pytest.mark.parametrize("slip", [-1, 1])
@pytest.mark.parametrize(("phase", "outcome"), [("sky", 0), *(("rain", tier) for tier in range(4))])
def test_a_rain_bound_that_is_off_by_one_is_caught(phase, outcome, slip):
    simulator = simulator_for("ladder", ["1"])
    shift(simulator, (1, 0, phase), outcome, slip)
    with pytest.raises(Difference):
        check(simulator)


@pytest.mark.parametrize(("low", "width"), [(0, 1), (-1, 1)])
def test_a_short_cut_that_takes_one_word_too_many_is_caught(low, width):
    simulator = simulator_for("ladder", ["1"])
    # The first attempt goes onward under its bound, and the sky after it above its own.
    row = simulator.forks.rows[-low]
    row["low"], row["width"] = int(row["low"]) + low, int(row["width"]) + width
    with pytest.raises(Difference):
        check(simulator)


def test_a_ladder_of_ones_own_is_simulated_and_counted():
    own = {
        "targets": ["1.5", "2.25", "4"],
        "rain_chance": "0.5",
        "rain_tiers": [["0.1", "0.5"], ["3", "0.5"]],
    }
    simulator = simulator_for("ladder", ["1", "end"], CENT, own)
    check(simulator)
    batch = simulator.run(Script([0, 0, 2**32 - 1]), [Script()], 1)
    counts = simulator.findings(batch.events, "").counts
    assert [(tier["adds"], tier["count"]) for tier in counts["rain"]["tiers"]] == [(0.1, 0), (3, 1)]
    assert (counts["paths_at_cap_early"], batch.tallies[0].capped) == (1, 1)


def test_a_miscount_is_caught_though_every_move_is_right(monkeypatch):
    count = Tally.count
    monkeypatch.setattr(
        Tally, "count", lambda self, payout, staked, n: count(self, payout, staked, n + (not payout))
    )
    with pytest.raises(Difference, match="miscounts"):
        check(simulator_for("pattern", ["1"], mines=9))


def test_a_list_of_boards_that_is_off_by_one_is_caught():
    simulator = simulator_for("pattern", ["1"], mines=9)
    simulator.simulation.listed = np.roll(simulator.simulation.listed, 1)
    with pytest.raises(Difference):
        check(simulator)


def never_discards(source, n):
    return next(source) * n >> 32


def discards_one_too_many(source, n):
    while (product := next(source) * n) % 2**32 <= 2**32 % n:
        pass
    return product >> 32


@pytest.mark.parametrize("below", [never_discards, discards_one_too_many])
@pytest.mark.parametrize("game", ["pattern", "classic"])
def test_scripted_words_catch_a_faulty_rejection_step(monkeypatch, game, below):
    monkeypatch.setattr("sapper_engine.rules.round.below", below)
    monkeypatch.setattr("sapper_engine.rules.draw.below", below)
    with pytest.raises(Difference):
        check(simulator_for(game, ["1"], mines=6))
