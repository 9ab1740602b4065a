"""Running a job's bots in one event loop.

run = Run(Job(urls, rows, rounds=10_000, allow_faults=True), on_receipt=keep)
outcome = await run.play()        # `run.stop()` ends it early, and `run.outcome` is live
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable

from sapper_bots.client.planner import Planner
from sapper_bots.client.tasks import together
from sapper_bots.runner.bot import Bot
from sapper_bots.runner.job import Job
from sapper_bots.runner.party import Party, seating
from sapper_bots.runner.scoreboard import OnReceipt, RunOutcome, Scoreboard
from sapper_engine.errors import Refused, SapperError

# How many bots connect at once, to stay inside the server's listening backlog.
_CONNECTING = 64
# After a failure or Ctrl-C, how long the rounds in play get to finish.
_GRACE_SECONDS = 3


class Run:
    def __init__(self, job: Job, on_receipt: OnReceipt | None = None) -> None:
        self._job = job
        self._scoreboard = Scoreboard(job, on_receipt)
        self._bots: list[Bot] = []
        self._grace: asyncio.Timeout | None = None
        self._began = time.monotonic()
        self.outcome = self._scoreboard.outcome

    async def play(self) -> RunOutcome:
        """Whatever the server does wrong is in the outcome, and is not raised."""
        try:
            await self._play_all()
            self.outcome.seconds = time.monotonic() - self._began
            if not (self.outcome.foul or self.outcome.error):
                await self._few_at_a_time(
                    lambda bot: bot.client.check_kept(), (bot for bot in self._bots if bot.client.token)
                )
        finally:
            await together(bot.client.close() for bot in self._bots)
        return self.outcome

    def stop(self) -> None:
        """Begin no more rounds. Those in play are finished and checked."""
        self._scoreboard.schedule.stop()

    def retire(self, rows: Iterable[int]) -> None:
        """These have had rounds enough."""
        self._scoreboard.schedule.retire(rows)

    def interrupt(self) -> None:
        """Stop, and don't wait long for a server that is slow."""
        self.outcome.interrupted = True
        self._wind_down()

    async def _play_all(self) -> None:
        try:
            async with asyncio.timeout(None) as self._grace:
                await self._guarded(self._play_seated() if self._job.at_tables else self._play_alone())
        except TimeoutError:
            # They may be the very rounds that would have won.
            self._scoreboard.fail(SapperError("the run ended with rounds that the server had not finished"))
        finally:
            self._grace = None

    async def _play_alone(self) -> None:
        job, schedule = self._job, self._scoreboard.schedule
        bots = await self._let_in(min(job.connections, job.rounds * len(job.rows)), needed=1)
        planners = [Planner(rules, policy) for rules, policy in job.rows]
        # Half play only move by move, so that nothing in their wallets or connections marks them as bots.
        quick: asyncio.Queue[Bot] = asyncio.Queue()
        stepwise: asyncio.Queue[Bot] = quick if job.stepwise or len(bots) == 1 else asyncio.Queue()
        for place, bot in enumerate(bots):
            (stepwise if place % 2 else quick).put_nowait(bot)

        async def deal() -> None:
            while turn := schedule.take():
                bot = await (idle := stepwise if turn.is_stepwise else quick).get()
                try:
                    if not schedule.is_stopped:
                        await bot.play(turn, planners[turn.row])
                finally:
                    idle.put_nowait(bot)

        await together(self._guarded(deal()) for _ in bots)

    async def _play_seated(self) -> None:
        tables = seating(self._job)
        bots = await self._let_in(seats := sum(map(len, tables)), needed=seats)
        if len(bots) == seats:
            parties = [Party(self._scoreboard, [(bots.pop(0), row) for row in rows]) for rows in tables]
            await together(self._guarded(party.play()) for party in parties)

    async def _let_in(self, count: int, needed: int) -> list[Bot]:
        """Up to `count` bots. Those that are `needed` wait out the server's limit on new wallets."""

        async def enter(bot: Bot) -> None:
            try:
                await (bot.get_ready(0) if bot in patient else bot.client.open_wallet())
            except Refused as refusal:
                if bot in patient or refusal.code != "rate_limited":
                    raise
                self._scoreboard.throttle()

        self._bots = [Bot(self._scoreboard, place) for place in range(count)]
        patient = set(self._bots[:needed])
        await enter(self._bots[0])
        await self._few_at_a_time(enter, self._bots[1:])
        admitted = [bot for bot in self._bots if bot.client.token]
        self._scoreboard.bots = len(admitted)
        self._began = time.monotonic()
        if self._job.seconds is not None:
            asyncio.get_running_loop().call_later(self._job.seconds, self.stop)
        return admitted

    async def _few_at_a_time(self, connect: Callable[[Bot], Awaitable[None]], bots: Iterable[Bot]) -> None:
        async def in_turn() -> None:
            for bot in waiting:
                await self._guarded(connect(bot))

        waiting = iter(bots)
        await together(in_turn() for _ in range(_CONNECTING))

    async def _guarded(self, work: Awaitable[None]) -> None:
        try:
            await work
        except SapperError as error:
            self._scoreboard.fail(error)
            self._wind_down()

    def _wind_down(self) -> None:
        self.stop()
        if self._grace and self._grace.when() is None:
            self._grace.reschedule(asyncio.get_running_loop().time() + _GRACE_SECONDS)
