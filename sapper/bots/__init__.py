"""`sapper bots`: find or start a server, run the bots, and report."""

import asyncio
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from sapper.bots.request import BotsRequest
from sapper.games import load_variant
from sapper.interrupts import interrupts
from sapper.local import LocalServer, local_url
from sapper.progress import by_rounds_or_time, progress_bar
from sapper.report import Document
from sapper.served import find_table, serving
from sapper_bots.client.asynchronous import Client
from sapper_bots.client.session import published_games
from sapper_bots.runner.processes import run_job
from sapper_engine.errors import SapperError, quoted
from sapper_engine.games.catalogue import SHIPPED, find

__all__ = ["BotsRequest", "measure"]


def measure(request: BotsRequest, evidence_folder: Path | None) -> Document:
    began = time.monotonic()
    if request.url is not None and request.config:
        print(
            "sapper: --config has no effect with --url: the server's own settings are used", file=sys.stderr
        )
    with ExitStack() as stack:
        url = request.url if request.url is not None else _own_server(request, stack)
        if request.table is not None:
            request = asyncio.run(_fitted_to_table(request, url, request.table))
        make_job = partial(request.job, url, asyncio.run(published_games(url)))
        job = make_job()
        # SciPy takes a second to import, which neither a mistake nor the other processes should pay.
        from sapper.bots.findings import exact_distributions, findings

        exacts = exact_distributions(job)
        job = replace(job, solved=frozenset(row for row, exact in enumerate(exacts) if exact))
        stop = stack.enter_context(interrupts())
        if job.seconds:
            # On a slow machine, a slow start comes out of the time for play.
            job = replace(job, seconds=max(job.seconds + began - time.monotonic(), job.seconds / 3))
        total = None if job.table and not request.rounds else job.rounds * len(job.rows)
        with progress_bar("Playing", total) as advance:
            progress = by_rounds_or_time(advance, total, job.seconds) if total and job.seconds else advance
            outcome = run_job(
                job, make_job, request.process_count(), lambda more: progress(more) or stop.is_set()
            )
    if not (outcome.foul or outcome.verified or outcome.faults):
        raise outcome.error or SapperError("the run ended before any round did")
    evidence = outcome.foul.save(evidence_folder or Path()) if outcome.foul else None
    return findings(job, exacts, outcome, evidence)


async def _fitted_to_table(request: BotsRequest, url: str, name: str) -> BotsRequest:
    """A table that is open already has its game and its options."""
    async with Client(url) as client:
        table = await find_table(client, name)
    print(f"{'Joining' if table else 'Opening'} table {quoted(name)}. Ctrl-C leaves it.", file=sys.stderr)
    # Only a shipped game's name is taken from a server, and never that of a file.
    return (
        replace(request, game=find(SHIPPED, table.game).name, options={**table.options}) if table else request
    )


def _own_server(request: BotsRequest, stack: ExitStack) -> str:
    if request.table is not None:
        # Nobody else would be at a throwaway server's table.
        return local_url(request.config)
    # A mistake in the flags shouldn't have to wait for a server.
    request.rows(load_variant(request.game, request.config))
    workers = request.process_count()
    flags = ("--workers", str(workers)) if workers > 1 else ()
    return stack.enter_context(LocalServer(*flags, *serving(request.game), config=request.config)).url
