"""A bot's connection. It never reconnects by itself, and checks each change of balance outside a round."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence

from sapper_bots.client import Client
from sapper_bots.errors import ConnectionLost
from sapper_bots.job import Scoreboard
from sapper_bots.link import Link
from sapper_bots.referee import Foul, difference
from sapper_bots.replies import typed
from sapper_engine.errors import Refused, SapperError
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import OPENING_BALANCE, REFILL_BELOW, format_coins, refilled

# A server that cuts a bot off this many times in a row is not having a passing fault.
_MAX_CUTS = 50
# Nor is one that has refused everything for this long, while the bot waited as it was told to.
_REFUSED_SECONDS = 10
# How many of a wallet's last rounds are looked for in its history at the end.
_KEPT_ROUNDS = 10


class Wallet(Client):
    def __init__(self, scoreboard: Scoreboard, place: int) -> None:
        job = scoreboard.job
        first = place % len(job.urls)
        urls: Sequence[str] = [*job.urls[first:], *job.urls[:first]]
        super().__init__(urls, timeout=job.timeout)
        self._job = job
        self._scoreboard = scoreboard
        self._last_rounds: deque[Fields] = deque(maxlen=_KEPT_ROUNDS)
        self._waited = 0.0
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
        if self.token:
            await self.check_kept()
        self.token = None
        self._last_rounds.clear()
        await self.connect(self._job.patience if self._job.allow_faults else 0)
        self._expect("in a new wallet", OPENING_BALANCE)

    async def batch(self, requests: list[Fields]) -> list[Fields]:
        replies = await super().batch(requests)
        if self._waited and replies[0].get("ok") is True:
            self._waited = 0
        return replies

    def settled(self, ended: Fields, balance: int) -> None:
        """The referee has passed a round, and the balance after it."""
        self.counted = balance
        self._last_rounds.append(ended)
        self._scoreboard.receipt(self.player.id, ended)

    async def check_kept(self) -> None:
        """Come back on a new connection, which must find the balance and the last rounds stored."""
        history = await self.resume(limit=2 * _KEPT_ROUNDS)
        records = {str(record.get("id")): record for record in history}
        for told in reversed(self._last_rounds):
            if (record := records.get(str(told.get("id")))) is None:
                raise self._foul("on a new connection, a round is missing from the history", told)
            if not told.items() <= record.items():
                raise self._foul(f"the history has changed a round: {difference(told, record)}", told)
            # A server may be set to keep only a few.
            if record is history[-1]:
                break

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

    async def resume(self, limit: int = 1) -> list[Fields]:
        """Reconnect between rounds, which must find the wallet as it was left. Returns its newest rounds."""
        history = await self._reconnect(self._job.patience if self._job.allow_faults else 0, limit)
        self._expect("on a new connection", self.counted)
        return history

    async def recover(self, patience: float) -> Fields | None:
        """Get the wallet back, and return the newest round of its history."""
        return next(iter(await self._reconnect(patience, 1)), None)

    async def newest_round(self) -> Fields | None:
        return next(iter(await self._history(1)), None)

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
        if self._waited >= _REFUSED_SECONDS:
            raise self._foul(
                f"the server went on refusing a bot that had waited {self._waited:.0f} s: {refusal}"
            )
        # A server counts refusals that come in a row against a client, so leave it time to forget.
        self._waited += refusal.retry_after + 1
        await asyncio.sleep(refusal.retry_after + 1)

    async def _reconnect(self, patience: float, limit: int) -> list[Fields]:
        deadline = time.monotonic() + patience
        while True:
            try:
                await self.connect(deadline - time.monotonic())
                return await self._history(limit)
            except Refused as refusal:
                if refusal.code == "unknown_token":
                    raise self._foul("the server has lost a wallet") from None
                if refusal.retry_after is None or time.monotonic() > deadline:
                    raise
            except ConnectionLost:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.1)

    async def _history(self, limit: int) -> list[Fields]:
        while True:
            try:
                return typed((await self.request("history", limit=limit)).get("rounds"), list[Fields])
            except Refused as refusal:
                await self.wait_out(refusal)

    async def _live_link(self) -> Link:
        if self._link is None or self._link.failure:
            raise (self._link and self._link.failure) or ConnectionLost("the bot is not connected")
        return self._link

    def _expect(self, when: str, *balances: int) -> None:
        if self.balance not in balances:
            raise self._foul(f"the balance {when} should be {balances[-1]} micros, not {self.balance}")
        self.counted = self.balance

    def _foul(self, reason: str, ended: Fields | None = None) -> Foul:
        return Foul(reason, {"round": ended, "wallet": self.player.id})
