"""What one row's rounds paid, whether bots played them or a simulator did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from sapper_engine.chance import words
from sapper_engine.game import Fields
from sapper_engine.round import Round
from sapper_engine.score import Score
from sapper_engine.view import moments


@dataclass
class Tally:
    """Its size is bounded by the number of different payouts."""

    payouts: Counter[int] = field(default_factory=Counter)
    # Kept where the payouts have no exact distribution to be held against.
    score: Score = field(default_factory=Score)
    # Of all scored reveals together, in stakes². The sample's own would miss the prizes that didn't come.
    variance: float = 0

    @property
    def rounds(self) -> int:
        return self.payouts.total()

    @property
    def paid(self) -> int:
        return sum(payout * count for payout, count in self.payouts.items())

    def add(self, other: Self) -> None:
        self.payouts.update(other.payouts)
        self.score.add(other.score)
        self.variance += other.variance

    def reveal(self, played: Round, move: int) -> None:
        """Make a reveal, and score it."""
        before = played.state
        played.reveal(move)
        self.score.reveal(played.rules, before, move, played.worth())
        self.variance += moments(played.rules, before, move)[1]

    def score_reveals(self, played: Round, proof: Fields) -> None:
        """Score a round that was played elsewhere."""
        again = Round(played.rules, words(proof["server_seed"], proof["client_seed"]))
        for move in played.moves:
            self.reveal(again, move)
