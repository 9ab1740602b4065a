"""Is a measured return one that the exact distribution could have given?"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats

from sapper_engine.exact import Distribution

# An honest server fails at most this share of runs, over all of a run's tests together.
FALSE_ALARMS = 0.001
_POWER = 0.9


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
        detectable=reach + float(special.ndtri(_POWER)) * exact.deviation / math.sqrt(rounds),
    )


def accepted_totals(exact: Distribution, rounds: int, alpha: float) -> tuple[int, int]:
    """The least and the most that honest rounds pay in all, but for `alpha / 2` on each side."""
    prizes = [payout for payout in exact.chances if payout]
    if len(prizes) <= 1:
        wins = stats.binom(rounds, float(exact.win_chance))
        low, high = int(wins.ppf(alpha / 2)), int(wins.isf(alpha / 2))
        return low * sum(prizes), high * sum(prizes)
    return math.floor(_chernoff(exact, rounds, alpha / 2, -1)), math.ceil(
        _chernoff(exact, rounds, alpha / 2, 1)
    )


def interval(exact: Distribution, payouts: Mapping[int, int], level: float = 0.95) -> tuple[float, float]:
    """A confidence interval for the true return: Clopper–Pearson for one prize, else normal."""
    rounds = sum(payouts.values())
    prizes = {payout for payout in (*exact.chances, *payouts) if payout}
    if len(prizes) == 1 and exact.win_chance < 1:
        prize = prizes.pop()
        low, high = stats.binomtest(payouts.get(prize, 0), rounds).proportion_ci(level)
        return float(low) * prize / exact.stake, float(high) * prize / exact.stake
    measured = sum(payout * count for payout, count in payouts.items()) / (rounds * exact.stake)
    # The exact deviation, since a sample that has missed the rare prizes understates its own.
    margin = float(special.ndtri((1 + level) / 2)) * exact.deviation / math.sqrt(rounds)
    return max(0.0, measured - margin), measured + margin


def rounds_needed(deviation: float, margin: float = 0.01) -> int:
    """How many rounds narrow the 95% interval to ± `margin`."""
    return math.ceil((float(special.ndtri(0.975)) * deviation / margin) ** 2)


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
