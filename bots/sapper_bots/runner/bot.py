"""One bot: it plays rounds under the referee, recovers from faults, and books what came of each."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress

from sapper_bots.client.planner import Planner
from sapper_bots.client.seat import LOOK_SECONDS
from sapper_bots.client.solo import play_solo
from sapper_bots.errors import ConnectionLost
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.runner.bot_client import BotClient
from sapper_bots.runner.scoreboard import Scoreboard
from sapper_engine.errors import Refused, SapperError
from sapper_engine.protocol import MAX_BATCH


class Bot:
    def __init__(self, scoreboard: Scoreboard, place: int) -> None:
        self._scoreboard, self._job = scoreboard, scoreboard.job
        urls, first = self._job.urls, place % len(self._job.urls)
        patience = self._job.patience if self._job.allow_faults else 0
        self.client = BotClient([*urls[first:], *urls[:first]], self._job.timeout, patience)
        self._frame_size = MAX_BATCH

    async def play_alone(self, planners: list[Planner]) -> None:
        """`planners` has one for each row."""
        client = self.client
        while (row := self._scoreboard.take()) is not None:
            planner = planners[row]
            await client.get_ready(planner.rules.stake)
            referee = Referee(planner.rules, client.commitment, client.balance)
            await self.see_through(row, referee, self._play_solo(referee, planner))
            if referee.skipped:
                # So that it can't happen twice.
                self._frame_size = 1

    async def see_through(self, row: int | None, referee: Referee, playing: Awaitable[Ruling]) -> None:
        """Whatever happens to a round, find out how it ended, and book it. With no row, it doesn't count."""
        scoreboard, client, incident = self._scoreboard, self.client, None
        try:
            played, fault = await playing
        except ConnectionLost as loss:
            incident = scoreboard.cut_off(self)
            played, fault = await self._recover(referee, loss)
        if played:
            client.settled(played, referee.shown)
            scoreboard.receipt(client.player.id, referee, fault)
        if fault not in (None, "unstarted", "skipped") and not self._job.allow_faults:
            raise referee.foul(f"a round was {fault} against the bot's will")
        scoreboard.book(row, played, fault, incident)
        if played and not incident:
            client.cuts = 0
        elif not incident:
            await client.back_off("its entry was refused")

    async def _play_solo(self, referee: Referee, planner: Planner) -> Ruling:
        # The seconds waited at each point of the round.
        waited: dict[int, float] = {}
        while True:
            try:
                return await play_solo(self.client.batch, referee, planner, self._frame_size)
            except Refused as refusal:
                if refusal.code == "store_full" and self._job.allow_faults:
                    raise ConnectionLost(refusal.message) from None
                so_far = waited.get(point := len(referee.exchanges), 0)
                waited[point] = so_far + await self.client.wait_out(refusal, so_far)

    async def _recover(self, referee: Referee, loss: ConnectionLost) -> Ruling:
        client = self.client
        if not self._job.allow_faults:
            self._scoreboard.stopping = True
            # The history's record makes better evidence, if it can still be had.
            with suppress(SapperError, TimeoutError):
                referee.judge_record(await asyncio.wait_for(client.read_back(), 2), client.balance)
            raise referee.foul(f"a round was cut off: {loss}")
        await client.back_off(loss)
        deadline = time.monotonic() + self._job.patience
        while referee.awaits_proof(history := await client.read_back()) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(LOOK_SECONDS)
        return referee.judge_record(history, client.balance)
