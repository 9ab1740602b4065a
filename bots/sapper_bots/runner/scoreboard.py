"""What a run's bots share: the rounds that are still to be played, and the results."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from sapper_bots.referee.foul import Foul
from sapper_bots.referee.referee import Referee
from sapper_bots.runner.faults import Dropped, Incident
from sapper_bots.runner.job import Job
from sapper_engine.errors import SapperError
from sapper_engine.maths.tally import Tally
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round

_LUCK = luck(random.Random())
# Called with a wallet's id and an ended round, as the server told it.
OnReceipt = Callable[[str, Fields], None]


@dataclass
class RunOutcome:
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
    def empty(cls, rows: int) -> "RunOutcome":
        return cls([Tally() for _ in range(rows)], [Dropped() for _ in range(rows)])

    def add(self, other: "RunOutcome") -> None:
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
    def __init__(self, job: Job, on_receipt: OnReceipt | None = None) -> None:
        self.job = job
        self.outcome = RunOutcome.empty(len(job.rows))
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

    def receipt(self, wallet: str, referee: Referee, fault: str | None) -> None:
        """The referee has passed a round."""
        self.outcome.verified += 1
        self.outcome.unproved += not (fault or referee.is_proved)
        if self._on_receipt:
            self._on_receipt(wallet, referee.shown)

    def book(
        self, row: int | None, played: Round | None, fault: str | None, incident: Incident | None
    ) -> None:
        """Count a round in its row, if it has one. One that a fault has taken is played again."""
        outcome = self.outcome
        if fault or incident:
            outcome.faults[fault or str(played and played.status)] += 1
        if row is not None and played and not fault:
            count(outcome.tallies[row], played, scored=row not in self.job.solved)
        elif row is not None:
            self._left[row] += 1
            outcome.dropped[row].note(played)
            if incident:
                incident.took([outcome.dropped[row]])

    def fail(self, error: SapperError) -> None:
        self.stopping = True
        if isinstance(error, Foul):
            self.outcome.foul = self.outcome.foul or error
        else:
            self.outcome.error = self.outcome.error or error


def count(tally: Tally, played: Round, *, scored: bool = True) -> None:
    tally.payouts[played.payout] += 1
    if scored:
        tally.score.round(played, _LUCK)
