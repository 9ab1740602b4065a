"""What a way of playing takes and pays, exactly."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property


@dataclass(frozen=True)
class Distribution:
    """`outcomes` has the chance of each payout together with all that was staked for it, both in micros."""

    stake: int
    outcomes: Mapping[tuple[int, int], Fraction]

    @cached_property
    def chances(self) -> Mapping[int, Fraction]:
        """The chance of each payout, ascending. Payouts that can't happen are left out."""
        chances: defaultdict[int, Fraction] = defaultdict(Fraction)
        for (payout, _), chance in sorted(self.outcomes.items()):
            chances[payout] += chance
        return dict(chances)

    @cached_property
    def has_costs(self) -> bool:
        return any(staked != self.stake for _, staked in self.outcomes)

    @cached_property
    def mean_payout(self) -> Fraction:
        """In stakes."""
        return self._mean(lambda payout, _: payout) / self.stake

    @cached_property
    def mean_staked(self) -> Fraction:
        """All that a round takes on average, in stakes."""
        return self._mean(lambda _, staked: staked) / self.stake

    @property
    def rtp(self) -> Fraction:
        return self.mean_payout / self.mean_staked

    @property
    def house_edge(self) -> Fraction:
        """The mean loss of a round, in stakes."""
        return self.mean_staked - self.mean_payout

    @cached_property
    def deviation(self) -> float:
        """The standard deviation of one round's profit, in stakes."""
        square = self._mean(lambda payout, staked: (payout - staked) ** 2) / self.stake**2
        return math.sqrt(square - self.house_edge**2)

    @cached_property
    def rtp_deviation(self) -> float:
        """Divided by the root of a number of rounds, this is the standard error of their RTP."""
        if not self.has_costs:
            return self.deviation
        square = self._mean(lambda payout, staked: (payout - self.rtp * staked) ** 2)
        return math.sqrt(square / (self.stake * self.mean_staked) ** 2)

    @property
    def win_chance(self) -> Fraction:
        """The chance that a round pays anything."""
        return 1 - self.chances.get(0, Fraction(0))

    @property
    def mean_win(self) -> Fraction:
        """The mean multiplier of a paid round."""
        return self.mean_payout / self.win_chance if self.win_chance else Fraction(0)

    @property
    def largest_win(self) -> Fraction:
        return Fraction(max(self.chances), self.stake)

    def _mean(self, amount: Callable[[int, int], int | Fraction]) -> Fraction:
        return sum((chance * amount(*outcome) for outcome, chance in self.outcomes.items()), Fraction(0))
