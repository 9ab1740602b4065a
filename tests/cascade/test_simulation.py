import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sapper_engine.errors import SapperError
from sapper_engine.games.cascade import kernel, shipped
from sapper_engine.games.cascade.figures import compare_engines, enter, figures, margin
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.cascade.spin import spin
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.streams import Stream
from tests.cascade.scripts import DIG, Script, paytable_of

NEVER = ([0] * 5, ())


def simulated(paytable, *slices):
    counts, machine, stream = kernel.counts_of(paytable), kernel.machine(paytable), Stream("test", "one")
    for rounds in slices:
        kernel.run(machine, stream, rounds, counts)
    return counts


def test_both_engines_give_the_same_transcripts():
    compared = compare_engines(DIG, "test", 5_000)
    assert (compared["rounds"], compared["different"], compared["verdict"]) == (5_000, 0, "pass")
    assert compared["features"] > 50


def lists(low, high, size):
    return st.lists(st.integers(low, high), min_size=size, max_size=size)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(
    paying=st.lists(st.tuples(lists(1, 9, 5), lists(1, 300, 3)), min_size=3, max_size=14),
    wild=lists(0, 4, 4),
    bag=lists(0, 9, 5),
    ladder=st.lists(st.integers(1, 9), min_size=1, max_size=6),
)
def test_they_agree_on_any_paytable(paying, wild, bag, ladder):
    symbols = {"bag": (bag, ()), **{f"s{n}": s for n, s in enumerate(paying)}, "wild": ([0, *wild], ())}
    assert compare_engines(paytable_of(symbols, ladder, ladder[::-1]), "test", 25)["verdict"] == "pass"


def test_a_long_run_reads_the_stream_as_the_plain_rules_do():
    # More words than one buffer holds, in slices.
    plain, stream = kernel.counts_of(DIG), Stream("test", "one")
    for _ in range(6_000):
        enter(plain, spin(DIG, stream))
    assert all(map(np.array_equal, plain, simulated(DIG, 1, 4_999, 1_000)))


def test_the_compiled_loop_never_reads_past_its_words():
    with pytest.raises(ValueError, match="ran out"):
        kernel.run(kernel.machine(DIG), Script([]), 1, kernel.counts_of(DIG))


def test_the_figures_of_a_game_that_always_pays_the_same():
    gems = paytable_of({"gem": ([1] * 5, (1, 1, 1)), "wild": NEVER, "bag": NEVER})
    found = figures(simulated(gems, 10))
    # Every stage pays the stake, times 1, 2, 3 and then 4.
    assert found["parts"] == {"first_board": 1, "later_stages": 2 + 3 + 61 * 4, "free_sequences": 0}
    assert (found["measured_rtp"], found["largest_win"], found["deviation"]) == (250, 250, 0)
    assert found["limits"] == {
        "ceiling": {"reached": 0, "upper_bound": pytest.approx(1 - 0.05 ** (1 / 10))},
        "stages": {"reached": 10, "upper_bound": 1},
    }


def test_shares_part_at_the_stake():
    counts = kernel.counts_of(DIG)
    counts.payouts[:, [0, 1, 19, 20, 21]] = 4, 1, 2, 2, 1
    assert figures(counts)["shares"] == {"nothing": 0.4, "under_stake": 0.3, "even": 0.2, "over_stake": 0.1}


def test_the_margin_allows_for_a_prize_that_the_sample_missed():
    # A prize of 5,000 at 1 in 5,000 returns 100%, and 10,000 rounds miss it one time in seven.
    nothing = np.zeros(kernel.TOP + 1, np.int64)
    nothing[0] = 10_000
    assert margin(nothing, 5_000, 0.001) > 1


def test_a_reel_needs_a_symbol():
    with pytest.raises(SapperError, match=r"`weights\[2\]` is 0 for every symbol"):
        paytable_of({"gem": ([1, 1, 0, 1, 1], (1, 1, 1)), "wild": NEVER, "bag": NEVER})


def test_fresh_rounds_agree_with_the_estimate_and_the_exact_first_board():
    rounds = 4_000_000
    found, estimate = figures(simulated(DIG, rounds)), Variant(Cascade).usual.estimate
    assert found["measured_rtp"] == pytest.approx(
        estimate.rtp, abs=4 * estimate.deviation / math.sqrt(rounds)
    )
    assert found["deviation"] == pytest.approx(estimate.deviation, rel=0.02)
    assert 1 - found["shares"]["nothing"] == pytest.approx(estimate.win_chance, abs=0.001)
    assert found["parts"]["first_board"] == pytest.approx(float(DIG.first_board), abs=0.002)
    assert sum(found["parts"].values()) == pytest.approx(found["measured_rtp"])


def test_the_holdout_was_one_run_and_meets_the_aims():
    (run,) = [run for run in shipped.trials() if (run["paytable"], run["sample"]) == ("dig-2", "holdout")]
    assert run["rounds"] == 100_000_000
    assert run["measured_rtp"] == pytest.approx(0.97, abs=0.002)
    assert list(run["parts"].values()) == pytest.approx([0.3962, 0.3698, 0.2050], abs=0.03)
    assert list(run["shares"].values()) == pytest.approx([0.5610, 0.2496, 0.0055, 0.1839], abs=0.03)
