"""The async client: one typed method for each operation."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Self

from sapper_bots.client.session import ClientSession
from sapper_bots.referee.referee import fresh_seed
from sapper_bots.replies import Event, typed
from sapper_engine.protocol.shapes import GameInfo, Leader, Odds, Round, Table, TableInfo
from sapper_engine.rules.contract import Fields

_PAGE = 100


class Client(ClientSession):
    """A player on a Sapper server. Amounts are micros.

        async with Client("ws://127.0.0.1:8765") as client:
            round = await client.start("pattern", COIN, mines=3)
            round = await client.reveal(round.eligible[0])

    `balance`, `commitment`, `token` and `player` hold what the server last said. A lost connection
    raises `ConnectionLost` once, if it cost anything, and the next call reconnects to the same wallet.
    """

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.close()

    async def games(self) -> list[GameInfo]:
        """The games on offer, with their options, stakes and settings."""
        return typed((await self.request("games")).get("games"), list[GameInfo])

    async def start(
        self, /, game: str, stake: int, *, client_seed: str | None = None, **options: int
    ) -> Round:
        """Stake on a new round. The client seed is fresh unless you give one."""
        # A new connection has a new commitment, which must be in hand before the seed is chosen.
        await self._live_connection()
        seed = fresh_seed() if client_seed is None else client_seed
        reply = await self.request(
            "start", game=game, stake=stake, options=options, client_seed=seed, commitment=self.commitment
        )
        return typed(reply.get("round"), Round)

    async def reveal(self, cell: int | None = None) -> Round:
        """Reveal a cell, or attempt the next step of a game that has no cells."""
        return typed((await self.request("reveal", cell=cell)).get("round"), Round)

    async def move(self, move: str | int) -> Round:
        """Make a move, by its name or its number."""
        return typed((await self.request("move", move=move)).get("round"), Round)

    async def bank(self) -> Round:
        """End the round and take its quote."""
        return typed((await self.request("bank")).get("round"), Round)

    async def odds(self) -> list[Odds]:
        """The chance of each eligible reveal, and the quote after it."""
        return typed((await self.request("odds")).get("odds"), list[Odds])

    async def fetch_balance(self) -> int:
        """Ask the server for the balance."""
        return typed((await self.request("balance")).get("balance"), int)

    async def refill(self) -> int:
        """Top up a wallet that holds under 10 coins, and return its balance."""
        return typed((await self.request("refill")).get("balance"), int)

    async def history(self, limit: int | None = None, before: str | None = None) -> list[Round]:
        """Ended rounds, newest first. `before` is a round's id."""
        return typed((await self.request("history", limit=limit, before=before)).get("rounds"), list[Round])

    async def whole_history(self) -> AsyncIterator[Round]:
        """Every ended round that the server keeps, newest first."""
        before = None
        while page := await self._patiently(partial(self.history, _PAGE, before)):
            for ended in page:
                yield ended
            before = page[-1].id

    async def leaderboard(self, period: str | None = None, limit: int | None = None) -> list[Leader]:
        """The named players with the most profit, for the `day` or for `all` time."""
        reply = await self.request("leaderboard", period=period, limit=limit)
        return typed(reply.get("leaders"), list[Leader])

    async def feed(self, on: bool = True) -> None:
        """Turn on or off the `feed` events: a sample of the rounds that end on the server."""
        await self.request("feed", on=on)

    async def guide(self, /, game: str, stake: int, *, target: int | None = None, **options: int) -> Fields:
        """The prize progression of a game, and the best way to reach a payout of `target`."""
        reply = await self.request("guide", game=game, stake=stake, options=options, target=target)
        return {name: value for name, value in reply.items() if name not in ("id", "ok")}

    async def tables(self) -> list[TableInfo]:
        """The open tables."""
        return typed((await self.request("tables")).get("tables"), list[TableInfo])

    async def sit(self, /, table: str, game: str | None = None, **options: int) -> Table:
        """Take a seat. The game and its options are for a table that isn't open yet."""
        return self._joined(await self.request("sit", table=table, game=game, options=options or None))

    async def watch(self, /, table: str, game: str | None = None, **options: int) -> Table:
        """Look on at a table."""
        return self._joined(await self.request("watch", table=table, game=game, options=options or None))

    async def enter(self, stake: int, commitment: str, *, client_seed: str | None = None) -> Table:
        """Stake on the table's coming round, whose commitment you have seen."""
        seed = fresh_seed() if client_seed is None else client_seed
        return _table(await self.request("enter", stake=stake, client_seed=seed, commitment=commitment))

    async def pick(self, cell: int) -> Table:
        """Reveal a cell for the whole table, in your turn."""
        return _table(await self.request("reveal", cell=cell))

    async def decide(self, *, bank: bool) -> Table:
        """After a safe reveal at a table, bank or stay."""
        return _table(await self.request("bank" if bank else "stay"))

    async def stand(self) -> None:
        """Leave the table."""
        await self.request("stand")
        self._at_table = False

    async def next_event(self, timeout: float | None = None) -> Event | None:
        """The oldest unread event, or None if none comes in `timeout` seconds."""
        try:
            if not self._events:
                async with asyncio.timeout(timeout):
                    await self._await_event()
        except TimeoutError:
            return None
        message = self._events.popleft()
        return typed({**message, "fields": message}, Event)

    async def events(self) -> AsyncIterator[Event]:
        """Every event, as it comes."""
        while event := await self.next_event():
            yield event

    def _joined(self, reply: Fields) -> Table:
        self._at_table = True
        return _table(reply)


def _table(reply: Fields) -> Table:
    return typed(reply.get("table"), Table)
