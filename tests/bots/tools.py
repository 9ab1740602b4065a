"""What the bots' tests share."""

import asyncio
import copy
import sys

from typer.testing import CliRunner

from sapper.commands.app import app
from sapper.commands.bots.findings import exact_distributions, findings
from sapper.commands.bots.goal import Goal
from sapper.loading.rows import choose_rows
from sapper_bots.runner.job import Job
from sapper_bots.runner.run import Run
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.games.mines.pattern import Pattern, PatternRules
from sapper_engine.rules.variant import Variant

ABOUT = dict.fromkeys(("server", "server_version", "version", "time"))


class HangUp(Exception):
    """Raised by a meddler, to cut the connection."""


def crooked(rules):
    """A `pattern` that publishes the honest settings, and plays by other rules."""
    return {"pattern": Variant(type("Crooked", (Pattern,), {"_rules_class": rules}))}


class Stingy(PatternRules):
    def quote(self, state):
        return max(0, super().quote(state) - 1)


def job(url, *policies, game="pattern", stake="1", options=None, rounds=50, connections=1, **more):
    rows = choose_rows(Variant(SHIPPED[game]), options or {}, stake, policies)
    return Job([url] if isinstance(url, str) else url, rows, rounds, connections, **more)


async def run(url, *policies, on_receipt=None, **more):
    return await Run(job(url, *policies, **more), on_receipt).play()


def clean(outcome):
    assert (outcome.foul, outcome.error) == (None, None)
    return outcome


def report(played, outcome):
    return findings(Goal(played, exact_distributions(played), None), outcome, None, ABOUT).data


def ended(replies):
    """The reply that ends a round, if the frame has one."""
    return next((reply for reply in replies if "proof" in reply.get("round", {})), None)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


async def sapper(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, app, list(map(str, arguments)))


async def launch(*arguments, **more):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    return await asyncio.create_subprocess_exec(sys.executable, "-m", "sapper", *arguments, **pipes, **more)


JUNK = [None, True, -1, 2**63, 1.5, float("nan"), "", "\x1b[2J", b"\xff", [], [[]], [None], {}, {"proof": {}}]


def spoil(message, chance):
    """Put junk in one place of a message, or take that place out."""
    places, holders = [], [message]
    for holder in holders:
        keys = list(holder) if isinstance(holder, dict) else range(min(len(holder), 3))
        places += [(holder, key) for key in keys]
        holders += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    holder, key = chance.choice(places)
    if chance.random() < 0.15:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(chance.choice(JUNK))
