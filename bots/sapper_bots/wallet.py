"""A bot's connection. It never reconnects by itself, and checks each change of balance outside a round."""

import asyncio
import time
from collections.abc import Sequence

from sapper_bots.client import Client
from sapper_bots.errors import ConnectionLost
from sapper_bots.job import Job
from sapper_bots.link import Link
from sapper_bots.referee import Foul
from sapper_bots.replies import typed
from sapper_engine.errors import Refused, SapperError
from sapper_engine.game import Fields
from sapper_engine.money import OPENING_BALANCE, REFILL_BELOW, format_coins, refilled

# A server that cuts a bot off this many times in a row is not having a passing fault.
_MAX_CUTS = 50


class Wallet(Client):
    def __init__(self, job: Job, place: int) -> None:
        first = place % len(job.urls)
        urls: Sequence[str] = [*job.urls[first:], *job.urls[:first]]
        super().__init__(urls, timeout=job.timeout)
        self._job = job
        # How often the connection was lost since a round last went well.
        self.cuts = 0
        # The balance between rounds by the bot's own count, whatever the server may have said since.
        self.counted = 0

    @property
    def is_at_table(self) -> bool:
        return self._at_table

    @property
    def is_connected(self) -> bool:
        return self._link is not None and self._link.failure is None

    async def open(self) -> None:
        """Begin afresh, with a new wallet."""
        self.token = None
        await self.connect(self._job.patience if self._job.allow_faults else 0)
        self._expect("in a new wallet", OPENING_BALANCE)

    def can_pay(self, stake: int) -> bool:
        self._expect("between rounds", self.counted)
        return self.counted >= stake

    async def top_up(self, stake: int) -> None:
        """Between rounds, so that every round that began is played out and counted."""
        if stake > OPENING_BALANCE:
            raise SapperError(f"a bot can stake {format_coins(OPENING_BALANCE)} coins at most: all it has")
        before = self.counted
        if before >= REFILL_BELOW:
            return await self.open()
        try:
            await self.refill()
        except Refused as refusal:
            await self.wait_out(refusal)
        except ConnectionLost as loss:
            if not self._job.allow_faults:
                raise
            await self.back_off(loss)
            await self.recover(self._job.patience)
            self._expect("after a refill that was cut off", before, refilled(before))
        else:
            self._expect("after a refill", refilled(before))
        return None

    async def resume(self) -> None:
        """Reconnect between rounds, which must find the wallet as it was left."""
        await self.recover(self._job.patience if self._job.allow_faults else 0)
        self._expect("after reconnecting", self.counted)

    async def recover(self, patience: float) -> Fields | None:
        """Get the wallet back, and return the newest round of its history."""
        deadline = time.monotonic() + patience
        while True:
            try:
                await self.connect(deadline - time.monotonic())
                return await self.newest_round()
            except Refused as refusal:
                if refusal.code == "unknown_token":
                    raise self._foul("the server has lost a wallet") from None
                if refusal.retry_after is None or time.monotonic() > deadline:
                    raise
            except ConnectionLost:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.1)

    async def newest_round(self) -> Fields | None:
        while True:
            try:
                rounds = typed((await self.request("history", limit=1)).get("rounds"), list[Fields])
                return rounds[0] if rounds else None
            except Refused as refusal:
                await self.wait_out(refusal)

    async def back_off(self, loss: ConnectionLost) -> None:
        self.cuts += 1
        if self.cuts > _MAX_CUTS:
            raise SapperError(f"a bot was cut off {_MAX_CUTS} times in a row: {loss}")
        await asyncio.sleep(0.01 * self.cuts)

    def forget_events(self) -> None:
        self._events.clear()

    async def wait_out(self, refusal: Refused) -> None:
        """Pause for a refusal that will pass, and raise any other."""
        if refusal.retry_after is None or not 0 <= refusal.retry_after <= self._job.timeout:
            raise refusal
        # A server counts refusals that come in a row against a client, so leave it time to forget.
        await asyncio.sleep(refusal.retry_after + 1)

    async def _live_link(self) -> Link:
        if self._link is None or self._link.failure:
            raise (self._link and self._link.failure) or ConnectionLost("the bot is not connected")
        return self._link

    def _expect(self, when: str, *balances: int) -> None:
        if self.balance not in balances:
            raise self._foul(f"the balance {when} should be {balances[-1]} micros, not {self.balance}")
        self.counted = self.balance

    def _foul(self, reason: str) -> Foul:
        return Foul(reason, {"round": None, "wallet": self.player.id})
