"""Running a job's bots in one event loop.

run = BotRun(Job(urls, rows, rounds=10_000, allow_faults=True), on_round=keep)
outcome = await run.play()        # `run.stop()` ends it early, and `run.outcome` is live
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable

from sapper_bots.client.chooser import Chooser
from sapper_bots.client.solo import most_staked
from sapper_bots.client.tasks import together
from sapper_bots.runner.bot import Bot
from sapper_bots.runner.bot_client import BotClient
from sapper_bots.runner.job import Job
from sapper_bots.runner.lookalikes import PageLookalike, TerminalLookalike
from sapper_bots.runner.outcome import RunOutcome
from sapper_bots.runner.party import Party, seating
from sapper_bots.runner.schedule import Turn
from sapper_bots.runner.scoreboard import OnRound, Scoreboard
from sapper_engine.errors import Refused, SapperError

# How many bots connect at once, to stay inside the server's listening backlog.
_CONNECTING = 64
# After a failure or Ctrl-C, how long the rounds in play get to finish.
_GRACE_SECONDS = 3


class BotRun:
    def __init__(self, job: Job, on_round: OnRound | None = None) -> None:
        self._job = job
        self._scoreboard = Scoreboard(job, on_round)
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
        job = self._job
        try:
            async with asyncio.timeout(None) as self._grace:
                if job.next_round:
                    await self._guarded(self._play_staked(job.next_round))
                else:
                    await self._guarded(self._play_seated() if job.at_tables else self._play_alone())
        except TimeoutError:
            # They may be the very rounds that would have won.
            self._scoreboard.fail(SapperError("the run ended with rounds that the server had not finished"))
        finally:
            self._grace = None

    async def _play_alone(self) -> None:
        job, schedule = self._job, self._scoreboard.schedule
        bots = await self._let_in(min(job.connections, job.rounds * len(job.rows)), needed=1)
        shared = [Chooser(rules, policy) for rules, policy in job.rows]
        choosers = {bot: [each.for_one_player() for each in shared] for bot in bots}
        quick: asyncio.Queue[Bot] = asyncio.Queue()
        stepwise: asyncio.Queue[Bot] = asyncio.Queue()
        for bot in bots:
            (stepwise if isinstance(bot.client, TerminalLookalike) else quick).put_nowait(bot)
        # The server may have had wallets for bots of one kind only.
        quick, stepwise = (quick if quick.qsize() else stepwise), (stepwise if stepwise.qsize() else quick)

        async def deal() -> None:
            while turn := schedule.take():
                bot = await (idle := stepwise if turn.is_stepwise else quick).get()
                try:
                    if not schedule.is_stopped:
                        await bot.play(turn, choosers[bot][turn.row])
                finally:
                    idle.put_nowait(bot)

        await together(self._guarded(deal()) for _ in bots)

    async def _play_staked(self, next_round: Callable[[int], Chooser | None]) -> None:
        for bot in await self._let_in(1, needed=1):
            # A wallet that an earlier run has emptied is refilled now, and never again.
            await bot.get_ready(most_staked(self._job.rows[0][0]))
            while (chooser := next_round(bot.client.counted)) and not self._scoreboard.schedule.is_stopped:
                await bot.play(Turn(0, 1, self._job.stepwise), chooser)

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
                if bot in tokens:
                    await bot.client.take_up(tokens[bot])
                else:
                    await (bot.get_ready(0) if bot in patient else bot.client.open_wallet())
            except Refused as refusal:
                if bot in patient or refusal.code != "rate_limited":
                    raise
                self._scoreboard.throttle()

        self._bots = [Bot(self._scoreboard, place, self._kind(place)) for place in range(count)]
        patient, tokens = set(self._bots[:needed]), dict(zip(self._bots, self._job.tokens, strict=False))
        await enter(self._bots[0])
        await self._few_at_a_time(enter, self._bots[1:])
        admitted = [bot for bot in self._bots if bot.client.token]
        if self._job.keep_tokens:
            self._job.keep_tokens([bot.client.token or "" for bot in admitted])
        self._began = time.monotonic()
        if self._job.seconds is not None:
            asyncio.get_running_loop().call_later(self._job.seconds, self.stop)
        return admitted

    def _kind(self, place: int) -> type[BotClient]:
        """Half play only move by move, so that nothing in their wallets or connections marks them as bots."""
        if self._job.at_tables:
            return TerminalLookalike
        if self._job.stepwise:
            return (TerminalLookalike, PageLookalike)[place % 2]
        return (BotClient, TerminalLookalike, BotClient, PageLookalike)[place % 4]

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
