"""What one row's rounds took and paid, whether bots played them or a simulator did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from sapper_engine.statistics.score import Score


@dataclass
class Tally:
    """Its size is bounded by the number of different outcomes. Amounts are micros."""

    # How many rounds had each payout; and each payout together with all that was staked for it.
    payouts: Counter[int] = field(default_factory=Counter)
    outcomes: Counter[tuple[int, int]] = field(default_factory=Counter)
    # Kept where the payouts have no exact distribution to be held against.
    score: Score = field(default_factory=Score)
    # Kept by simulators: the rounds that the prize cap ended.
    capped: int = 0

    def count(self, payout: int, staked: int, rounds: int = 1) -> None:
        if rounds:
            self.payouts[payout] += rounds
            self.outcomes[payout, staked] += rounds

    @property
    def rounds(self) -> int:
        return self.payouts.total()

    @property
    def paid(self) -> int:
        return sum(payout * count for payout, count in self.payouts.items())

    @property
    def staked(self) -> int:
        return sum(staked * count for (_, staked), count in self.outcomes.items())

    def add(self, other: Self) -> None:
        self.payouts.update(other.payouts)
        self.outcomes.update(other.outcomes)
        self.score.add(other.score)
        self.capped += other.capped
