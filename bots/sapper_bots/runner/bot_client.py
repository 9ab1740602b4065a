"""A bot's client. It never reconnects by itself, and checks each change of balance outside a round."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence

from sapper_bots.client.asynchronous import Client
from sapper_bots.client.connection import ClientConnection
from sapper_bots.client.session import read_history
from sapper_bots.errors import ConnectionLost
from sapper_bots.referee.foul import Foul, difference
from sapper_engine.errors import Refused, SapperError
from sapper_engine.protocol import MAX_CHAIN
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import OPENING_BALANCE, REFILL_BELOW, format_coins, refilled
from sapper_engine.rules.round import Round

# A server that cuts a bot off this many times in a row is not having a passing fault.
_MAX_CUTS = 50
# Nor is one that has refused everything for this long, while the bot waited as it was told to.
_REFUSED_SECONDS = 10
# How many of a wallet's last rounds are looked for in its history at the end.
_KEPT_ROUNDS = 10


def check_stake(stake: int) -> None:
    if stake > OPENING_BALANCE:
        raise SapperError(f"a bot stakes {format_coins(OPENING_BALANCE)} coins at most: a whole wallet")


class BotClient(Client):
    def __init__(
        self, urls: Sequence[str], timeout: float, patience: float = 0, name: str | None = None
    ) -> None:
        """Without `patience`, it puts up with no fault."""
        super().__init__(urls, name=name, timeout=timeout, patience=patience)
        self._last_rounds: deque[Fields] = deque(maxlen=_KEPT_ROUNDS)
        # How often the connection was lost since a round last went well.
        self.cuts = 0
        # The balance between rounds by the bot's own count, whatever the server may have said since.
        self.counted = 0
        # How many seeds of a chain are still to be played.
        self.links = 0
        # Whether it must keep its wallet, and not change to a new one when that runs low.
        self.is_lasting = False
        self.on_throttle: Callable[[], None] = lambda: None

    @property
    def is_at_table(self) -> bool:
        return self._at_table and self.is_connected

    @property
    def is_connected(self) -> bool:
        return self._connection is not None and self._connection.core.failure is None

    async def open_wallet(self) -> None:
        if self.token:
            await self.check_kept()
        await self.close()
        self.token = None
        self._last_rounds.clear()
        await self.connect(self._patience)
        self._expect("in a new wallet", OPENING_BALANCE)

    async def resume(self, token: str) -> None:
        """Take up a wallet of an earlier run."""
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
        self.counted = self.balance

    def is_ready(self, stake: int) -> bool:
        return self.is_connected and self.balance == self.counted >= stake

    async def hold_links(self, rounds: int) -> None:
        """Have a commitment that fixes the seeds of so many rounds."""
        if self.links < rounds:
            await self.request("chain", rounds=MAX_CHAIN)
            self.links = MAX_CHAIN

    async def get_ready(self, stake: int) -> None:
        """Be connected and able to pay. Topping up between rounds lets every round that begins be counted."""
        if self.token is None:
            await self.open_wallet()
        elif not self.is_connected:
            await self._reconnect(self._patience)
            self._expect("on a new connection", self.counted)
        self._expect("between rounds", self.counted)
        while self.counted < stake:
            check_stake(stake)
            if self.is_lasting and self.counted >= REFILL_BELOW:
                held, limit = format_coins(self.counted), format_coins(REFILL_BELOW)
                raise SapperError(
                    f"the wallet's {held} coins can't pay the stake, and a refill takes under {limit}"
                )
            await (self._refill() if self.counted < REFILL_BELOW else self.open_wallet())

    def settled(self, played: Round, shown: Fields) -> None:
        """The referee has passed a round."""
        self.counted += played.payout - played.rules.stake
        self.links -= 1
        self._last_rounds.append(shown)

    async def check_kept(self) -> None:
        """Come back on a new connection, which must find the balance and the last rounds stored."""
        history = await self.read_back(2 * _KEPT_ROUNDS)
        self._expect("on a new connection", self.counted)
        records = {str(record.get("id")): record for record in history}
        for told in reversed(self._last_rounds):
            if (record := records.get(str(told.get("id")))) is None:
                raise self._foul("on a new connection, a round is missing from the history", told)
            if found := difference(told, record):
                raise self._foul(f"the history has changed a round: {found}", told)
            # A server may be set to keep only a few.
            if record is history[-1]:
                break

    async def read_back(self, limit: int = 1) -> list[Fields]:
        """Get the wallet back on a new connection, and return its newest rounds."""
        deadline = time.monotonic() + self._patience
        while True:
            try:
                await self._reconnect(deadline - time.monotonic())
                return await read_history(self, limit)
            except ConnectionLost:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.1)

    async def request(self, /, op: str, **fields: object) -> Fields:
        waited = 0.0
        while True:
            try:
                return await super().request(op, **fields)
            except Refused as refusal:
                waited += await self.wait_out(refusal, waited)

    async def wait_out(self, refusal: Refused, waited: float) -> float:
        """Pause for a refusal that will pass, and say for how long. Any other is raised."""
        if refusal.retry_after is None or not 0 <= refusal.retry_after <= self._timeout:
            raise refusal
        if waited >= _REFUSED_SECONDS:
            raise self._foul(f"the server went on refusing a bot that had waited {waited:.0f} s: {refusal}")
        self.on_throttle()
        # A server counts refusals that come in a row against a client, so leave it time to forget.
        await asyncio.sleep(pause := refusal.retry_after + 1)
        return pause

    async def back_off(self, cause: object) -> None:
        self.cuts += 1
        if self.cuts > _MAX_CUTS:
            raise SapperError(f"a bot was cut off {_MAX_CUTS} times in a row: {cause}")
        await asyncio.sleep(0.01 * self.cuts)

    async def _refill(self) -> None:
        try:
            await self.refill()
        except ConnectionLost as loss:
            if not self._patience:
                raise
            await self.back_off(loss)
            await self._reconnect(self._patience)
            self._expect("after a refill that was cut off", self.counted, refilled(self.counted))
        else:
            self._expect("after a refill", refilled(self.counted))

    async def _reconnect(self, patience: float) -> None:
        try:
            await self.connect(patience)
        except Refused as refusal:
            if refusal.code == "unknown_token":
                raise self._foul("the server has lost a wallet") from None
            raise

    async def _greet(self) -> None:
        self.links = 0
        await super()._greet()

    async def _live_connection(self) -> ClientConnection:
        if self._connection is None:
            raise ConnectionLost("the bot is not connected")
        if failure := self._connection.core.failure:
            raise failure
        return self._connection

    def _expect(self, when: str, *balances: int) -> None:
        if self.balance not in balances:
            raise self._foul(f"the balance {when} should be {balances[-1]} micros, not {self.balance}")
        self.counted = self.balance

    def _foul(self, reason: str, ended: Fields | None = None) -> Foul:
        return Foul(reason, {"round": ended, "wallet": self.player.id})
