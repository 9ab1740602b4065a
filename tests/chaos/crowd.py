"""Our own bots, alone and at tables. They foul a round that doesn't come back as they were shown it."""

import asyncio
from collections import Counter
from contextlib import contextmanager, suppress
from unittest.mock import patch

from sapper.loading.rows import choose_rows
from sapper_bots.runner import schedule
from sapper_bots.runner.bot_client import BotClient
from sapper_bots.runner.job import Job
from sapper_bots.runner.lookalikes import PageLookalike, TerminalLookalike
from sapper_bots.runner.run import BotRun
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from tests.chaos.holders import CUT_OFF
from tests.server.wire import get, player

SOLO_BOTS, SEATED_BOTS = 12, 6


@contextmanager
def unhurried():
    """At full speed the bots would take the cores from the servers that are starting again."""
    advance = BotClient.advance

    async def later(client, request):
        await asyncio.sleep(0.03)
        return await advance(client, request)

    with (
        patch.object(BotClient, "advance", later),
        # Every bot must end a round after each fault, those that play move by move too.
        patch.object(schedule, "stepwise_due", lambda rounds: rounds // 2),
        # Each new worker would be asked for its guides, and would solve blackjack afresh.
        patch.object(PageLookalike, "open_game", TerminalLookalike.open_game),
    ):
        yield


async def takes_a_newcomer(server):
    with suppress(*CUT_OFF):
        if (await get(server, "/healthz"))[0] == 200:
            me = await player(server)
            async with me.socket:
                return await me.start("dice")
    return None


class Crowd:
    def __init__(self, urls):
        # Each round that ended, as id: (stake, status, payout).
        self.told, self._heard, self._reasons = {}, set(), Counter()
        policies = ["first:1", "random:2"]
        rows = [row for game in SHIPPED.values() for row in choose_rows(Variant(game), {}, "1", policies)]
        shared = [row for row in rows if row.rules.name in ("pattern", "hilo")][1:3]
        self.solo = BotRun(Job(urls, rows, 10**9, SOLO_BOTS, allow_faults=True), self._keep)
        self.seated = BotRun(Job(urls, shared, 10**9, SEATED_BOTS, seats=3, allow_faults=True), self._keep)
        self._playing = [asyncio.create_task(run.play()) for run in (self.solo, self.seated)]

    async def plays_on(self, servers):
        """Wait until each server has played a newcomer's round, and every bot has ended one."""
        for server in servers:
            while not await takes_a_newcomer(server):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        self._heard.clear()
        while len(self._heard) < SOLO_BOTS + SEATED_BOTS:
            if any(task.done() for task in self._playing):
                return False
            await asyncio.sleep(0.02)
        return True

    def new_reasons(self):
        """Why solo rounds that had begun were ended for their bots, since the last call."""
        before, self._reasons = self._reasons, self.solo.outcome.reasons.copy()
        return set(self._reasons - before) - {"unstarted"}

    async def stop(self):
        """What the bots found wrong."""
        for run in (self.solo, self.seated):
            run.stop()
        outcomes = await asyncio.gather(*self._playing)
        return [f"bots: {problem}" for each in outcomes for problem in (each.foul, each.error) if problem]

    def _keep(self, passed):
        self._heard.add(passed.wallet)
        self.told[passed.round["id"]] = tuple(passed.round[field] for field in ("stake", "status", "payout"))
