"""How soon a reveal reaches everyone at a table."""

import random
import time
from contextlib import AsyncExitStack

from loadtest.bench.figures import Figure, p99_ms, under
from loadtest.bench.generator import joined, metered, until
from loadtest.bench.servers import MeteredServer, product
from sapper.commands.load.table import SEATS, TimedTable
from sapper.loading.games import load_variant
from sapper.loading.rows import choose_rows
from sapper_engine.errors import SapperError

TABLES, WATCHERS = 250, 1_000
_MOST_MS = 50
# Decoding every event for every watcher would take the generator longer than the server takes to send them.
_TIMED_WATCHER_EVERY = 50


class PacedTable:
    """Its seats play `first:3`, with a reveal at every interval. Entries and choices come in between."""

    def __init__(self) -> None:
        # For each reveal, the seconds until the last seat had it, and until everyone had.
        self.to_seats: list[float] = []
        self.to_all: list[float] = []

    async def open(self, stack: AsyncExitStack, server: MeteredServer, name: str, watchers: int = 0) -> None:
        self._guests = guests = (await stack.enter_async_context(joined(server, SEATS + watchers))).clients
        (row,) = choose_rows(load_variant("pattern", None), {"mines": 3}, "1", ["first:3"])
        # Counted from the last to come, who is the last to be told.
        timed = guests[SEATS:][::-_TIMED_WATCHER_EVERY]
        self._table = TimedTable(row, guests[:SEATS], timed)
        await self._table.sit(name)
        for watcher in guests[SEATS:]:
            await watcher.watch(name)
            if watcher not in timed:
                watcher.deafen()

    async def play(self, interval: float, seconds: float) -> int:
        # Tables are not in step with each other.
        due = await until(time.perf_counter() + interval * random.random())
        end, boards = due + seconds, 0

        async def pause() -> float:
            nonlocal due
            due += interval
            return await until(due)

        while due < end:
            for latencies in await self._table.play_board(pause):
                self.to_seats.append(max(latencies[:SEATS]))
                self.to_all.append(max(latencies))
            boards += 1
        if dropped := sum(not guest.is_connected for guest in self._guests):
            raise SapperError(f"{dropped} of a table's guests lost their connections")
        return boards


async def tables() -> list[Figure]:
    room, watched = [PacedTable() for _ in range(TABLES)], PacedTable()
    with product() as server:
        async with AsyncExitStack() as stack:
            for number, table in enumerate(room):
                await table.open(stack, server, f"table {number}")
            usage = await metered(server, (table.play(1, 15) for table in room))
        async with AsyncExitStack() as stack:
            await watched.open(stack, server, "watched", WATCHERS)
            await watched.play(0.25, 25)
    latencies = [seconds for table in room for seconds in table.to_seats]
    many, one = f"{TABLES} tables of four, a reveal a second each", f"{WATCHERS:,} watchers at one table"
    return [
        under(f"{many}: to all seats, p99", [p99_ms(latencies)], _MOST_MS, ".1f ms"),
        Figure(f"{many}: share of a core", usage._replace(seconds=len(latencies) / TABLES).shares()),
        under(f"{one}: a reveal to the last of them, p99", [p99_ms(watched.to_all)], _MOST_MS, ".1f ms"),
    ]
