"""A bot's client. It keeps its own count of the balance, and checks each change outside a round."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from sapper_bots.client.asynchronous import Client, read_history
from sapper_bots.client.session import growing_delays
from sapper_bots.errors import ConnectionLost, Replaced, Unreachable
from sapper_bots.referee.foul import Foul, difference
from sapper_engine.errors import Refused, SapperError
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import OPENING_BALANCE, REFILL_BELOW, format_coins, refilled

_Result = TypeVar("_Result")

# A server that cuts a bot off this many times in a row is not having a passing fault.
_MAX_CUTS = 50
# Nor is one that has refused a request for this long, while the bot waited as it was told to.
_REFUSED_SECONDS = 10
# A server may need longer to check a game before it offers it.
_BUSY_SECONDS = 120
# How many of a wallet's last rounds are looked for in its history at the end.
_KEPT_ROUNDS = 10
# The referee holds the receipts of its own round, so these need only show what came before.
_KEPT_RECEIPTS = 12


def check_stake(most_staked: int) -> None:
    if most_staked > OPENING_BALANCE:
        raise SapperError(f"a bot stakes {format_coins(OPENING_BALANCE)} coins at most: a whole wallet")


class BotClient(Client):
    def __init__(
        self,
        urls: Sequence[str],
        timeout: float,
        patience: float = 0,
        name: str | None = None,
        *,
        receipts: bool = False,
    ) -> None:
        """Without `patience`, it tries once to come back after a fault."""
        super().__init__(urls, name=name, timeout=timeout, patience=patience, receipts=receipts)
        self.receipts = deque(maxlen=_KEPT_RECEIPTS)
        self._last_rounds: deque[Fields] = deque(maxlen=_KEPT_ROUNDS)
        # How often a round was lost since one last went well.
        self.cuts = 0
        # The balance between rounds by the bot's own count, whatever the server may have said since.
        self.counted = 0
        # Whether it must keep its wallet, and not change to a new one when that runs low.
        self.is_lasting = False
        self.on_throttle: Callable[[], None] = lambda: None

    async def open_wallet(self) -> None:
        if self.token:
            await self.check_kept()
        await self.close()
        self.token = None
        self._last_rounds.clear()
        try:
            await self.connect()
        except (Unreachable, ConnectionLost):
            # A limit on new wallets is for the run to wait out, and only a fault is for the bot.
            await self.connect(self._patience)
        self._expect("in a new wallet", OPENING_BALANCE)

    async def take_up(self, token: str) -> None:
        """A wallet of an earlier run."""
        self.token = token
        try:
            await self.connect(self._patience)
        except Refused as refusal:
            self.token = None
            if refusal.code != "unknown_token":
                raise
            raise SapperError(
                "the server has no wallet for a token in --wallet: remove its line to open a new one"
            ) from None
        await self.clear_the_way()
        self.counted = self.balance

    def is_ready(self, needed: int) -> bool:
        return self.is_connected and self.balance == self.counted >= needed

    async def get_ready(self, needed: int) -> None:
        """Be connected and able to pay. Topping up between rounds lets every round that begins be counted."""
        if self.token is None:
            await self.open_wallet()
        elif not self.is_connected:
            await self.reconnect(self._patience)
            self._expect("on a new connection", self.counted)
        self._expect("between rounds", self.counted)
        while self.counted < needed:
            check_stake(needed)
            if self.is_lasting and self.counted >= REFILL_BELOW:
                held, limit = format_coins(self.counted), format_coins(REFILL_BELOW)
                raise SapperError(
                    f"the wallet's {held} coins can't pay the stake, and a refill takes under {limit}"
                )
            await (self._refill() if self.counted < REFILL_BELOW else self.open_wallet())

    def settled(self, profit: int, shown: Fields, *, after_unseen: bool = False) -> None:
        """The referee has passed a round. `after_unseen` if it is the last of many that came as one."""
        self.counted += profit
        if after_unseen:
            self._last_rounds.clear()
        self._last_rounds.append(shown)

    async def check_kept(self) -> None:
        """Come back on a new connection, which must find the balance and the last rounds stored."""
        history = await self.read_back(2 * _KEPT_ROUNDS)
        self._expect("on a new connection", self.counted)
        records = {str(record.get("id")): record for record in history}
        for told in reversed(self._last_rounds):
            if (record := records.get(str(told.get("id")))) is None:
                raise self._foul("on a new connection, a round is missing from the history", told)
            stored = {name: value for name, value in told.items() if name not in ("scene", "lead_up")}
            if found := difference(stored, record):
                raise self._foul(f"the history has changed a round: {found}", told)
            # A server may be set to keep only a few.
            if record is history[-1]:
                break

    async def read_back(self, limit: int = 1) -> list[Fields]:
        """Get the wallet back on a new connection, and return its newest rounds."""
        deadline, delays = time.monotonic() + self._patience, growing_delays()
        while True:
            try:
                await self.reconnect(deadline - time.monotonic())
                return await read_history(self, limit)
            except ConnectionLost as loss:
                if isinstance(loss, Replaced) or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(next(delays))

    async def reconnect(self, patience: float) -> None:
        try:
            await super().reconnect(patience)
        except Refused as refusal:
            if refusal.code == "unknown_token":
                raise self._foul("the server has lost a wallet") from None
            raise

    async def request(self, /, op: str, **fields: object) -> Fields:
        return await self.patiently(partial(super().request, op, **fields))

    async def patiently(self, ask: Callable[[], Awaitable[_Result]]) -> _Result:
        waited = 0.0
        while True:
            try:
                return await ask()
            except Refused as refusal:
                wait, is_busy = refusal.retry_after, refusal.code == "busy"
                if wait is None or not 0 <= wait <= self._timeout:
                    raise
                if is_busy and waited >= _BUSY_SECONDS:
                    raise SapperError(f"a bot has waited {waited:.0f} s in vain: {refusal}") from None
                if not is_busy and waited >= _REFUSED_SECONDS:
                    reason = f"the server went on refusing a bot that had waited {waited:.0f} s: {refusal}"
                    raise self._foul(reason) from None
            if not is_busy:
                self.on_throttle()
            # A server counts refusals that come in a row against a client, so leave it time to forget.
            await asyncio.sleep(pause := max(wait, 0.1) if is_busy else wait + 1)
            waited += pause

    async def back_off(self, cause: object) -> None:
        self.cuts += 1
        if self.cuts > _MAX_CUTS:
            raise SapperError(f"a bot was cut off {_MAX_CUTS} times in a row: {cause}")
        await asyncio.sleep(0.01 * self.cuts)

    async def _refill(self) -> None:
        with suppress(ConnectionLost):
            await self.refill()
            return self._expect("after a refill", refilled(self.counted))
        await self.back_off("its refill got no answer")
        await self.reconnect(self._patience)
        return self._expect("after a refill that was cut off", self.counted, refilled(self.counted))

    async def _come_back(self, failure: SapperError) -> None:
        """A bot comes back only where it can check the balance that it finds."""
        raise failure

    def _expect(self, when: str, *balances: int) -> None:
        if self.balance not in balances:
            raise self._foul(f"the balance {when} should be {balances[-1]} micros, not {self.balance}")
        self.counted = self.balance

    def _foul(self, reason: str, ended: Fields | None = None) -> Foul:
        return self.vouch(Foul(reason, {"round": ended, "wallet": self.player.id}))
