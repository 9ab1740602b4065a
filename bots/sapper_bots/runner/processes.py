"""Running a job to its end from synchronous code, in this process or over several."""

import asyncio
import dataclasses
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import cast

from sapper_bots.runner.job import Job
from sapper_bots.runner.run import Run
from sapper_bots.runner.scoreboard import RunOutcome
from sapper_engine.errors import SapperError

_REPORT_SECONDS = 0.1


def run_job(
    job: Job,
    make_job: Callable[[], Job],
    processes: int,
    progress: Callable[[int], None],
    interrupted: Callable[[], bool],
) -> RunOutcome:
    """`progress` is told how many more rounds are counted, and `interrupted` ends the run early.

    A job's rows can't be pickled, so other processes get them from `make_job`, which can.
    """
    processes = 1 if job.table else min(processes, job.connections // (job.seats or 1), job.rounds)
    if processes > 1:
        return _spread(job, make_job, processes, progress, interrupted)
    return _run_here(job, progress, interrupted)


def _run_here(job: Job, progress: Callable[[int], None], interrupted: Callable[[], bool]) -> RunOutcome:
    async def watched() -> RunOutcome:
        run = Run(job)
        playing = asyncio.create_task(run.play())
        reported = 0
        while not playing.done():
            await asyncio.wait([playing], timeout=_REPORT_SECONDS)
            counted = sum(tally.rounds for tally in run.outcome.tallies)
            progress(counted - reported)
            reported = counted
            if interrupted():
                run.interrupt()
        return playing.result()

    if sys.platform == "win32":
        return asyncio.run(watched())
    import uvloop

    return uvloop.run(watched())


def _spread(
    job: Job,
    make_job: Callable[[], Job],
    processes: int,
    progress: Callable[[int], None],
    interrupted: Callable[[], bool],
) -> RunOutcome:
    context = multiprocessing.get_context("spawn")
    total = RunOutcome.empty(len(job.rows))
    running: set[Connection] = set()
    for place in range(processes):
        ours, theirs = context.Pipe()
        share = dataclasses.replace(
            job,
            rows=(),
            rounds=len(range(place, job.rounds, processes)),
            connections=len(range(place, job.connections, processes)),
        )
        with theirs, _deaf_to_ctrl_c():
            context.Process(target=_work, args=(share, make_job, theirs), daemon=True).start()
        running.add(ours)
    told = False
    while running:
        for pipe in cast(list[Connection], wait(running, _REPORT_SECONDS)):
            message = _receive(pipe, total)
            if isinstance(message, RunOutcome):
                total.add(message)
                running.remove(pipe)
            else:
                progress(message)
        if not told and (interrupted() or total.foul or total.error):
            told = True
            for pipe in running:
                with suppress(OSError):
                    pipe.send("stop")
    total.interrupted = interrupted()
    return total


def _receive(pipe: Connection, like: RunOutcome) -> RunOutcome | int:
    try:
        return cast(RunOutcome | int, pipe.recv())
    except (EOFError, OSError):
        died = SapperError("a process of bots died")
        return dataclasses.replace(RunOutcome.empty(len(like.tallies)), error=died)


def _work(share: Job, make_job: Callable[[], Job], parent: Connection) -> None:
    share = dataclasses.replace(share, rows=make_job().rows)
    # A pipe that breaks means that the parent is gone, and with it the reason to go on.
    with suppress(OSError):
        parent.send(_run_here(share, parent.send, parent.poll))


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A child inherits this, so it ends only when told to, and with its results."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
