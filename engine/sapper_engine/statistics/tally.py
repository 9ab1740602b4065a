"""What one row's rounds paid, whether bots played them or a simulator did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from sapper_engine.statistics.score import Score


@dataclass
class Tally:
    """Its size is bounded by the number of different payouts."""

    payouts: Counter[int] = field(default_factory=Counter)
    # Kept where the payouts have no exact distribution to be held against.
    score: Score = field(default_factory=Score)

    @property
    def rounds(self) -> int:
        return self.payouts.total()

    @property
    def paid(self) -> int:
        return sum(payout * count for payout, count in self.payouts.items())

    def add(self, other: Self) -> None:
        self.payouts.update(other.payouts)
        self.score.add(other.score)
