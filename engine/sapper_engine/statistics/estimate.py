"""What a sample of rounds says of a policy that can't be solved. Every figure has its 95% interval."""

import math
from collections.abc import Callable
from typing import NamedTuple

from sapper_engine.maths.sampling import Outcomes, returned, standard_error
from sapper_engine.rules.contract import Estimate
from sapper_engine.rules.rules import Rules

Z_95 = 1.959963984540054
# A sample is further out than this about one time in 16,000, unless it has missed a rare prize.
STANDARD_ERRORS = 4
# With fewer rounds paid than this, a sample says little of its own error.
_FEW_WINS = 30

Interval = tuple[float, float]


class Sampled(NamedTuple):
    """Figures are in stakes, as those of an exact `Distribution` are."""

    rounds: int
    rtp: float
    interval: Interval
    win_chance: float
    win_chance_interval: Interval
    deviation: float
    deviation_interval: Interval | None = None
    # The sample may well have missed a larger one.
    largest_seen: float | None = None

    @property
    def margin(self) -> float:
        """How far the RTP's interval reaches from it."""
        return max(self.interval[1] - self.rtp, self.rtp - self.interval[0])

    def as_estimate(self) -> Estimate:
        return Estimate(
            self.rtp, self.margin / Z_95 * STANDARD_ERRORS, self.deviation, self.win_chance, self.rounds
        )


def summarise(rules: Rules, outcomes: Outcomes) -> Sampled:
    rounds, stake, rtp = sum(outcomes.values()), rules.stake, returned(outcomes)

    def mean(of: Callable[[float, float], float]) -> float:
        return (
            sum(count * of(paid / stake, staked / stake) for (paid, staked), count in outcomes.items())
            / rounds
        )

    margin = Z_95 * standard_error(outcomes)
    wins = sum(count for (paid, _), count in outcomes.items() if paid)
    # What never came can still have a chance of 3 in so many rounds.
    unseen = 3 * float(rules.max_win) / rounds if wins < _FEW_WINS else 0
    profit = mean(lambda paid, staked: paid - staked)
    variance, fourth = (mean(lambda paid, staked: (paid - staked - profit) ** n) for n in (2, 4))  # noqa: B023
    low, high = around(variance, Z_95 * math.sqrt(max(0, fourth - variance**2) / rounds))
    return Sampled(
        rounds=rounds,
        rtp=rtp,
        interval=(max(0.0, rtp - margin), rtp + margin + unseen),
        win_chance=wins / rounds,
        win_chance_interval=share_interval(wins / rounds, rounds),
        deviation=math.sqrt(variance),
        deviation_interval=(math.sqrt(low), math.sqrt(high)),
        largest_seen=max(paid for paid, _ in outcomes) / stake,
    )


def from_estimate(estimate: Estimate) -> Sampled:
    """For a game that brings the result of a long simulation with it."""
    rtp, uncertainty, deviation, win_chance, rounds = estimate
    interval = around(rtp, uncertainty / STANDARD_ERRORS * Z_95)
    return Sampled(rounds, rtp, interval, win_chance, share_interval(win_chance, rounds), deviation)


def around(mean: float, margin: float) -> Interval:
    return max(0.0, mean - margin), mean + margin


def share_interval(share: float, rounds: int) -> Interval:
    """Wilson's, which holds for a share near 0 or 1 too."""
    prior = Z_95**2 / rounds
    margin = math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return max(0.0, (share + prior / 2 - margin) / (1 + prior)), min(
        1.0, (share + prior / 2 + margin) / (1 + prior)
    )
