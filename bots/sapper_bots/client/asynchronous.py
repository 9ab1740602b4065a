"""The async client: one typed method for each operation."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Self

from sapper_bots.client.resuming import PAGE, ResumingSession
from sapper_bots.client.session import without_nones
from sapper_bots.errors import ConnectionLost
from sapper_bots.referee.checks import check_bank
from sapper_bots.replies import Event, typed
from sapper_engine.protocol.shapes import GameInfo, Leader, Odds, Round
from sapper_engine.protocol.tables import Table, TableInfo
from sapper_engine.rules.contract import Fields


class Client(ResumingSession):
    """A player on a Sapper server. Amounts are micros.

        async with Client("ws://127.0.0.1:8765") as client:
            round = await client.start("pattern", COIN, mines=3)
            round = await client.reveal(round.eligible[0])

    `balance`, `commitment`, `round`, `token` and `player` hold what the server last said. If the connection
    is lost, the client reconnects and goes on with the same round. It raises `ConnectionLost` if it can't.
    """

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, error: object, *_: object) -> None:
        # A program that fails has not chosen to give up its round.
        await self.close(keep_round=error is not None)

    @property
    def round(self) -> Round | None:
        """The open solo round, which may be one that was waiting in the wallet."""
        return typed(self.open_round, Round) if self.open_round else None

    @property
    def is_at_table(self) -> bool:
        return self._at_table and self.is_connected

    @property
    def has_unread_events(self) -> bool:
        return bool(self._events)

    async def games(self) -> list[GameInfo]:
        """The games on offer, with their options, stakes and settings."""
        return typed((await self._read("games")).get("games"), list[GameInfo])

    async def start(
        self, /, game: str, stake: int, *, client_seed: str | None = None, **options: int
    ) -> Round:
        """Stake on a new round. The client makes the client seed unless you give one."""
        await self.clear_the_way()
        seed = self.seed_for(self.commitment) if client_seed is None else client_seed
        return await self._play(
            "start", game=game, stake=stake, options=options, client_seed=seed, commitment=self.commitment
        )

    async def reveal(self, cell: int | None = None) -> Round:
        """Reveal a cell, or attempt the next step of a game that has no cells."""
        return await self._play("reveal", cell=cell)

    async def move(self, move: str | int) -> Round:
        """Make a move, by its name or its number."""
        return await self._play("move", move=move)

    async def bank(self) -> Round:
        """End the round and take its quote. A server that answers with a forfeit or a loss raises `Foul`."""
        ended = await self._play("bank")
        with self.vouching():
            check_bank(ended)
        return ended

    async def odds(self) -> list[Odds]:
        """The chance of each move on offer, and the quote after it."""
        return typed((await self._read("odds")).get("odds"), list[Odds])

    async def fetch_balance(self) -> int:
        """Ask the server for the balance."""
        return typed((await self._read("balance")).get("balance"), int)

    async def refill(self) -> int:
        """Top up a wallet that holds under 10 coins, and return its balance."""
        return typed((await self.request("refill")).get("balance"), int)

    async def history(self, limit: int | None = None, before: str | None = None) -> list[Round]:
        """Ended rounds, newest first. `before` is a round's id."""
        return typed((await self._read("history", limit=limit, before=before)).get("rounds"), list[Round])

    async def whole_history(self) -> AsyncIterator[Round]:
        """Every ended round that the server keeps, newest first."""
        before = None
        while page := await self.patiently(partial(self.history, PAGE, before)):
            for ended in page:
                yield ended
            before = page[-1].id

    async def leaderboard(self, period: str | None = None, limit: int | None = None) -> list[Leader]:
        """The named players with the most profit, for the `day` or for `all` time."""
        reply = await self._read("leaderboard", period=period, limit=limit)
        return typed(reply.get("leaders"), list[Leader])

    async def feed(self, on: bool = True) -> None:
        """Turn on or off the `feed` events: a sample of the rounds that end on the server."""
        await self.request("feed", on=on)

    async def guide(self, /, game: str, stake: int, *, target: int | None = None, **options: int) -> Fields:
        """The prize progression of a game, and the best way to reach a payout of `target`."""
        reply = await self._read("guide", game=game, stake=stake, options=options, target=target)
        return {name: value for name, value in reply.items() if name not in ("id", "ok")}

    async def tables(self) -> list[TableInfo]:
        """The open tables."""
        return typed((await self._read("tables")).get("tables"), list[TableInfo])

    async def sit(self, /, table: str, game: str | None = None, **options: int) -> Table:
        """Take a seat. The game and its options are for a table that isn't open yet."""
        return _table(await self.request("sit", table=table, game=game, options=options or None))

    async def watch(self, /, table: str, game: str | None = None, **options: int) -> Table:
        """Look on at a table."""
        return _table(await self.request("watch", table=table, game=game, options=options or None))

    async def enter(self, stake: int, commitment: str, *, client_seed: str | None = None) -> Table:
        """Stake on the table's coming round, whose commitment you have seen."""
        seed = self.seed_for(commitment) if client_seed is None else client_seed
        return _table(await self.request("enter", stake=stake, client_seed=seed, commitment=commitment))

    async def pick(self, cell: int) -> Table:
        """Make the move of this number for the whole table, in your turn."""
        return _table(await self.request("reveal", cell=cell))

    async def decide(self, *, bank: bool) -> Table:
        """At a table, bank or stay in the round."""
        return _table(await self.request("bank" if bank else "stay"))

    async def stand(self) -> None:
        """Leave the table."""
        await self.request("stand")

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

    async def _play(self, /, op: str, **fields: object) -> Round:
        return typed((await self.advance(without_nones({"op": op, **fields}))).get("round"), Round)

    async def _read(self, /, op: str, **fields: object) -> Fields:
        """A question changes nothing, so one whose answer was lost is asked again."""
        await self._live_connection()
        try:
            return await self.request(op, **fields)
        except ConnectionLost:
            return await self.request(op, **fields)

    async def _await_event(self) -> None:
        while not self._events:
            await self._live_connection()
            if not self._events:
                self._news.clear()
                await self._news.wait()


async def read_history(client: Client, limit: int = 1) -> list[Fields]:
    """The newest rounds as the server sent them, so that the referee sees every field."""
    return typed((await client.request("history", limit=limit)).get("rounds"), list[Fields])


def _table(reply: Fields) -> Table:
    return typed(reply.get("table"), Table)
