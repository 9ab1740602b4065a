"""What the bots' tests share."""

import asyncio
import copy
import itertools
import sys

from typer.testing import CliRunner

from sapper.commands.app import app
from sapper.commands.bots.findings import exact_distributions, findings
from sapper.loading.rows import choose_rows
from sapper_bots.runner.goal import Goal
from sapper_bots.runner.job import Job
from sapper_bots.runner.run import BotRun
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant

ABOUT = dict.fromkeys(("server", "server_version", "version", "time"))


class HangUp(Exception):
    """Raised by a meddler, to cut the connection."""


def stingy(*frame):
    """A hook for replies and events, by which every prize is one micro short."""
    for message in frame[-1] if isinstance(frame[-1], list) else frame:
        shown = message.get("round", {})
        for holder in (shown, *message.get("table", {}).get("seats", ())):
            holder.update({name: holder[name] - 1 for name in ("quote", "payout") if holder.get(name)})
        if "payouts" in message:
            message["balance"] -= sum(map(bool, message["payouts"]))
            message["payouts"] = [max(0, payout - 1) for payout in message["payouts"]]
        elif "payout" in shown:
            message["balance"] -= bool(shown["payout"])


def refusal(code, **more):
    return {"ok": False, "error": {"code": code, "message": "no", **more}}


def on(op, number=0):
    """A condition that holds for one frame: the first with this op, or a later one."""
    seen = itertools.count()
    return lambda requests: requests[0]["op"] == op and next(seen) == number


def hang_up_if(condition):
    def hook(requests, *_):
        if condition(requests):
            raise HangUp

    return hook


def job(url, *policies, game="pattern", stake="1", options=None, rounds=50, connections=1, **more):
    rows = choose_rows(Variant(SHIPPED[game]), options or {}, stake, policies)
    return Job([url] if isinstance(url, str) else url, rows, rounds, connections, **more)


async def run(url, *policies, on_round=None, **more):
    return await BotRun(job(url, *policies, **more), on_round).play()


def clean(outcome):
    assert (outcome.foul, outcome.error) == (None, None), outcome.foul or outcome.error
    return outcome


def report(played, outcome):
    return findings(Goal(played, exact_distributions(played), None), outcome, None, ABOUT)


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
