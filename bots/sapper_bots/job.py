"""What the bots are asked to do, and what came of it."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sapper_bots.faults import DEFAULT_LIMIT, Dropped, Incident
from sapper_bots.referee import Foul
from sapper_engine.errors import SapperError
from sapper_engine.maths.policy import Policy
from sapper_engine.maths.tally import Tally
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules

LUCK = luck(random.Random())
# Called with a wallet's id and an ended round, as the server told it.
OnReceipt = Callable[[str, Fields], None]


@dataclass(frozen=True)
class Job:
    # Servers that share one store. The bots spread over them, and move on when one fails.
    urls: Sequence[str]
    rows: Sequence[tuple[Rules, Policy]]
    # For each row.
    rounds: int
    connections: int = 64
    # No round begins after this long.
    seconds: float | None = None
    allow_faults: bool = False
    # A row fails if faults took more than this share of its stakes, or if its exact return is below this.
    max_faults: float = DEFAULT_LIMIT
    min_rtp: float = 0
    # How long a reply may take, and how long a bot tries to get its wallet back after a fault.
    timeout: float = 30
    patience: float = 90
    # Play at tables of this many bots, or at the one table that is named.
    seats: int | None = None
    table: str | None = None
    # Seconds before each reveal at a table, so that people can follow the play.
    pause: float = 0

    @property
    def at_tables(self) -> bool:
        return self.seats is not None or self.table is not None


@dataclass
class Outcome:
    tallies: list[Tally]
    dropped: list[Dropped]
    # Rounds that the referee checked, whether or not a tally counts them.
    verified: int = 0
    # Rounds that a fault touched, by how they ended.
    faults: Counter[str] = field(default_factory=Counter)
    # Rounds at tables whose client seed was not shown before the first pick.
    unproved: int = 0
    # The first of each ends the run: a broken rule, and anything else that stopped a bot.
    foul: Foul | None = None
    error: SapperError | None = None
    interrupted: bool = False
    seconds: float = 0

    @classmethod
    def empty(cls, rows: int) -> "Outcome":
        return cls([Tally() for _ in range(rows)], [Dropped() for _ in range(rows)])

    def add(self, other: "Outcome") -> None:
        for ours, theirs in zip(self.tallies, other.tallies, strict=True):
            ours.add(theirs)
        for dropped, more in zip(self.dropped, other.dropped, strict=True):
            dropped.add(more)
        self.verified += other.verified
        self.unproved += other.unproved
        self.faults += other.faults
        self.foul = self.foul or other.foul
        self.error = self.error or other.error
        self.interrupted |= other.interrupted
        self.seconds = max(self.seconds, other.seconds)


class Scoreboard:
    """What a run's bots share: the rounds still to play, and the results."""

    def __init__(self, job: Job, on_receipt: OnReceipt | None = None) -> None:
        self.job = job
        self.outcome = Outcome.empty(len(job.rows))
        self.stopping = False
        self._on_receipt = on_receipt
        self._left = [job.rounds] * len(job.rows)
        self._turn = 0
        # How many are playing.
        self.bots = 0
        self._incident: Incident | None = None

    def take(self) -> int | None:
        """The row of the next round. Rows take turns, so a run that is cut short has measured them all."""
        for _ in self._left:
            self._turn = row = (self._turn + 1) % len(self._left)
            if self.take_from(row):
                return row
        return None

    def has_left(self, row: int) -> bool:
        return self._left[row] > 0 and not self.stopping

    def take_from(self, row: int) -> bool:
        if taken := self.has_left(row):
            self._left[row] -= 1
        return taken

    def cut_off(self, bot: object) -> Incident:
        """Note that a bot has just lost its connection."""
        if self._incident is None or self._incident.is_over:
            self._incident = Incident(self.bots)
        self._incident.hit(bot)
        return self._incident

    def drop(self, row: int, played: Round | None, incident: Incident | None = None) -> None:
        """A fault has taken a round, so another is played. None is one that never began."""
        self._left[row] += 1
        self.outcome.dropped[row].note(played)
        if incident:
            incident.took([self.outcome.dropped[row]])

    def count(self, row: int, played: Round) -> None:
        tally = self.outcome.tallies[row]
        tally.payouts[played.payout] += 1
        tally.score.round(played, LUCK)

    def receipt(self, wallet: str, ended: Fields) -> None:
        self.outcome.verified += 1
        if self._on_receipt:
            self._on_receipt(wallet, ended)

    def fail(self, error: SapperError) -> None:
        self.stopping = True
        if isinstance(error, Foul):
            self.outcome.foul = self.outcome.foul or error
        else:
            self.outcome.error = self.outcome.error or error
