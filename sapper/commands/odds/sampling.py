"""Estimates for what is too large to solve: rounds played on all cores, to a precision or for a time."""

import math
import multiprocessing
import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from itertools import count
from typing import NamedTuple

from sapper.interrupts import interrupts
from sapper.loading.python.modules import quiet
from sapper.loading.rows import Row
from sapper.reports.progress import progress_bar
from sapper_engine.maths.sampling import sample
from sapper_engine.statistics.estimate import Sampled, from_estimate, summarise

_Outcomes = Counter[tuple[int, int]]

# Fewer rounds than this miss the rare prizes, and so understate their own error.
_LEAST_ROUNDS = 10_000
_TURN_SECONDS, _WORK = 0.25, 500
_PROGRESS = 1_000

# In a worker: the rows that it was started with.
_rows: list[Row] = []


class Effort(NamedTuple):
    """Sampling ends at whichever comes first. `precision` is half the width of the RTP's 95% interval."""

    precision: float = 0.001
    seconds: float = 5

    @classmethod
    def asked(cls, precision: float | None, seconds: float | None) -> "Effort":
        return cls(precision or 0, seconds or math.inf) if precision or seconds else cls()


def estimates(rows: Sequence[Row], effort: Effort) -> list[Sampled]:
    """The rows share the time. Ctrl-C ends it early."""
    samples = {place: _Outcomes() for place, row in enumerate(rows) if not row.rules.estimate}
    if samples:
        with interrupts() as stop, progress_bar("Sampling", _PROGRESS) as advance:
            _fill(rows, samples, effort, stop.is_set, advance)
    return [
        from_estimate(rules.estimate) if rules.estimate else summarise(rules, samples[place])
        for place, (rules, _) in enumerate(rows)
    ]


def _fill(
    rows: Sequence[Row],
    samples: dict[int, _Outcomes],
    effort: Effort,
    is_stopped: Callable[[], bool],
    advance: Callable[[int], None],
) -> None:
    began, shown = time.monotonic(), 0
    done = dict.fromkeys(samples, 0.0)

    def take(place: int, outcomes: _Outcomes) -> None:
        nonlocal shown
        samples[place] += outcomes
        found = summarise(rows[place].rules, samples[place])
        # An error falls with the root of the rounds.
        precise = (effort.precision / found.margin) ** 2 if found.margin else 1
        done[place] = min(1, precise, found.rounds / _LEAST_ROUNDS)
        share = max(sum(done.values()) / len(done), (time.monotonic() - began) / effort.seconds)
        advance(int(_PROGRESS * share) - shown)
        shown = int(_PROGRESS * share)

    def turns() -> Iterator[tuple[int, str]]:
        """Each unfinished row in turn, with a seed."""
        for turn in count(1):
            for place in (unfinished := [place for place in samples if done[place] < 1]):
                if is_stopped() or time.monotonic() - began > effort.seconds:
                    return
                yield place, str(turn)
            if not unfinished:
                return

    # The first turns are taken here, since processes are slow to start and may not be needed.
    for place in samples:
        take(place, _play(rows[place], "0", min(_TURN_SECONDS, effort.seconds / len(samples))))
    cores, waiting = os.cpu_count() or 1, turns()
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _begin, (rows,)) as pool:
        running: dict[Future[_Outcomes], int] = {}
        while True:
            while len(running) < cores and (turn := next(waiting, None)):
                running[pool.submit(_take_turn, *turn)] = turn[0]
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                take(running.pop(future), future.result())


def _begin(rows: Sequence[Row]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _rows[:] = rows


def _take_turn(place: int, seed: str) -> _Outcomes:
    with quiet():
        return _play(_rows[place], seed, _TURN_SECONDS)


def _play(row: Row, seed: str, seconds: float) -> _Outcomes:
    outcomes, end = _Outcomes(), time.monotonic() + seconds
    for batch in count():
        outcomes += sample(*row, f"{seed}/{batch}", _WORK)
        if time.monotonic() > end:
            break
    return outcomes
