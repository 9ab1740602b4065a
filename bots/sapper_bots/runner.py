"""Running a job's bots in one event loop.

run = Run(Job(urls, rows, rounds=10_000, allow_faults=True), on_receipt=keep)
outcome = await run.play()        # `run.stop()` ends it early, and `run.outcome` is live
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from sapper_bots.job import Job, OnReceipt, Outcome, Scoreboard
from sapper_bots.link import Link, socket_url
from sapper_bots.party import seat_parties
from sapper_bots.planner import Planner
from sapper_bots.replies import accepted, typed
from sapper_bots.seated import SeatedBot
from sapper_bots.solo import SoloBot
from sapper_bots.wallet import Wallet
from sapper_engine.errors import Refused, SapperError
from sapper_engine.protocol.shapes import GameInfo

# How many bots connect at once, to stay inside the server's listening backlog.
_CONNECTING = 64
# After a failure or Ctrl-C, how long the rounds in play get to finish.
_GRACE_SECONDS = 3


async def published_games(url: str, timeout: float = 10) -> dict[str, GameInfo]:
    """What a server offers. Asking opens no wallet."""
    link = Link(socket_url(url), timeout, heard=lambda _: None, ended=lambda: None)
    await link.open(None)
    try:
        (reply,) = await link.send([{"op": "games"}])
    finally:
        await link.close()
    return {game.name: game for game in typed(accepted(reply).get("games"), list[GameInfo])}


class Run:
    def __init__(self, job: Job, on_receipt: OnReceipt | None = None) -> None:
        self._job = job
        self._scoreboard = Scoreboard(job, on_receipt)
        self._wallets: list[Wallet] = []
        self._grace: asyncio.Timeout | None = None
        self.outcome = self._scoreboard.outcome

    async def play(self) -> Outcome:
        """Whatever the server does wrong is in the outcome, and is not raised."""
        began = time.monotonic()
        if self._job.seconds is not None:
            asyncio.get_running_loop().call_later(self._job.seconds, self.stop)
        try:
            await self._play_all()
            self.outcome.seconds = time.monotonic() - began
            if not (self.outcome.foul or self.outcome.error):
                await self._few_at_a_time(Wallet.check_kept, [each for each in self._wallets if each.token])
        finally:
            await asyncio.gather(*(wallet.close() for wallet in self._wallets))
        return self.outcome

    def stop(self) -> None:
        """Begin no more rounds. Those in play are finished and checked."""
        self._scoreboard.stopping = True

    def interrupt(self) -> None:
        """Stop, and don't wait long for a server that is slow."""
        self.outcome.interrupted = True
        self._wind_down()

    async def _play_all(self) -> None:
        try:
            async with asyncio.timeout(None) as self._grace:
                await self._guarded(self._play_seated() if self._job.at_tables else self._play_solo())
        except TimeoutError:
            # They may be the very rounds that would have won.
            self._scoreboard.fail(SapperError("the run ended with rounds that the server had not finished"))
        finally:
            self._grace = None

    async def _play_solo(self) -> None:
        job = self._job
        wallets = await self._open_wallets(min(job.connections, job.rounds * len(job.rows)))
        shared = [Planner(rules, policy) for rules, policy in job.rows]
        bots = [
            SoloBot(self._scoreboard, wallet, [each.for_one_bot() for each in shared]) for wallet in wallets
        ]
        await self._together([bot.play() for bot in bots])

    async def _play_seated(self) -> None:
        seats = [(party, row) for party in seat_parties(self._job, self._scoreboard) for row in party.rows]
        wallets = await self._open_wallets(len(seats))
        if len(wallets) < len(seats):
            raise SapperError(f"the server let in {len(wallets)} of {len(seats)} bots: use fewer connections")
        bots = [
            SeatedBot(self._scoreboard, wallet, party, row, Planner(*self._job.rows[row]).for_one_bot())
            for wallet, (party, row) in zip(wallets, seats, strict=True)
        ]
        await self._together([bot.play() for bot in bots])

    async def _open_wallets(self, count: int) -> list[Wallet]:
        """As many as the server allows one address, up to `count`."""

        async def open_one(wallet: Wallet) -> None:
            try:
                await wallet.open()
            except Refused as refusal:
                if refusal.code != "rate_limited":
                    raise

        self._wallets = [Wallet(self._scoreboard, place) for place in range(count)]
        await self._wallets[0].open()
        await self._few_at_a_time(open_one, self._wallets[1:])
        opened = [wallet for wallet in self._wallets if wallet.token]
        self._scoreboard.bots = len(opened)
        return opened

    async def _few_at_a_time(
        self, connect: Callable[[Wallet], Awaitable[None]], wallets: list[Wallet]
    ) -> None:
        turns = asyncio.Semaphore(_CONNECTING)

        async def in_turn(wallet: Wallet) -> None:
            async with turns:
                await connect(wallet)

        await self._together([in_turn(wallet) for wallet in wallets])

    async def _together(self, work: list[Coroutine[Any, Any, None]]) -> None:
        async with asyncio.TaskGroup() as group:
            for coroutine in work:
                group.create_task(self._guarded(coroutine))

    async def _guarded(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except SapperError as error:
            self._scoreboard.fail(error)
            self._wind_down()

    def _wind_down(self) -> None:
        self.stop()
        if self._grace and self._grace.when() is None:
            self._grace.reschedule(asyncio.get_running_loop().time() + _GRACE_SECONDS)
