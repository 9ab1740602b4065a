"""What a run's bots share: the schedule and the results."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from sapper_bots.referee.foul import Foul
from sapper_bots.referee.referee import Referee
from sapper_bots.runner.bot_client import BotClient
from sapper_bots.runner.faults import Dropped, Incident
from sapper_bots.runner.job import Job
from sapper_bots.runner.schedule import Schedule
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.statistics.tally import Tally

_LUCK = luck(random.Random())


class Receipt(NamedTuple):
    """An ended round as the server told it, which the referee has passed, and the balance after it."""

    wallet: str
    round: Fields
    balance: int
    row: int | None


OnReceipt = Callable[[Receipt], None]


@dataclass
class FrameCount:
    """A frame that is short of its row's size says nothing of full ones, so it is never counted as clean."""

    clean: int = 0
    departed: int = 0

    def add(self, other: "FrameCount") -> None:
        self.clean += other.clean
        self.departed += other.departed


@dataclass
class RunOutcome:
    tallies: list[Tally]
    dropped: list[Dropped]
    # For each row: its frames, and its rounds that were played move by move.
    frames: list[FrameCount]
    stepwise: list[FrameCount]
    # Rounds that the referee checked, whether or not a tally counts them.
    verified: int = 0
    # Rounds that a fault touched, by how they ended.
    faults: Counter[str] = field(default_factory=Counter)
    # Rounds at tables whose client seed was not shown before the first pick.
    unproved: int = 0
    # The first of each ends the run: a broken rule, and anything else that stopped a bot.
    foul: Foul | None = None
    error: SapperError | None = None
    # How often a bot had to wait for one of the server's limits.
    throttled: int = 0
    interrupted: bool = False
    seconds: float = 0

    @classmethod
    def empty(cls, rows: int) -> "RunOutcome":
        return cls(*([kind() for _ in range(rows)] for kind in (Tally, Dropped, FrameCount, FrameCount)))  # type: ignore[arg-type]

    def add(self, other: "RunOutcome") -> None:
        for ours, theirs in zip(self.tallies, other.tallies, strict=True):
            ours.add(theirs)
        for dropped, more in zip(self.dropped, other.dropped, strict=True):
            dropped.add(more)
        for frames, others in zip(self.frames + self.stepwise, other.frames + other.stepwise, strict=True):
            frames.add(others)
        self.throttled += other.throttled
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
        self.schedule = Schedule(job)
        self._on_receipt = on_receipt
        self.wallet_queue = asyncio.Lock()
        # How many are playing.
        self.bots = 0
        self._incident: Incident | None = None

    def throttle(self) -> None:
        self.outcome.throttled += 1

    def cut_off(self, bot: object) -> Incident:
        """Note that a bot has just lost its connection."""
        if self._incident is None or self._incident.is_over:
            self._incident = Incident(self.bots)
        self._incident.hit(bot)
        return self._incident

    def receipt(self, client: BotClient, row: int | None, referee: Referee, fault: str | None) -> None:
        """The referee has passed a round."""
        self.outcome.verified += 1
        self.outcome.unproved += not (fault or referee.is_proved)
        if self._on_receipt:
            self._on_receipt(Receipt(client.player.id, referee.shown, client.counted, row))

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
            self.schedule.give_back(row, 1)
            outcome.dropped[row].note(played)
            if incident:
                incident.took([outcome.dropped[row]])

    def fail(self, error: SapperError) -> None:
        self.schedule.stop()
        if isinstance(error, Foul):
            self.outcome.foul = self.outcome.foul or error
        else:
            self.outcome.error = self.outcome.error or error


def count(tally: Tally, played: Round, *, scored: bool = True) -> None:
    tally.payouts[played.payout] += 1
    if scored:
        tally.score.round(played, _LUCK)
