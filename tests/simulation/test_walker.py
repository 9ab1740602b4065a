"""The walker plays anyone's game as the engine does, and the cross-check sees it when it doesn't."""

import sys
from fractions import Fraction
from importlib import import_module
from itertools import repeat
from types import SimpleNamespace
from unittest.mock import patch

import numba
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sapper import Chance, Choice, Game, Paid
from sapper_engine.errors import GameError
from sapper_engine.rules.draw import WORD
from sapper_engine.rules.money import COIN
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation import crosscheck, walker
from sapper_engine.simulation.compiling import compiled
from sapper_engine.simulation.crosscheck import Case, Difference, compare
from sapper_engine.simulation.plain import Plain
from sapper_engine.simulation.streams import Script, Stream
from tests.engine.play import rules_of
from tests.games.loading import rules
from tests.simulation.checking import cases_of, check, run, simulator_of


def rules_with(node):
    """A game that starts in state 0."""
    members = {"name": "made", "moves": (0, 1, 2), "max_win": 9, "max_staked": 99, "start": lambda _: 0}
    return Variant(type("Made", (Game,), members | {"node": lambda _, state: node(state)})).rules({}, COIN)


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        ("tower", "first:end"),
        ("tower", "random:3"),
        ("guess", "best"),
        ("guess", "random:end"),
        ("coin", "end"),
        ("gauntlet", "random:1"),
        ("wheel", "2x"),
        ("maze", "random:2"),
        ("craps", "end"),
        ("retry", "best"),
        ("retry", "random:end"),
        ("retry", "first:0"),
    ],
)
def test_each_kind_equals_the_engine_however_it_is_sliced(name, policy):
    simulator = simulator_of(rules(name), policy)
    check(simulator)
    assert run(simulator, 30_000) == run(simulator, 1, 20_000, 9_999)
    assert run(simulator, 300) == run(Plain(simulator.simulation, simulator.policies), 300)


WEIGHTS = st.one_of(st.integers(1, 5), st.integers(1, WORD // 4))
STATES = st.integers(0, 7)
PRIZES = st.fractions(0, 9, max_denominator=7)


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.tuples(WEIGHTS, STATES), max_size=3), min_size=3, max_size=3),
    st.lists(st.tuples(st.lists(STATES, min_size=1, max_size=3), st.none() | PRIZES), min_size=3, max_size=3),
    st.sampled_from(["first:2", "random:3", "random:end", "order=2,1:2x"]),
)
def test_any_tangle_of_nodes_equals_the_engine(chances, choices, policy):
    def node(state):
        if state > 5:
            return Paid(Fraction(state - 6, 3))
        if state % 2:
            following, bank = choices[state // 2]
            return Choice(
                dict(enumerate(following)), bank, {1: Fraction(state, 3)} if len(following) > 1 else None
            )
        # So that chance always ends, and soon.
        way_out = max([1, *(weight for weight, _ in chances[state // 2])])
        return Chance([*chances[state // 2], (way_out, 7 - state)])

    # A low limit of moves keeps the tables small, and many rounds reach it.
    with patch("sapper_engine.rules.table.MAX_MOVES", 6), patch("sapper_engine.rules.round.MAX_MOVES", 6):
        simulator = simulator_of(rules_with(node), policy)
        check(simulator, random=20)
        assert run(simulator, 50) == run(Plain(simulator.simulation, simulator.policies), 50)


@pytest.mark.parametrize(("bank", "payout"), [(2, 2 * COIN), (None, 0)])
def test_the_limit_of_moves_banks_or_forfeits(bank, payout):
    simulator = simulator_of(
        rules_with(lambda n: Choice({0: 1}, bank) if n == 0 else Chance([(1, 0)])), "end"
    )
    assert run(simulator, 50) == ([({(payout, COIN): 50}, 0)], 50 * 1_000)
    check(simulator, random=2)


@pytest.mark.parametrize(("draws", "ends"), [(20_000, True), (20_001, False)])
def test_the_limit_of_draws_is_the_engines(draws, ends):
    simulator = simulator_of(rules_with(lambda n: Paid(1) if n else Chance([(1, 0), (1, 1)])), "end")
    words = Script([*[0] * (draws - 1), WORD - 1])
    if ends:
        assert simulator.run(words, [Script()], 1).tallies[0].payouts == {COIN: 1}
    else:
        with pytest.raises(GameError, match="its chance never ends"):
            simulator.run(words, [Script()], 1)


def test_a_round_that_pays_max_win_counts_as_capped():
    assert run(simulator_of(rules_with(lambda _: Paid(9)), "end"), 7) == ([({(9 * COIN, COIN): 7}, 7)], 0)


@pytest.mark.parametrize("slip", [-1, 1])
def test_a_bound_that_is_off_by_one_is_caught_wherever_picks_must_lead(slip):
    def node(state):
        if state < 3:
            return Choice({0: 9, 1: state + 1}) if state < 2 else Chance([(WORD // 3, 9), (WORD // 2, 8)])
        return Paid(state)

    simulator = simulator_of(rules_with(node), "random:end")
    check(simulator)
    simulator.forks.sums[-2] = int(simulator.forks.sums[-2]) + slip
    with pytest.raises(Difference, match="the engine gives"):
        check(simulator, random=0)


def test_a_missing_rejection_step_is_caught():
    simulator = simulator_of(rules("tower"), "1")
    simulator.forks.rows["floor"] = 0
    with pytest.raises(Difference):
        check(simulator, random=0)


def test_a_large_game_has_a_sample_of_its_edges_and_long_rounds_are_few(monkeypatch):
    simulator = simulator_of(
        rules_with(lambda n: Chance((1, -k) for k in range(1, 301)) if n == 0 else Paid(1)), "1"
    )
    assert len(cases_of(simulator)) == 600
    monkeypatch.setattr(walker, "MOST_EDGES", 40)
    edges, in_all = simulator.edges()
    assert (len(set(edges)), in_all) == (40, 300)
    monkeypatch.setattr(crosscheck, "MOST_WORDS", 25)
    assert compare(simulator, repeat(Case()), Stream("test", "filler")) == 25


def test_a_loop_is_compiled_though_no_cache_can_be_written():
    # Code without a file has nowhere to be cached, as in a read-only install.
    function = eval("lambda n: n + 1")
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(function)
    assert compiled(function)(1) == 2


def test_further_stakes_are_counted_as_the_engine_takes_them():
    simulator = simulator_of(rules_of("blackjack"), "order=2:end")
    check(simulator, most=200)
    ((outcomes, _),), _ = walked = run(simulator, 1_000)
    assert walked == run(Plain(simulator.simulation, simulator.policies), 1_000)
    assert {staked for _, staked in outcomes} == {COIN, 2 * COIN}


def test_a_cached_loop_keeps_no_constant_that_another_file_has_changed(tmp_path, monkeypatch):
    (path := tmp_path / "loop.py").write_text(
        "from sapper_engine.simulation.compiling import compiled\n"
        "from their_constants import TOP\n"
        "@compiled\n"
        "def top():\n"
        "    return TOP\n"
    )
    for top, hits in ((1, 0), (2, 0), (2, 1)):
        monkeypatch.setitem(sys.modules, "their_constants", SimpleNamespace(TOP=top))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, path.stem, raising=False)
        loop = import_module(path.stem).top
        assert (loop(), sum(loop.stats.cache_hits.values())) == (top, hits)
