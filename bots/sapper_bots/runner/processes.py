"""Running a job to its end from synchronous code, in this process or over several."""

import asyncio
import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import cast

from sapper_bots.runner.job import Job
from sapper_bots.runner.run import Run
from sapper_bots.runner.scoreboard import RunOutcome
from sapper_engine.errors import SapperError

# It is told how many more rounds have been counted, and says whether to interrupt the run.
Progress = Callable[[int], bool]

_REPORT_SECONDS = 0.1


def run_job(job: Job, make_job: Callable[[], Job], processes: int, progress: Progress) -> RunOutcome:
    """A job's rows can't be pickled, so other processes get them from `make_job`, which can."""
    processes = 1 if job.table else min(processes, job.connections // (job.seats or 1), job.rounds)
    if processes <= 1:
        return _run_here(job, progress)
    running = {_launch(job, make_job, place, processes) for place in range(processes)}
    total, told = RunOutcome.empty(len(job.rows)), False
    while running:
        counted = 0
        for pipe in cast(list[Connection], wait(running, _REPORT_SECONDS)):
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                message = replace(
                    RunOutcome.empty(len(job.rows)), error=SapperError("a process of bots died")
                )
            if isinstance(message, RunOutcome):
                total.add(message)
                running.remove(pipe)
            else:
                counted += message
        total.interrupted = progress(counted)
        if not told and (total.interrupted or total.foul or total.error):
            told = True
            for pipe in running:
                with suppress(OSError):
                    pipe.send("stop")
    return total


def _run_here(job: Job, progress: Progress) -> RunOutcome:
    async def watched() -> RunOutcome:
        run, reported = Run(job), 0
        playing = asyncio.create_task(run.play())
        while not playing.done():
            await asyncio.wait([playing], timeout=_REPORT_SECONDS)
            counted = sum(tally.rounds for tally in run.outcome.tallies)
            if progress(counted - reported):
                run.interrupt()
            reported = counted
        return playing.result()

    # Replies make no cycles, and at the usual threshold the collector would look at each of them twice.
    gc.set_threshold(50_000)
    if sys.platform == "win32":
        return asyncio.run(watched())
    import uvloop

    return uvloop.run(watched())


def _launch(job: Job, make_job: Callable[[], Job], place: int, processes: int) -> Connection:
    rounds, connections = (len(range(place, whole, processes)) for whole in (job.rounds, job.connections))
    share = replace(job, rows=(), rounds=rounds, connections=connections)
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    # The child inherits being deaf to Ctrl-C, so it ends only when told to, and with its results.
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with theirs:
            context.Process(target=_work, args=(share, make_job, theirs), daemon=True).start()
    finally:
        signal.signal(signal.SIGINT, before)
    return ours


def _work(share: Job, make_job: Callable[[], Job], parent: Connection) -> None:
    def progress(counted: int) -> bool:
        parent.send(counted)
        return parent.poll()

    # A pipe that breaks means that the parent is gone, and with it the reason to go on.
    with suppress(OSError):
        parent.send(_run_here(replace(share, rows=make_job().rows), progress))
