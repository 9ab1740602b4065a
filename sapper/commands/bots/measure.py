"""`sapper bots`: find or start a server, run the bots, and report."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from sapper.commands.bots.log import round_log
from sapper.commands.bots.request import BotsRequest
from sapper.commands.bots.staked import StakedRun
from sapper.commands.bots.wallet_file import WalletFile
from sapper.commands.known_servers import KnownServer
from sapper.commands.local_server import LocalServer, local_url
from sapper.interrupts import interrupts
from sapper.loading.games import load_variant
from sapper.loading.python.program import names_file
from sapper.loading.rows import Row
from sapper.loading.server_games import find_table, serving
from sapper.reports import Document
from sapper_bots.client.addresses import socket_url
from sapper_bots.client.asynchronous import Client
from sapper_bots.client.menu import fetch_menu
from sapper_bots.runner.job import Job
from sapper_bots.runner.outcome import RunOutcome
from sapper_bots.runner.processes import Orders, run_job
from sapper_bots.runner.scoreboard import OnRound, PassedRound
from sapper_engine.errors import SapperError, quoted
from sapper_engine.games.catalogue import SHIPPED, find

__all__ = ["BotsRequest", "measure"]


def measure(request: BotsRequest, evidence_folder: Path | None, *, in_detail: bool = False) -> Document:
    began = datetime.now(UTC).isoformat(timespec="seconds")
    if request.url is not None and request.config:
        print(
            "sapper: --config has no effect with --url: the server's own settings are used", file=sys.stderr
        )
    with ExitStack() as stack:
        url = request.url if request.url is not None else _own_server(request, stack)
        if request.table is not None:
            request = asyncio.run(_fitted_to_table(request, url, request.table))
        server = asyncio.run(fetch_menu(url))
        make_job = partial(request.job, url, server)
        job = make_job()
        # A throwaway server has a new key each time.
        known = KnownServer(socket_url(url)) if request.url is not None or request.is_social else None
        job = replace(job, keys=known.keys()) if known else job
        if request.wallet:
            job = _with_wallets(job, WalletFile(request.wallet, url))
        listeners: list[OnRound] = []
        if staked := StakedRun(Row(*job.rows[0]), request) if request.is_staked else None:
            job = replace(job, next_round=staked.next_round, rounds=1)
            listeners.append(staked.note)
        if request.log:
            listeners.append(stack.enter_context(round_log(request.log, job)))
        # SciPy takes a second to import, which neither a mistake nor the other processes should pay.
        from sapper.commands.bots.findings import exact_distributions, findings
        from sapper.commands.bots.live import live_table
        from sapper.commands.bots.report import report
        from sapper_bots.runner.goal import Goal

        goal = Goal(job, exact_distributions(job), request.margin())
        stop, show = stack.enter_context(interrupts()), stack.enter_context(live_table(goal, staked))

        def oversee(outcome: RunOutcome) -> Orders:
            show(outcome)
            return Orders(stop.is_set(), [row for row in range(len(job.rows)) if goal.is_met(outcome, row)])

        def tell(passed: PassedRound) -> None:
            for listener in listeners:
                listener(passed)

        outcome = run_job(goal.job, make_job, request.process_count(), oversee, tell if listeners else None)
    if not (outcome.foul or outcome.verified or outcome.faults):
        raise outcome.error or SapperError("the run ended before any round did")
    evidence = outcome.foul.save(evidence_folder or Path()) if outcome.foul else None
    if known and (key := outcome.keys.get(known.name)):
        # A home folder that can't be written is no reason to lose the report.
        with suppress(SapperError):
            known.keep_key(key)
    about = {
        "server": known and known.name,
        "server_version": server.version,
        "version": version("sapper"),
        "time": began,
    }
    return report(
        goal, outcome, findings(goal, outcome, evidence, about, staked), staked, in_detail=in_detail
    )


def _with_wallets(job: Job, file: WalletFile) -> Job:
    return replace(job, tokens=file.tokens, keep_tokens=file.keep)


async def _fitted_to_table(request: BotsRequest, url: str, name: str) -> BotsRequest:
    """A table that is open already has its game and its options."""
    async with Client(url) as client:
        table = await find_table(client, name)
    print(f"{'Joining' if table else 'Opening'} table {quoted(name)}. Ctrl-C leaves it.", file=sys.stderr)
    if table is None:
        return request
    # Only a shipped game's name is taken from a server, and never that of a file.
    game = request.game if names_file(request.game) else find(SHIPPED, table.game).name
    return replace(request, game=game, options={**table.options})


def _own_server(request: BotsRequest, stack: ExitStack) -> str:
    if request.is_social:
        return local_url(request.config)
    # A mistake in the flags shouldn't have to wait for a server.
    request.rows(load_variant(request.game, request.config))
    workers = request.process_count()
    flags = ("--workers", str(workers)) if workers > 1 else ()
    with ThreadPoolExecutor() as meanwhile:
        # SciPy's import can pass the time that the server takes to start.
        meanwhile.submit(import_module, "sapper.commands.bots.findings")
        return stack.enter_context(LocalServer(*flags, *serving(request.game), config=request.config)).url
