"""What a run has counted. The outcomes of several processes add up."""

from collections import Counter
from dataclasses import dataclass, field

from sapper_bots.referee.foul import Foul
from sapper_engine.errors import SapperError
from sapper_engine.statistics.tally import Tally


@dataclass
class Frames:
    """A frame is all that the server sees at once: a `repeat`, or one round.

    One that is short of its row's size says nothing of full ones, so it is never counted as clean.
    """

    clean: int = 0
    departed: int = 0


@dataclass
class Dropped:
    """The rounds that faults kept out of a row's tally; and the money of those that were not refunded."""

    rounds: int = 0
    staked: int = 0
    paid: int = 0


@dataclass
class RowCounts:
    # What the rules owed, as the referee found by playing each round again.
    tally: Tally = field(default_factory=Tally)
    # What the server says that it paid for the same rounds, and showed in the balance.
    paid: int = 0
    dropped: Dropped = field(default_factory=Dropped)
    frames: Frames = field(default_factory=Frames)
    stepwise: Frames = field(default_factory=Frames)

    def add(self, other: "RowCounts") -> None:
        self.tally.add(other.tally)
        self.paid += other.paid
        for part in ("dropped", "frames", "stepwise"):
            ours = vars(getattr(self, part))
            for name, count in vars(getattr(other, part)).items():
                ours[name] += count


@dataclass
class RunOutcome:
    rows: list[RowCounts]
    # Rounds that the referee checked, whether or not a row counts them.
    verified: int = 0
    # Rounds that were cut off, came back and went on.
    resumed: int = 0
    # Rounds that a fault took: by how they ended, and by the reason that the server gave.
    faults: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    # The first of each ends the run: a broken rule, and anything else that stopped a bot.
    foul: Foul | None = None
    error: SapperError | None = None
    # Each server's key, and what was suspicious but broke no rule.
    keys: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    # How often a bot had to wait for one of the server's limits.
    throttled: int = 0
    interrupted: bool = False
    seconds: float = 0

    @classmethod
    def empty(cls, rows: int) -> "RunOutcome":
        return cls([RowCounts() for _ in range(rows)])

    def add(self, other: "RunOutcome") -> None:
        for ours, theirs in zip(self.rows, other.rows, strict=True):
            ours.add(theirs)
        self.verified += other.verified
        self.resumed += other.resumed
        self.faults += other.faults
        self.reasons += other.reasons
        self.foul = self.foul or other.foul
        self.error = self.error or other.error
        self.keys |= other.keys
        self.notices += [notice for notice in other.notices if notice not in self.notices]
        self.throttled += other.throttled
        self.interrupted |= other.interrupted
        self.seconds = max(self.seconds, other.seconds)
