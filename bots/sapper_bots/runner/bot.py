"""One bot: it plays rounds under the referee, recovers from faults, and books what came of each."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Awaitable
from contextlib import AsyncExitStack, suppress

from sapper_bots.client.planner import Planner
from sapper_bots.client.seat import LOOK_SECONDS
from sapper_bots.client.solo import play_solo
from sapper_bots.errors import ConnectionLost
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.runner.bot_client import BotClient
from sapper_bots.runner.faults import Incident
from sapper_bots.runner.schedule import Turn
from sapper_bots.runner.scoreboard import Scoreboard
from sapper_engine.errors import Refused, SapperError
from sapper_engine.protocol import MAX_BATCH

# A server that still has no wallet for a bot that has waited as it was told, so often, will have none.
_WALLET_ATTEMPTS = 4
_HOUR = 3_600


class Bot:
    def __init__(self, scoreboard: Scoreboard, place: int) -> None:
        self._scoreboard, self._job = scoreboard, scoreboard.job
        urls, first = self._job.urls, place % len(self._job.urls)
        patience = self._job.patience if self._job.allow_faults else 0
        name = f"{self._job.name} {place + 1}" if place and self._job.name else self._job.name
        self.client = BotClient([*urls[first:], *urls[:first]], self._job.timeout, patience, name)
        self.client.is_lasting = self._job.keep_tokens is not None
        self.client.on_throttle = scoreboard.throttle
        self._frame_size = MAX_BATCH

    async def get_ready(self, stake: int) -> bool:
        """Be connected and able to pay, unless the run ends first."""
        schedule = self._scoreboard.schedule
        async with AsyncExitStack() as stack:
            for attempt in itertools.count():
                try:
                    await self.client.get_ready(stake)
                    return not schedule.is_stopped
                except Refused as refusal:
                    wait = refusal.retry_after
                    if attempt == _WALLET_ATTEMPTS or wait is None or not 0 <= wait <= _HOUR:
                        raise
                self._scoreboard.throttle()
                if attempt:
                    await schedule.sleep(wait)
                else:
                    # New wallets are limited by address, so the bots ask for theirs one after another.
                    await stack.enter_async_context(self._scoreboard.wallet_queue)
                if schedule.is_stopped:
                    break
        return False

    async def play(self, turn: Turn, planner: Planner) -> None:
        client, scoreboard, row, rules = self.client, self._scoreboard, turn.row, planner.rules
        if not (client.is_ready(rules.stake) or await self.get_ready(rules.stake)):
            return
        rounds = min(turn.rounds, client.counted // rules.stake)
        scoreboard.schedule.give_back(row, turn.rounds - rounds)
        if rounds > 1:
            await client.hold_links(rounds)
        frames = (scoreboard.outcome.stepwise if turn.is_stepwise else scoreboard.outcome.frames)[row]
        is_clean = False
        try:
            if rounds > 1:
                is_clean = await self._play_frame(row, planner, rounds)
            else:
                referee = Referee(rules, client.commitment, client.balance)
                is_clean = await self.see_through(row, referee, self._play_solo(referee, planner, turn))
        finally:
            frames.departed += not is_clean
            frames.clean += is_clean and (turn.is_stepwise or rounds == self._job.frame_size(row))

    async def see_through(self, row: int | None, referee: Referee, playing: Awaitable[Ruling]) -> bool:
        """Whatever happens to a round, find out how it ended, book it, and say whether no fault touched it.

        With no row, it doesn't count.
        """
        incident = None
        try:
            ruling = await playing
        except ConnectionLost as loss:
            incident = self._scoreboard.cut_off(self)
            ruling = await self._recover(referee, loss)
        self._book(row, referee, ruling, incident)
        if not (ruling.played or incident):
            await self.client.back_off("its entry was refused")
        return not (ruling.fault or incident)

    def _book(self, row: int | None, referee: Referee, ruling: Ruling, incident: Incident | None) -> None:
        scoreboard, client, (played, fault) = self._scoreboard, self.client, ruling
        if played:
            client.settled(played, referee.shown)
            scoreboard.receipt(client, row, referee, fault)
        if fault not in (None, "unstarted", "skipped") and not self._job.allow_faults:
            raise referee.foul(f"a round was {fault} against the bot's will")
        scoreboard.book(row, played, fault, incident)
        if played and not incident:
            client.cuts = 0
        if referee.skipped:
            # So that it can't happen twice.
            self._frame_size = 1

    async def _play_frame(self, row: int, planner: Planner, rounds: int) -> bool:
        """What is refused is sent again unchanged, to meet the same links, so refusing gains nothing."""
        client, rules = self.client, planner.rules
        # Only the first commitment is in hand. It fixes the others, which come with the replies.
        waiting = deque(
            Referee(rules, "" if place else client.commitment, client.counted) for place in range(rounds)
        )
        for referee in waiting:
            referee.pending = [referee.opening(planner.whole_round())]
        commitment, waited = client.commitment, 0.0
        while unanswered := len(waiting):
            referee = waiting[0]
            try:
                for reply in await client.batch([each.pending[0] for each in waiting]):
                    referee = waiting[0]
                    referee.commitment, referee.balance = commitment, client.counted
                    referee.hear([reply])
                    self._book(row, referee, referee.judge(is_chained=client.links > 1), None)
                    commitment = reply["commitment"]
                    waiting.popleft()
                    waited = 0
            except ConnectionLost as loss:
                raise referee.foul(f"a round was cut off: {loss}") from None
            except Refused as refusal:
                if refusal.code != "too_large" or len(waiting) == unanswered:
                    waited += await client.wait_out(refusal, waited)
        return True

    async def _play_solo(self, referee: Referee, planner: Planner, turn: Turn) -> Ruling:
        if self._job.whole_rounds and planner.plans_whole_rounds and not turn.is_stepwise:
            referee.pending = [referee.opening(planner.whole_round())]
        frame_size = 1 if turn.is_stepwise else self._frame_size
        # The seconds waited at each point of the round.
        waited: dict[int, float] = {}
        while True:
            try:
                return await play_solo(self.client.batch, referee, planner, frame_size)
            except Refused as refusal:
                if refusal.code == "store_full" and self._job.allow_faults:
                    raise ConnectionLost(refusal.message) from None
                so_far = waited.get(point := len(referee.exchanges), 0)
                waited[point] = so_far + await self.client.wait_out(refusal, so_far)

    async def _recover(self, referee: Referee, loss: ConnectionLost) -> Ruling:
        client = self.client
        if not self._job.allow_faults:
            self._scoreboard.schedule.stop()
            # The history's record makes better evidence, if it can still be had.
            with suppress(SapperError, TimeoutError):
                referee.judge_record(await asyncio.wait_for(client.read_back(), 2), client.balance)
            raise referee.foul(f"a round was cut off: {loss}")
        await client.back_off(loss)
        deadline = time.monotonic() + self._job.patience
        while referee.awaits_proof(history := await client.read_back()) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(LOOK_SECONDS)
        return referee.judge_record(history, client.balance)
