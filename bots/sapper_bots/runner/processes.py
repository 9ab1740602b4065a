"""Running a job to its end from synchronous code, in this process or over several."""

import asyncio
import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import NamedTuple, cast

from sapper_bots.runner.job import Job
from sapper_bots.runner.outcome import RunOutcome
from sapper_bots.runner.run import BotRun
from sapper_bots.runner.scoreboard import OnRound
from sapper_engine.errors import SapperError

_REPORT_SECONDS = 0.1


class Orders(NamedTuple):
    interrupt: bool = False
    # The rows that have had rounds enough.
    retire: Collection[int] = ()


# It is shown the outcome so far, several times a second.
Overseer = Callable[[RunOutcome], Orders]


def run_job(
    job: Job,
    make_job: Callable[[], Job],
    processes: int,
    oversee: Overseer,
    on_round: OnRound | None = None,
) -> RunOutcome:
    """A job's rows can't be pickled, so other processes get them from `make_job`, which can.

    What calls back, or seats its bots at one table, stays in this process.
    """
    processes = min(processes, job.connections // (job.seats or 1), job.rounds)
    if processes <= 1 or job.table or job.name or job.keep_tokens or job.next_round or on_round:
        return _run_here(job, oversee, on_round)
    latest = {
        _launch(job, make_job, place, processes): RunOutcome.empty(len(job.rows))
        for place in range(processes)
    }
    running, given = set(latest), Orders()
    while running:
        for pipe in cast(list[Connection], wait(running, _REPORT_SECONDS)):
            try:
                latest[pipe], is_final = pipe.recv()
            except (EOFError, OSError):
                latest[pipe].error, is_final = SapperError("a process of bots died"), True
            if is_final:
                running.remove(pipe)
        total = RunOutcome.empty(len(job.rows))
        for outcome in latest.values():
            total.add(outcome)
        total.interrupted, finished = oversee(total)
        if (orders := Orders(bool(total.interrupted or total.foul or total.error), finished)) != given:
            given = orders
            for pipe in running:
                with suppress(OSError):
                    pipe.send(orders)
    return total


def _run_here(job: Job, oversee: Overseer, on_round: OnRound | None = None) -> RunOutcome:
    async def watched() -> RunOutcome:
        playing = asyncio.create_task((run := BotRun(job, on_round)).play())
        while not playing.done():
            await asyncio.wait([playing], timeout=_REPORT_SECONDS)
            orders = oversee(run.outcome)
            run.retire(orders.retire)
            if orders.interrupt:
                run.interrupt()
        return playing.result()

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
    def report(outcome: RunOutcome) -> Orders:
        parent.send((outcome, False))
        return parent.recv() if parent.poll() else Orders()

    # As the command does for its own process: replies make many objects, and no cycles to collect.
    gc.set_threshold(50_000)
    # A pipe that breaks means that the parent is gone, and with it the reason to go on.
    with suppress(OSError, EOFError):
        parent.send((_run_here(replace(share, rows=make_job().rows), report), True))
