"""What faults took from a run. The server had seen each such round's seeds, so it may have picked them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sapper_engine.rules.round import REFUNDED, Round

# Connections that are lost within this long of each other have one cause.
_INCIDENT_SECONDS = 0.25


@dataclass
class Dropped:
    """The rounds that faults kept out of one row's tally."""

    rounds: int = 0
    # Those that were not part of an outage.
    singled_out: int = 0
    # Those whose stake was not given back, and what they paid.
    settled: int = 0
    paid: int = 0

    def note(self, played: Round | None) -> None:
        """None is a round that never began."""
        self.rounds += 1
        self.singled_out += 1
        if played is not None and played.status not in REFUNDED:
            self.settled += 1
            self.paid += played.payout

    def add(self, other: "Dropped") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)

    def share(self, counted: int, largest_win: float) -> float:
        """Of the row's stakes. A round that was singled out is taken to have been the largest win."""
        stakes = self.rounds + self.singled_out * max(0, largest_win - 1)
        return min(1, stakes / (counted + self.rounds)) if self.rounds else 0


class Incident:
    """Connections that were lost together. It is an outage once it has hit a quarter of the bots."""

    def __init__(self, bots: int) -> None:
        self._began = time.monotonic()
        self._quorum = max(2, bots / 4)
        self._hit: set[object] = set()
        self._unexcused: list[Dropped] = []

    @property
    def is_over(self) -> bool:
        return time.monotonic() - self._began > _INCIDENT_SECONDS

    def hit(self, bot: object) -> None:
        self._hit.add(bot)
        self.took(())

    def took(self, rounds: Sequence[Dropped]) -> None:
        """It has taken one round from each of these."""
        self._unexcused += rounds
        while self._unexcused and len(self._hit) >= self._quorum:
            self._unexcused.pop().singled_out -= 1
