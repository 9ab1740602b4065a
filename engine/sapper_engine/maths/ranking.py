"""Scores that are exact or measured, and ranks that don't claim more than the measurements show."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from sapper_engine.maths.bankroll.intervals import of_chance, of_mean
from sapper_engine.maths.bankroll.terms import Floats

# The chance that any two entries which are in truth equal get different ranks.
_FALSE_ALARM = 0.05


class Score(NamedTuple):
    value: float
    # Differences up to this come from rounding, or from one run more or less.
    grain: float
    # If it was measured: its 95% interval, and how far each run pulled it from `value`.
    interval: list[float] | None = None
    pulls: Floats | None = None


def exact_profit(micros: float) -> Score:
    # A payout is rounded down to a micro.
    return Score(micros, 1)


def exact_chance(chance: float) -> Score:
    return Score(chance, 1e-9 * chance)


def measured_profit(profits: Floats, rounds: Floats, stake: int) -> Score:
    """The mean profit of a round, from each run's profit and length."""
    value = float(profits.sum() / rounds.sum())
    pulls = (profits - value * rounds) / rounds.mean()
    # Even if all the runs agree, a round that none of them met could differ by a stake.
    return Score(value, 1, of_mean(value + pulls, stake / rounds.sum()), pulls)


def measured_chance(reached: Floats) -> Score:
    value = float(reached.mean())
    return Score(value, 1 / len(reached), of_chance(value, len(reached)), reached - value)


def ranks(scores: Sequence[Score]) -> list[int]:
    """Of scores in falling order. Each shares the rank above it, unless it differs from one that has that."""
    pairs = max(1, math.comb(len(scores), 2))
    errors = NormalDist().inv_cdf(1 - _FALSE_ALARM / 2 / pairs)
    found: list[int] = []
    for place, score in enumerate(scores):
        tied = scores[found[-1] - 1 : place] if found else ()
        is_tied = tied and not any(_differ(other, score, errors) for other in tied)
        found.append(found[-1] if is_tied else place + 1)
    return found


def _differ(first: Score, second: Score, errors: float) -> bool:
    variance = _covariance(first, first) + _covariance(second, second) - 2 * _covariance(first, second)
    grain = max(each.grain * (1 if each.pulls is None else errors) for each in (first, second))
    return abs(first.value - second.value) > errors * math.sqrt(max(0, variance)) + grain


def _covariance(first: Score, second: Score) -> float:
    """Runs of one number met the same draws, so much of their luck cancels."""
    if first.pulls is None or second.pulls is None:
        return 0
    shared = min(len(first.pulls), len(second.pulls))
    return float(first.pulls[:shared] @ second.pulls[:shared]) / len(first.pulls) / len(second.pulls)
