"""The floor against reference figures, a brute force, and simulated servers that cheat."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

from sapper.loading.rows import choose_rows
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.maths.distribution import Distribution
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.floor import Floor, departing_share

ROWS = [row.exact() for row in choose_rows(Variant(Pattern), {}, "1", ())]
RUNS = 20_000
# One in twenty, and four standard errors of so many runs.
OFTEN = 0.05 + 4 * math.sqrt(0.05 * 0.95 / RUNS)


def clean_floor(exact, size, rounds):
    return Floor(exact, size).at(departing_share(rounds // size, 0, expects_faults=False))


@pytest.mark.parametrize(("row", "rounds", "points"), [(6, 256_000, 1.964), (0, 12_800, 1.629)])
def test_the_reference_figures(row, rounds, points):
    assert 100 * (ROWS[row].rtp - clean_floor(ROWS[row], 64, rounds)) == pytest.approx(points, abs=5e-4)


def test_single_rounds_give_the_largest_win_times_ln_20_over_the_rounds():
    gap = ROWS[6].rtp - clean_floor(ROWS[6], 1, 200_000)
    assert gap == pytest.approx(802.56 * math.log(20) / 200_000, rel=1e-4)


@pytest.mark.parametrize("size", [1, 8, 64])
@pytest.mark.parametrize("exact", ROWS)
def test_the_rounds_needed_are_enough_and_no_more(exact, size):
    rounds = Floor(exact, size).rounds_needed(0.02)
    assert clean_floor(exact, size, rounds - size) < exact.rtp - 0.02 <= clean_floor(exact, size, rounds)


@pytest.mark.parametrize("seed", range(8))
def test_the_floor_is_a_brute_forces_or_a_hair_under(seed):
    dice = random.Random(seed)
    weights = {payout: dice.randint(1, 9) for payout in [0, *sorted(dice.sample(range(1, 10**7), 3))]}
    exact = Distribution(10**6, {(k, 10**6): Fraction(w, sum(weights.values())) for k, w in weights.items()})
    size, share = dice.randint(1, 5), dice.random() / 2
    left, kept = share, 0
    for frame in sorted(itertools.product(weights, repeat=size), key=sum, reverse=True):
        left -= (taken := min(left, math.prod(map(exact.chances.get, frame))))
        kept += taken * sum(frame) / size / 10**6
    assert 0 <= exact.rtp - kept - Floor(exact, size).at(share) < 0.003


@pytest.mark.parametrize("by", ["round", "frame"])
@pytest.mark.parametrize(("row", "size", "frames"), [(0, 64, 200), (2, 8, 500), (6, 64, 300), (6, 1, 9_000)])
def test_a_server_just_under_the_floor_seldom_passes(row, size, frames, by):
    exact, luck = ROWS[row], np.random.default_rng(row)
    chance, prize = float(exact.win_chance), float(exact.largest_win)
    shortfall = 1.001 * (float(exact.rtp) - clean_floor(exact, size, size * frames))
    wins = np.arange(size + 1)
    chances = np.array([math.comb(size, k) * chance**k * (1 - chance) ** (size - k) for k in wins])
    # How often it cheats in a frame with so many wins.
    if by == "round":
        cheats = 1 - (1 - shortfall / exact.rtp) ** wins
    else:
        held = chances * wins * prize / size
        richer = held[::-1].cumsum()[::-1] - held
        cheats = ((shortfall - richer) / np.maximum(held, 1e-300)).clip(0, 1)
    caught = luck.binomial(luck.multinomial(frames, chances, size=RUNS), cheats).any(axis=1)
    assert 1 - caught.mean() < OFTEN
    if by == "frame":
        # This is the worst server, so no higher floor would do.
        assert 1 - caught.mean() > 0.04


@pytest.mark.parametrize("share", [0.01, 0.3])
def test_the_bound_with_faults_holds_whenever_the_run_stops(share):
    # The bound is lowest just before each departure.
    clean = (np.random.default_rng(1).geometric(share, size=(1_000, 30)) - 1).cumsum(axis=1)
    fooled = [
        any(departing_share(n, k, expects_faults=True) < share for k, n in enumerate(run)) for run in clean
    ]
    assert 0 < np.mean(fooled) < 0.05 + 4 * math.sqrt(0.05 * 0.95 / 1_000)


def test_a_run_that_expects_no_fault_proves_nothing_after_one():
    assert Floor(ROWS[0], 8).at(departing_share(10**6, 1, expects_faults=False)) == 0
