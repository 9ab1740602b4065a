"""What a run's bots share: the schedule and the outcome."""

import asyncio
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sapper_bots.errors import excerpt
from sapper_bots.referee.foul import Foul
from sapper_bots.referee.referee import Referee
from sapper_bots.referee.repeats import Repeated
from sapper_bots.replies import as_sent
from sapper_bots.runner.bot_client import BotClient
from sapper_bots.runner.job import Job
from sapper_bots.runner.outcome import RunOutcome
from sapper_bots.runner.schedule import Schedule
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import REFUNDED, Round
from sapper_engine.statistics.tally import Tally

_LUCK = luck(random.Random())
_MAX_NOTICES = 8


class PassedRound(NamedTuple):
    """An ended round as the server told it, which the referee has passed, and the balance after it."""

    wallet: str
    round: Fields
    balance: int
    row: int | None
    # The receipts of a `repeat` go with its first round.
    receipts: Sequence[str]


OnRound = Callable[[PassedRound], None]


class Scoreboard:
    def __init__(self, job: Job, on_round: OnRound | None = None) -> None:
        self.job = job
        self.outcome = RunOutcome.empty(len(job.rows))
        self.outcome.keys.update(job.keys)
        self.schedule = Schedule(job)
        self.wallet_queue = asyncio.Lock()
        self._on_round = on_round

    def throttle(self) -> None:
        self.outcome.throttled += 1

    def notify(self, notice: str) -> None:
        if notice not in (notices := self.outcome.notices) and len(notices) < _MAX_NOTICES:
            notices.append(notice)

    def passed(self, client: BotClient, row: int | None, referee: Referee) -> None:
        self.outcome.verified += 1
        if self._on_round:
            self._on_round(
                PassedRound(client.player.id, referee.shown, client.counted, row, referee.receipts)
            )

    def passed_many(self, client: BotClient, row: int, referee: Referee, repeated: Repeated) -> None:
        """Count the rounds of a `repeat`, too."""
        self.outcome.verified += len(repeated.played)
        counts = self.outcome.rows[row]
        counts.paid += client.balance - referee.balance + repeated.staked
        for outcome, times in repeated.outcomes.items():
            counts.tally.count(*outcome, times)
        if row not in self.job.unscored:
            for played in repeated.played:
                counts.tally.score.round(played, _LUCK)
        if self._on_round:
            balance, receipts = referee.balance, referee.receipts
            for played, shown in zip(repeated.played, repeated.rounds(), strict=True):
                balance += played.payout - played.staked
                self._on_round(PassedRound(client.player.id, as_sent(shown), balance, row, receipts))
                receipts = []

    def book(self, row: int | None, played: Round | None, fault: str | None, shown: Fields) -> None:
        """Count a round in its row, if it has one. One that a fault has taken is played again."""
        if fault:
            self.outcome.faults[fault] += 1
            self.outcome.reasons[excerpt(shown.get("reason", fault))] += 1
        if row is None:
            return
        counts = self.outcome.rows[row]
        if played and not fault:
            counts.paid += shown["payout"]
            count(counts.tally, played, scored=row not in self.job.unscored)
            return
        self.schedule.give_back(row, 1)
        counts.dropped.rounds += 1
        if played and played.status not in REFUNDED:
            counts.dropped.staked += played.staked
            counts.dropped.paid += played.payout

    def fail(self, error: SapperError) -> None:
        self.schedule.stop()
        if isinstance(error, Foul):
            self.outcome.foul = self.outcome.foul or error
        else:
            self.outcome.error = self.outcome.error or error


def count(tally: Tally, played: Round, *, scored: bool = True) -> None:
    tally.count(played.payout, played.staked)
    if scored:
        tally.score.round(played, _LUCK)
