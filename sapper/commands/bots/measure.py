"""`sapper bots`: find or start a server, run the bots, and report."""

import asyncio
import sys
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path

from sapper.commands.bots.log import round_log
from sapper.commands.bots.request import BotsRequest
from sapper.commands.bots.staked import StakedRun
from sapper.commands.bots.wallet_file import WalletFile
from sapper.commands.local_server import LocalServer, local_url
from sapper.interrupts import interrupts
from sapper.loading.games import load_variant
from sapper.loading.rows import Row
from sapper.loading.server_games import find_table, serving
from sapper.reports import Document
from sapper_bots.client.asynchronous import Client
from sapper_bots.client.core import server_name
from sapper_bots.client.session import server_info
from sapper_bots.runner.job import Job
from sapper_bots.runner.processes import Orders, run_job
from sapper_bots.runner.scoreboard import OnReceipt, Receipt, RunOutcome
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
        if request.wallet:
            job = _with_wallets(job, WalletFile(request.wallet, url))
        listeners: list[OnReceipt] = []
        first = Row(*job.rows[0])
        if staked := StakedRun(first, request.staked_run(first)) if request.is_staked else None:
            job = replace(job, next_round=staked.next_round, rounds=1)
            listeners.append(staked.note)
        if request.log:
            listeners.append(
                stack.enter_context(round_log(request.log, [policy.name for _, policy in job.rows]))
            )
        # SciPy takes a second to import, which neither a mistake nor the other processes should pay.
        from sapper.commands.bots.findings import exact_distributions, findings
        from sapper.commands.bots.goal import Goal
        from sapper.commands.bots.live import live_table

        goal = Goal(job, exact_distributions(job), request.margin())
        stop, show = stack.enter_context(interrupts()), stack.enter_context(live_table(goal, staked))

        def oversee(outcome: RunOutcome) -> Orders:
            show(outcome)
            return Orders(stop.is_set(), [row for row in range(len(job.rows)) if goal.is_met(outcome, row)])

        def tell(receipt: Receipt) -> None:
            for listener in listeners:
                listener(receipt)

        outcome = run_job(goal.job, make_job, request.process_count(), oversee, tell if listeners else None)
    if not (outcome.foul or outcome.verified or outcome.faults):
        raise outcome.error or SapperError("the run ended before any round did")
    evidence = outcome.foul.save(evidence_folder or Path()) if outcome.foul else None
    about = {
        "server": server_name(url) if request.url is not None or request.is_social else None,
        "server_version": server.version,
        "version": version("sapper"),
        "time": began,
    }
    return findings(goal, outcome, evidence, about, staked)


def _with_wallets(job: Job, file: WalletFile) -> Job:
    return replace(job, tokens=file.tokens, keep_tokens=file.keep)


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
    if request.is_social:
        return local_url(request.config)
    # A mistake in the flags shouldn't have to wait for a server.
    request.rows(load_variant(request.game, request.config))
    workers = request.process_count()
    flags = ("--workers", str(workers)) if workers > 1 else ()
    return stack.enter_context(LocalServer(*flags, *serving(request.game), config=request.config)).url
