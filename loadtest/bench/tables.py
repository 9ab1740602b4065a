"""How soon a reveal reaches everyone at a table."""

import asyncio
import random
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack

from loadtest.bench.figures import Figure, noted, p99_ms, under
from loadtest.bench.players import MOVES, Player, joined, metered, new_players, until
from loadtest.bench.scale import ROUNDS, side_by_side
from loadtest.bench.servers import Server, product
from loadtest.boards import SEATS, has_ended, shows_reveal
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN

TABLES, WATCHERS = 250, 1_000
_REVEALS = MOVES[:-1]
_MOST_MS = 50
# Decoding every event for every watcher would take the generator longer than the server takes to send them.
_TIMED_WATCHER_EVERY = 50


class Guest(Player):
    """A seat or a watcher."""

    _awaited: tuple[str, int, asyncio.Future[float]] | None = None
    # One that is deaf still empties its socket, but spends no time on what came.
    is_deaf = False

    def data_received(self, data: bytes) -> None:
        if not self.is_deaf:
            super().data_received(data)

    def hear(self, message: Fields) -> None:
        if "table" in message:
            self.table: Fields = message["table"]
            if self._awaited and shows_reveal(self.table, *self._awaited[:2]):
                self._awaited[2].set_result(time.perf_counter())
                self._awaited = None

    def sees(self, commitment: str, number: int) -> asyncio.Future[float]:
        """When a reveal that is yet to be made arrives here."""
        self._awaited = (commitment, number, asyncio.get_running_loop().create_future())
        return self._awaited[2]


class Table:
    """Its seats play `first:3`, with a reveal at every interval. Entries and choices come in between."""

    def __init__(self, seats: Sequence[Guest], watchers: Sequence[Guest]) -> None:
        self._seats = {seat.hello["player"]["id"]: seat for seat in seats}
        self._everyone = [*seats, *watchers]
        # For each reveal, the seconds until the last seat had it, and until everyone had.
        self.to_seats: list[float] = []
        self.to_all: list[float] = []

    async def play(self, interval: float, seconds: float) -> int:
        # Tables are not in step with each other.
        due = await until(time.perf_counter() + interval * random.random())
        end, boards = due + seconds, 0
        while due < end:
            table = await self._all_ask({"op": "enter", "stake": COIN})
            commitment = table["commitment"]
            for number, reveal in enumerate(_REVEALS, 1):
                due += interval
                table = await self._reveal(table, reveal, number, await until(due))
                if has_ended(table, commitment):
                    break
                table = await self._all_ask({"op": "stay" if number < len(_REVEALS) else "bank"})
            boards += 1
        return boards

    async def _reveal(self, table: Fields, request: Fields, number: int, since: float) -> Fields:
        arrivals = [guest.sees(table["commitment"], number) for guest in self._everyone]
        reply = await self._seats[table["picker"]].ask(request)
        async with asyncio.timeout(10):
            times = [await arrival for arrival in arrivals]
        self.to_seats.append(max(times[:SEATS]) - since)
        self.to_all.append(max(times) - since)
        return dict(reply["table"])

    async def _all_ask(self, request: Fields) -> Fields:
        for seat in self._seats.values():
            reply = await seat.ask(request)
        return dict(reply["table"])


async def tables() -> list[Figure]:
    with product() as server, product() as empty:
        async with AsyncExitStack() as stack:
            room = [await open_table(stack, server, f"table {number}") for number in range(TABLES)]
            usage = await metered(server, (table.play(1, 15) for table in room))
            ours, theirs = [await stack.enter_async_context(joined(new_players(s))) for s in (server, empty)]
            solo = await side_by_side((server, ours, ROUNDS), (empty, theirs, ROUNDS), samples=11)
        async with AsyncExitStack() as stack:
            watched = await open_table(stack, server, "watched", WATCHERS)
            await watched.play(0.25, 25)
    latencies = [seconds for table in room for seconds in table.to_seats]
    many, one = f"{TABLES} tables of four, a reveal a second each", f"{WATCHERS:,} watchers at one table"
    return [
        under(f"{many}: to all seats, p99", [p99_ms(latencies)], _MOST_MS, ".1f ms"),
        Figure(f"{many}: share of a core", usage._replace(seconds=len(latencies) / TABLES).shares()),
        under("server CPU per solo round, with those tables seated ÷ with none", solo, 1.05, ".2f"),
        under(f"{one}: a reveal to all seats, p99", [p99_ms(watched.to_seats)], _MOST_MS, ".1f ms"),
        noted(f"{one}: to the last watcher, p99", [p99_ms(watched.to_all)], ".1f ms"),
    ]


async def open_table(stack: AsyncExitStack, server: Server, name: str, watchers: int = 0) -> Table:
    guests = [Guest(server.url) for _ in range(SEATS + watchers)]
    await stack.enter_async_context(joined(guests))
    for place, guest in enumerate(guests):
        op = "sit" if place < SEATS else "watch"
        await guest.ask({"op": op, "table": name, "game": "pattern", "options": {"mines": 3}})
    # Counted from the last to come, who is the last to be told.
    timed = guests[SEATS:][::-_TIMED_WATCHER_EVERY]
    for guest in guests[SEATS:]:
        guest.is_deaf = guest not in timed
    stack.callback(_dismiss, guests)
    return Table(guests[:SEATS], timed)


def _dismiss(guests: Sequence[Guest]) -> None:
    if dropped := sum(guest.failure is not None for guest in guests):
        raise SapperError(f"{dropped} of a table's guests lost their connections")
    for guest in guests:
        if guest.is_deaf:
            guest.fail(SapperError("it would not hear the server's goodbye"))
