"""Could an honest game have given this return? Each kind of row gets the sharpest test that is valid."""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from sapper_engine.maths.distribution import Distribution
from sapper_engine.rules.contract import Estimate
from sapper_engine.rules.rules import Rules
from sapper_engine.statistics.estimate import Z_95, around, summarise
from sapper_engine.statistics.tally import Tally

# An honest server fails at most this share of runs, over all of a run's tests together.
FALSE_ALARMS = 0.001
_Z_POWER = float(special.ndtri(0.9))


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
    # Only where some moves were too large to work out, and were sampled.
    expected_interval: tuple[float, float] | None
    # What the moves gave, as a share of what they were expected to give, and where that must lie.
    score: float
    band: tuple[float, float]
    passed: bool


def judge(exact: Distribution, tally: Tally, alpha: float) -> Judgement:
    """An honest row fails with chance `alpha` at most."""
    rounds, paid, staked = tally.rounds, tally.paid, tally.staked
    low, high = accepted_totals(exact, rounds, staked, alpha)
    rtp = float(exact.rtp)
    reach = max(high / staked - rtp, rtp - low / staked)
    return Judgement(
        rounds=rounds,
        measured=paid / staked,
        interval=interval(exact, tally),
        band=(low / staked, high / staked),
        passed=low <= paid <= high,
        detectable=reach + _Z_POWER * exact.rtp_deviation / math.sqrt(rounds),
    )


def judge_estimate(rules: Rules, estimate: Estimate, tally: Tally, alpha: float) -> Judgement:
    """Only the mean, the deviation and the largest payout are known, so the band is lopsided.

    Below, no round pays less than nothing (Maurer's inequality). Above, Bernstein's inequality has to
    allow for the largest payout coming up.
    """
    rounds, measured = tally.rounds, tally.paid / tally.staked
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
    measured, stakes, score = tally.paid / tally.staked, tally.staked / rules.stake, tally.score
    # With no move at all there is nothing to score, and nothing was left to chance.
    surplus, margin = (part / (score.expected or math.inf) for part in (score.surplus, score.margin(alpha)))
    expected = measured - (score.scored_return - score.expected_return) / stakes
    return Scored(
        rounds=tally.rounds,
        measured=measured,
        # The moves' variance is that of the payouts alone, which rise and fall with any further stakes.
        interval=summarise(rules, tally.outcomes).interval
        if score.further
        else normal_interval(measured, math.sqrt(score.variance) / stakes),
        expected=expected,
        expected_interval=normal_interval(expected, math.sqrt(score.doubt) / stakes) if score.doubt else None,
        score=1 + surplus,
        band=(max(0.0, 1 - margin), 1 + margin),
        passed=not score.alarming(alpha),
    )


def accepted_totals(exact: Distribution, rounds: int, staked: int, alpha: float) -> tuple[int, int]:
    """The least and the most that honest rounds pay for what they took, but for `alpha / 2` on each side."""
    prizes = [payout for payout in exact.chances if payout]
    if len(prizes) <= 1 and not exact.has_costs:
        # The binomial law's two tails. `scipy.stats` has them too, but is slow to import.
        chance, counts = float(exact.win_chance), range(rounds)
        low = bisect_left(
            counts, alpha / 2, key=lambda wins: special.betaincc(wins + 1, rounds - wins, chance)
        )
        high = bisect_left(
            counts, -alpha / 2, key=lambda wins: -special.betainc(wins + 1, rounds - wins, chance)
        )
        return low * sum(prizes), high * sum(prizes)
    # Further stakes are left to chance too, so what is bounded is a payout less its share of those.
    rtp = float(exact.rtp)
    amounts = [payout - rtp * (taken - exact.stake) for payout, taken in exact.outcomes]
    least, most = (
        _chernoff(exact, amounts, rounds, alpha / 2, side) + rtp * (staked - rounds * exact.stake)
        for side in (-1, 1)
    )
    return max(0, math.floor(least)), math.ceil(most)


def interval(exact: Distribution, tally: Tally, level: float = 0.95) -> tuple[float, float]:
    """A confidence interval for the true return: Clopper–Pearson for one prize, else normal."""
    prizes = {payout for payout in (*exact.chances, *tally.payouts) if payout}
    if len(prizes) == 1 and exact.win_chance < 1 and not exact.has_costs:
        prize = prizes.pop()
        wins, losses = tally.payouts[prize], tally.rounds - tally.payouts[prize]
        # Saved reports hold the digits of this very search, which `betaincinv` doesn't match.
        tail = (1 - level) / 2
        low = wins and optimize.brentq(lambda p: special.betainc(wins, losses + 1, p) - tail, 0, 1)
        high = optimize.brentq(lambda p: special.betaincc(wins + 1, losses, p) - tail, 0, 1) if losses else 1
        return float(low) * prize / exact.stake, float(high) * prize / exact.stake
    # The exact deviation, since a sample that has missed the rare prizes understates its own.
    return normal_interval(tally.paid / tally.staked, exact.rtp_deviation / math.sqrt(tally.rounds), level)


def normal_interval(mean: float, error: float, level: float = 0.95) -> tuple[float, float]:
    """Around a measured return with this standard error."""
    return around(mean, float(special.ndtri((1 + level) / 2)) * error)


def rounds_needed(deviation: float, margin: float = 0.01) -> int:
    """How many rounds narrow the 95% interval to ± `margin`."""
    return math.ceil((Z_95 * deviation / margin) ** 2)


def _chernoff(exact: Distribution, amounts: list[float], rounds: int, alpha: float, side: int) -> float:
    """A total of the outcomes' amounts that is passed, on the given side, with chance `alpha` at most."""
    scale = max(map(abs, amounts)) or 1
    values = np.array([side * amount / scale for amount in amounts])
    log_chances = np.array([math.log(p.numerator) - math.log(p.denominator) for p in exact.outcomes.values()])

    def bound(log_tilt: float) -> float:
        # Valid at every tilt, so an imperfect search only widens the band.
        tilt = math.exp(log_tilt)
        return float(special.logsumexp(log_chances + tilt * values) - math.log(alpha) / rounds) / tilt

    best = optimize.minimize_scalar(bound, bounds=(-14, 25), method="bounded").fun
    return side * min(float(best), float(values.max())) * scale * rounds
