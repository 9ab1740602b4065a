"""Could an honest game have given this return? Each kind of row gets the sharpest test that is valid."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats

from sapper_engine.maths.exact import Distribution
from sapper_engine.rules.rules import Estimate, Rules
from sapper_engine.statistics.tally import Tally

# An honest server fails at most this share of runs, over all of a run's tests together.
FALSE_ALARMS = 0.001
_Z_95, _Z_POWER = float(special.ndtri(0.975)), float(special.ndtri(0.9))


class Judgement(NamedTuple):
    """All figures are returns, as shares of the stakes."""

    rounds: int
    measured: float
    # The ordinary 95% interval, which an honest row misses one time in twenty.
    interval: tuple[float, float]
    # Where the measured return must lie to pass.
    band: tuple[float, float]
    passed: bool
    # About how far off the true return must be to fail nine such runs in ten.
    detectable: float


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


def judge(exact: Distribution, payouts: Mapping[int, int], alpha: float) -> Judgement:
    """Test how often each payout came. An honest row fails with chance `alpha` at most."""
    rounds = sum(payouts.values())
    paid = sum(payout * count for payout, count in payouts.items())
    staked = rounds * exact.stake
    low, high = accepted_totals(exact, rounds, alpha)
    rtp = float(exact.rtp)
    reach = max(high / staked - rtp, rtp - low / staked)
    return Judgement(
        rounds=rounds,
        measured=paid / staked,
        interval=interval(exact, payouts),
        band=(low / staked, high / staked),
        passed=low <= paid <= high,
        detectable=reach + _Z_POWER * exact.deviation / math.sqrt(rounds),
    )


def judge_estimate(rules: Rules, estimate: Estimate, payouts: Mapping[int, int], alpha: float) -> Judgement:
    """Only the mean, the deviation and the largest payout are known, so the band is lopsided.

    Below, no round pays less than nothing (Maurer's inequality). Above, Bernstein's inequality has to
    allow for the largest payout coming up.
    """
    rounds, measured = _sample(payouts, rules.stake)
    evidence = math.log(2 / alpha) / rounds
    variance = estimate.deviation**2
    jump = evidence * rules.largest_payout / rules.stake / 3
    below = estimate.uncertainty + math.sqrt(2 * evidence * (variance + estimate.rtp**2))
    above = estimate.uncertainty + jump + math.sqrt(jump**2 + 2 * evidence * variance)
    error = estimate.deviation / math.sqrt(rounds)
    return Judgement(
        rounds=rounds,
        measured=measured,
        interval=normal_interval(measured, error),
        band=(max(0.0, estimate.rtp - below), estimate.rtp + above),
        passed=-below <= measured - estimate.rtp <= above,
        detectable=max(below, above) + _Z_POWER * error,
    )


def judge_score(rules: Rules, tally: Tally, alpha: float) -> Scored:
    rounds, measured = _sample(tally.payouts, rules.stake)
    score = tally.score
    # With no reveal at all there is nothing to score, and nothing was left to chance.
    surplus, margin = (part / (score.expected or math.inf) for part in (score.surplus, score.margin(alpha)))
    return Scored(
        rounds=rounds,
        measured=measured,
        interval=normal_interval(measured, math.sqrt(score.variance) / rounds),
        expected=measured - (score.scored_return - score.expected_return) / rounds,
        score=1 + surplus,
        band=(max(0.0, 1 - margin), 1 + margin),
        passed=not score.alarming(alpha),
    )


def accepted_totals(exact: Distribution, rounds: int, alpha: float) -> tuple[int, int]:
    """The least and the most that honest rounds pay in all, but for `alpha / 2` on each side."""
    prizes = [payout for payout in exact.chances if payout]
    if len(prizes) <= 1:
        wins = stats.binom(rounds, float(exact.win_chance))
        low, high = int(wins.ppf(alpha / 2)), int(wins.isf(alpha / 2))
        return low * sum(prizes), high * sum(prizes)
    least, most = (_chernoff(exact, rounds, alpha / 2, side) for side in (-1, 1))
    return math.floor(least), math.ceil(most)


def interval(exact: Distribution, payouts: Mapping[int, int], level: float = 0.95) -> tuple[float, float]:
    """A confidence interval for the true return: Clopper–Pearson for one prize, else normal."""
    rounds, measured = _sample(payouts, exact.stake)
    prizes = {payout for payout in (*exact.chances, *payouts) if payout}
    if len(prizes) == 1 and exact.win_chance < 1:
        prize = prizes.pop()
        low, high = stats.binomtest(payouts.get(prize, 0), rounds).proportion_ci(level)
        return float(low) * prize / exact.stake, float(high) * prize / exact.stake
    # The exact deviation, since a sample that has missed the rare prizes understates its own.
    return normal_interval(measured, exact.deviation / math.sqrt(rounds), level)


def normal_interval(mean: float, error: float, level: float = 0.95) -> tuple[float, float]:
    """Around a measured return with this standard error."""
    margin = float(special.ndtri((1 + level) / 2)) * error
    return max(0.0, mean - margin), mean + margin


def rounds_needed(deviation: float, margin: float = 0.01) -> int:
    """How many rounds narrow the 95% interval to ± `margin`."""
    return math.ceil((_Z_95 * deviation / margin) ** 2)


def _sample(payouts: Mapping[int, int], stake: int) -> tuple[int, float]:
    """How many rounds there are, and what they returned."""
    rounds = sum(payouts.values())
    return rounds, sum(payout * count for payout, count in payouts.items()) / (rounds * stake)


def _chernoff(exact: Distribution, rounds: int, alpha: float, side: int) -> float:
    """A total that is passed, on the given side, with chance `alpha` at most."""
    scale = max(exact.chances)
    values = np.array([side * payout / scale for payout in exact.chances])
    log_chances = np.array([math.log(p.numerator) - math.log(p.denominator) for p in exact.chances.values()])

    def bound(log_tilt: float) -> float:
        # Valid at every tilt, so an imperfect search only widens the band.
        tilt = math.exp(log_tilt)
        return float(special.logsumexp(log_chances + tilt * values) - math.log(alpha) / rounds) / tilt

    best = optimize.minimize_scalar(bound, bounds=(-14, 25), method="bounded").fun
    return side * min(float(best), float(values.max())) * scale * rounds
