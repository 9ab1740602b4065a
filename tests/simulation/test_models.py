"""The compiled simulators equal the engine, and the cross-check sees it when they don't."""

from collections import Counter
from itertools import repeat

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.games.mines import classic, pattern
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.money import CENT, COIN
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation import kernels, scripts
from sapper_engine.simulation.crosscheck import Difference, compare
from sapper_engine.simulation.kits import KITS
from sapper_engine.simulation.model import Results
from sapper_engine.simulation.plain import Plain
from sapper_engine.simulation.streams import Script, Stream

PICKERS = st.sampled_from(["first", "safest", "riskiest", "order=8,0,4"])
STOPS = st.sampled_from(["1", "2", "5", "1.5x", "40x", "end"])
POLICIES = st.lists(st.tuples(PICKERS, STOPS).map(":".join), min_size=1, max_size=3)


def model_of(game, policies, stake=COIN, game_settings=None, **options):
    rules = Variant(SHIPPED[game], game_settings).rules(options, stake)
    named = [parse_policy(policy) if isinstance(policy, str) else policy for policy in policies]
    return KITS[type(rules)].model(rules, named)


def cases_of(model, filler):
    return list(scripts.around(KITS[type(model.rules)].edges(model.rules, model.policies, filler), 0))


def check(model, most=None):
    filler = Stream("test", "filler")
    cases = cases_of(model, filler)
    cases = cases[:: len(cases) // most + 1] if most else cases
    assert compare(model, cases, filler) == len(cases)
    assert compare(model, repeat((), 100), filler, random_picks=True) == 100


def run(model, *slices):
    source, picks = Stream("test", "deals"), [Stream("test", policy.name) for policy in model.policies]
    totals = [Results() for _ in picks]
    for rounds in slices:
        for total, results in zip(totals, model.run(source, picks, rounds).results, strict=True):
            total.add(results)
    return [(total.payouts, total.capped) for total in totals], source.drawn


@settings(max_examples=15)
@given(st.integers(1, 12), st.integers(16, 1000), POLICIES, st.sampled_from(["random:2", "random:3x"]))
def test_pattern_equals_the_engine(mines, cap, policies, picker):
    check(model_of("pattern", [*policies, picker], 7 * COIN, {"cap": cap}, mines=mines), most=200)


@settings(max_examples=15)
@given(st.sampled_from([9, 16, 25, 36, 49, 64]), st.integers(0, 62), POLICIES, STOPS)
def test_classic_equals_the_engine(cells, mines, policies, stop):
    options = {"cells": cells, "mines": 1 + mines % (cells - 1)}
    check(model_of("classic", [*policies, f"random:{stop}"], 37 * CENT, {"cap": 500}, **options), most=200)


@settings(max_examples=8)
@given(st.integers(1, 10**6), st.sampled_from(["0.97", "0.5", "0.9999"]), POLICIES)
def test_ladder_equals_the_engine(cents, rtp, policies):
    check(model_of("ladder", policies, cents * CENT, {"rtp": rtp}), most=300)


def test_a_policy_that_passes_some_exits_and_takes_others_is_paid_once():
    class Fussy:
        name, stateless = "fussy", True

        def choices(self, view):
            return () if view.quote in (1_250_000, 1_500_000, 5_250_000) else (0,)

    check(model_of("ladder", [Fussy(), "3"]), most=1500)


def test_scripts_reach_the_cap_of_classic():
    model = model_of("classic", ["end", "random:end"], mines=10)
    paid = Counter()
    for case in cases_of(model, Script()):
        paid.update(results.capped for results in model.run(Script(case), [Script()] * 2, 1).results)
    assert paid[1] >= 2


@pytest.mark.parametrize(
    ("game", "policy", "options"),
    [("ladder", "4", {}), ("pattern", "random:3", {"mines": 6}), ("classic", "random:2x", {"mines": 5})],
)
def test_slices_change_nothing_and_the_plain_engine_agrees(game, policy, options):
    model = model_of(game, [policy], **options)
    assert run(model, 200_000) == run(model, 1, 70_000, 129_999)
    assert run(model, 2_000) == run(Plain(model.rules, model.policies), 2_000)


def test_rain_and_caps_are_counted():
    model = model_of("ladder", ["1", "end"])
    lost_after_a_dry_step = [0, 2**32 - 1, 2**32 - 1]
    smallest_then_largest_rain = [0, 0, 0, 0, 0, 2**32 - 1]
    results, events = model.run(Script(lost_after_a_dry_step + smallest_then_largest_rain), [], 3)
    counts = model.describe(events)
    assert (counts["rain"]["draws"], counts["rain"]["events"]) == (1 + 2 + 11, 2)
    assert [tier["count"] for tier in counts["rain"]["tiers"]] == [1, 0, 0, 0, 1]
    assert (counts["paths_at_cap"], counts["paths_at_cap_early"]) == (2, 1)
    assert results[0].payouts == {1_100_000: 2, 1_150_000: 1}
    assert (results[1].payouts, results[1].capped) == ({0: 1, 10 * COIN: 2}, 2)


@pytest.mark.parametrize("slip", [-1, 1])
@pytest.mark.parametrize("rung", [(0, 0), (11, 0), (6, 215)])
def test_a_threshold_that_is_off_by_one_is_caught(rung, slip):
    model = model_of("ladder", ["1"])
    node = model.rungs.index((*rung, "resting"))
    model.nodes[node, kernels.THRESHOLD] = int(model.nodes[node, kernels.THRESHOLD]) + slip
    with pytest.raises(Difference, match="the engine gives"):
        check(model)


@pytest.mark.parametrize("slip", [-1, 1])
@pytest.mark.parametrize("bound", range(5))
def test_a_rain_bound_that_is_off_by_one_is_caught(bound, slip):
    model = model_of("ladder", ["1"])
    model.rain[bound] = int(model.rain[bound]) + slip
    with pytest.raises(Difference):
        check(model)


def test_a_miscount_is_caught_though_every_move_is_right(monkeypatch):
    monkeypatch.setattr(Results, "lose", lambda self, rounds: self.payouts.update({0: rounds + 1}))
    with pytest.raises(Difference, match="miscounts"):
        check(model_of("pattern", ["1"], mines=9))


def test_a_list_of_boards_that_is_off_by_one_is_caught():
    model = model_of("pattern", ["1"], mines=9)
    model._listed = np.roll(model._listed, 1)
    with pytest.raises(Difference):
        check(model)


def never_discards(source, n):
    return next(source) * n >> 32


def discards_one_too_many(source, n):
    while (product := next(source) * n) % 2**32 <= 2**32 % n:
        pass
    return product >> 32


@pytest.mark.parametrize("below", [never_discards, discards_one_too_many])
@pytest.mark.parametrize(("module", "game"), [(pattern, "pattern"), (classic, "classic")])
def test_scripted_words_catch_a_faulty_rejection_step(monkeypatch, module, game, below):
    monkeypatch.setattr(module, "below", below)
    with pytest.raises(Difference):
        check(model_of(game, ["1"], mines=6))
