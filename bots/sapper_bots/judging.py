"""The statistical verdict on a row, by the sharpest test that is valid for it."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple

from sapper_bots.job import Tally
from sapper_engine.game import AnyRules, Estimate
from sapper_engine.verdict import Judgement

_Z_95 = NormalDist().inv_cdf(0.975)
_Z_POWER = NormalDist().inv_cdf(0.9)


class Scored(NamedTuple):
    """A row without an exact return, held against what the maths expected of the moves that were made."""

    rounds: int
    measured: float
    interval: tuple[float, float]
    expected: float
    # What the reveals gave, as a share of what they were expected to give, and where that must lie.
    score: float
    band: tuple[float, float]
    passed: bool


def judge_estimate(
    rules: AnyRules, estimate: Estimate, payouts: Mapping[int, int], alpha: float
) -> Judgement:
    """Only the mean, the deviation and the largest payout are known, so the band is lopsided.

    Below, no round pays less than nothing (Maurer's inequality). Above, Bernstein's inequality has to
    allow for the largest payout coming up.
    """
    rounds, measured = _sample(payouts, rules.stake)
    evidence = math.log(2 / alpha) / rounds
    variance = estimate.deviation**2
    jump = evidence * rules.largest_payout() / rules.stake / 3
    below = estimate.uncertainty + math.sqrt(2 * evidence * (variance + estimate.rtp**2))
    above = estimate.uncertainty + jump + math.sqrt(jump**2 + 2 * evidence * variance)
    error = estimate.deviation / math.sqrt(rounds)
    return Judgement(
        rounds=rounds,
        measured=measured,
        interval=_interval(measured, error),
        band=(max(0.0, estimate.rtp - below), estimate.rtp + above),
        passed=-below <= measured - estimate.rtp <= above,
        detectable=max(below, above) + _Z_POWER * error,
    )


def judge_score(rules: AnyRules, tally: Tally, alpha: float) -> Scored:
    rounds, measured = _sample(tally.payouts, rules.stake)
    score = tally.score
    # With no reveal at all there is nothing to score, and nothing was left to chance.
    surplus, margin = (part / (score.expected or math.inf) for part in (score.surplus, score.margin(alpha)))
    return Scored(
        rounds=rounds,
        measured=measured,
        interval=_interval(measured, math.sqrt(tally.variance) / rounds),
        expected=measured - (score.scored_return - score.expected_return) / rounds,
        score=1 + surplus,
        band=(max(0.0, 1 - margin), 1 + margin),
        passed=not score.alarming(alpha),
    )


def _sample(payouts: Mapping[int, int], stake: int) -> tuple[int, float]:
    """How many rounds there are, and what they returned."""
    rounds = sum(payouts.values())
    return rounds, sum(payout * count for payout, count in payouts.items()) / (rounds * stake)


def _interval(measured: float, error: float) -> tuple[float, float]:
    return max(0.0, measured - _Z_95 * error), measured + _Z_95 * error
