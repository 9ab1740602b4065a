"""Which rounds a run's bots play next."""

import asyncio
import math
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from sapper_bots.runner.job import Job


def stepwise_due(rounds: int) -> int:
    """How many of a row's rounds are played as people play. Each costs as much as 200 that are repeated."""
    return math.isqrt(rounds) // 4


class Turn(NamedTuple):
    """Rounds to play at once, or one round that is played move by move."""

    row: int
    rounds: int
    is_stepwise: bool


class Schedule:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._taken = [0] * len(job.rows)
        self._stepwise = [0] * len(job.rows)
        self._wanted = list(range(len(job.rows)))
        self._stopped = asyncio.Event()

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def stop(self) -> None:
        self._wanted.clear()
        self._stopped.set()

    def retire(self, rows: Iterable[int]) -> None:
        self._wanted = sorted({*self._wanted} - {*rows})

    async def sleep(self, seconds: float) -> None:
        """But not past the end of the run."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)

    def take(self) -> Turn | None:
        """The row that is behind goes next, so a run that is cut short has measured them all."""
        row, job = min(self._wanted, key=self._taken.__getitem__, default=None), self._job
        if row is None or not (left := job.rounds - self._taken[row]):
            return None
        is_stepwise = job.stepwise or self._stepwise[row] < stepwise_due(self._taken[row])
        turn = Turn(row, 1 if is_stepwise else min(left, job.frame_size(row)), is_stepwise)
        self._stepwise[row] += is_stepwise
        self._taken[row] += turn.rounds
        return turn

    def has_left(self, row: int) -> bool:
        return row in self._wanted and self._taken[row] < self._job.rounds

    def take_from(self, row: int) -> bool:
        self._taken[row] += (taken := self.has_left(row))
        return taken

    def give_back(self, row: int, rounds: int) -> None:
        self._taken[row] -= rounds
