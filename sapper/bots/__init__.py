"""`sapper bots`: find or start a server, run the bots, and report."""

import asyncio
import sys
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from sapper.bots.request import BotsRequest
from sapper.games import load_variant
from sapper.interrupts import interrupts
from sapper.local import LocalServer, local_url
from sapper.report import Document
from sapper.served import find_table, serving
from sapper_bots.client.asynchronous import Client
from sapper_bots.client.core import socket_url
from sapper_bots.client.session import server_info
from sapper_bots.runner.processes import Orders, run_job
from sapper_bots.runner.scoreboard import RunOutcome
from sapper_engine.errors import SapperError, quoted
from sapper_engine.games.catalogue import SHIPPED, find

__all__ = ["BotsRequest", "measure"]


def measure(request: BotsRequest, evidence_folder: Path | None) -> Document:
    began = datetime.now(UTC).isoformat(timespec="seconds")
    if request.url is not None and request.config:
        print(
            "sapper: --config has no effect with --url: the server's own settings are used", file=sys.stderr
        )
    with ExitStack() as stack:
        url = request.url if request.url is not None else _own_server(request, stack)
        if request.table is not None:
            request = asyncio.run(_fitted_to_table(request, url, request.table))
        server = asyncio.run(server_info(url))
        make_job = partial(request.job, url, server)
        job = make_job()
        # SciPy takes a second to import, which neither a mistake nor the other processes should pay.
        from sapper.bots.findings import exact_distributions, findings
        from sapper.bots.goal import Goal
        from sapper.bots.live import live_table

        goal = Goal(job, exact_distributions(job), request.margin())
        stop, show = stack.enter_context(interrupts()), stack.enter_context(live_table(goal))

        def oversee(outcome: RunOutcome) -> Orders:
            show(outcome)
            return Orders(stop.is_set(), [row for row in range(len(job.rows)) if goal.is_met(outcome, row)])

        outcome = run_job(goal.job, make_job, request.process_count(), oversee)
    if not (outcome.foul or outcome.verified or outcome.faults):
        raise outcome.error or SapperError("the run ended before any round did")
    evidence = outcome.foul.save(evidence_folder or Path()) if outcome.foul else None
    about = {
        "server": _without_login(url) if request.url is not None or request.table else None,
        "server_version": server.version,
        "version": version("sapper"),
        "time": began,
    }
    return findings(goal, outcome, evidence, about)


def _without_login(url: str) -> str:
    parts = urlsplit(socket_url(url))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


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
