"""Scores that are exact or measured, and ranks that don't claim more than the measurements show."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

from sapper_engine.maths.bankroll.intervals import of_chance, of_mean
from sapper_engine.maths.bankroll.terms import Floats

# The chance that any two entries which are in truth equal get different ranks.
_FALSE_ALARM = 0.05


class Score(NamedTuple):
    value: float
    # Differences up to this come from rounding.
    grain: float
    # If it was measured: its 95% interval, and how far each run pulled it from `value`.
    interval: list[float] | None = None
    pulls: Floats | None = None
    # What one round or run more could change. Even if all the runs agree, the score is no surer than that.
    unseen: float = 0


def exact_profit(micros: float) -> Score:
    # A payout is rounded down to a micro.
    return Score(micros, 1)


def exact_chance(chance: float) -> Score:
    return Score(chance, 1e-9 * chance)


def measured_profit(profits: Floats, rounds: Floats, stake: int) -> Score:
    """The mean profit of a round, from each run's profit and length."""
    value = float(profits.sum() / rounds.sum())
    pulls = (profits - value * rounds) / rounds.mean()
    unseen = float(stake / rounds.sum())
    return Score(value, 1, of_mean(value + pulls, unseen), pulls, unseen)


def measured_chance(reached: Floats) -> Score:
    value = float(reached.mean())
    return Score(value, 0, of_chance(value, len(reached)), reached - value, 1 / len(reached))


def ranks(scores: Sequence[Score]) -> list[int]:
    """Of scores in falling order. A group is split at its clearest gap while any two in it differ."""
    needed = NormalDist().inv_cdf(1 - _FALSE_ALARM / 2 / max(1, math.comb(len(scores), 2)))
    apart = cache(lambda first, second: _errors_apart(scores[first], scores[second]))
    found, groups = [0] * len(scores), [range(len(scores))]
    while groups:
        group = groups.pop()
        if any(apart(*pair) > needed for pair in combinations(group, 2)):
            gap = max(
                group[1:],
                key=lambda place: (apart(place - 1, place), scores[place - 1].value - scores[place].value),
            )
            groups += [range(group.start, gap), range(gap, group.stop)]
        else:
            found[group.start : group.stop] = [group.start + 1] * len(group)
    return found


def _errors_apart(first: Score, second: Score) -> float:
    """In standard errors of their difference."""
    if (gap := first.value - second.value - max(first.grain, second.grain)) <= 0:
        return 0
    variance = _covariance(first, first) + _covariance(second, second) - 2 * _covariance(first, second)
    error = math.hypot(math.sqrt(max(0, variance)), first.unseen, second.unseen)
    return gap / error if error else math.inf


def _covariance(first: Score, second: Score) -> float:
    """Runs of one number met the same draws, so much of their luck cancels."""
    if first.pulls is None or second.pulls is None:
        return 0
    shared = min(len(first.pulls), len(second.pulls))
    return float(first.pulls[:shared] @ second.pulls[:shared]) / len(first.pulls) / len(second.pulls)
