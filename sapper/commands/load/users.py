"""What a user does. It plays through the bots' own client and loops, under their referee."""

import asyncio
import random
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from sapper.commands.load.client import Report, ReportingClient
from sapper.commands.load.results import LoadCounts
from sapper.commands.load.scenarios import SCENARIOS
from sapper.commands.load.table import SEATS, TimedTable
from sapper.loading.rows import Row
from sapper_bots.client.chooser import Chooser
from sapper_bots.client.solo import most_staked, new_referee, play_round
from sapper_bots.client.tasks import together
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.runner.scoreboard import count
from sapper_engine.errors import SapperError

_RETRY_SECONDS = 1


class LoadUser:
    """It keeps its wallets for as long as their coins last."""

    def __init__(
        self, scenario: str, url: str, rows: Sequence[Row], think: float, report: Report, results: LoadCounts
    ) -> None:
        self._scenario, self._tallies = SCENARIOS[scenario], results.tallies[scenario]
        self._url, self._rows, self._think, self._report, self._results = url, rows, think, report, results
        self._choosers = [Chooser(*row).for_one_player() for row in rows]
        self._needed = max(most_staked(row.rules) for row in rows)
        self._clients: list[ReportingClient] = []
        self._busy = asyncio.Lock()
        # Once it is set, the round in hand is played out without pauses.
        self._hurry = asyncio.Event()

    async def play(self) -> None:
        """One round. It raises only an error that no operation has reported."""
        await self._attempt(self._play)

    async def leave(self) -> None:
        """Dropping the rounds in play would drop the long ones, which are the wins, and so bias the RTP."""
        self._hurry.set()
        await self._attempt(self._read_back)

    async def _attempt(self, step: Callable[[], Awaitable[None]]) -> None:
        async with self._busy:
            try:
                await step()
            except SapperError as error:
                # After a failure, nothing is known of the wallets.
                clients, self._clients = self._clients, []
                for client in clients:
                    client.vanish()
                await self._sleep(_RETRY_SECONDS)
                if not any(str(client.reported) == str(error) for client in clients):
                    raise

    async def _play(self) -> None:
        if any(client.counted < self._needed for client in self._clients):
            await self._read_back()
        if not self._clients:
            await self._arrive()
        await together(client.get_ready(self._needed) for client in self._clients)
        if self._scenario.at_tables:
            await self._play_board()
        else:
            await (self._visit() if self._scenario.churns else self._play_round())

    async def _arrive(self) -> None:
        seats = SEATS if self._scenario.at_tables else 1
        self._clients = [ReportingClient(self._url, self._report) for _ in range(seats)]
        for client in self._clients:
            await client.open_wallet()
        if self._scenario.at_tables:
            self._table_row = random.randrange(len(self._rows))
            self._table = TimedTable(self._rows[self._table_row], self._clients)
            await self._table.sit(f"load {secrets.token_hex(8)}")
        self._due = time.perf_counter()

    async def _read_back(self) -> None:
        for client in self._clients:
            await client.check_kept()
            await client.close()
            self._results.wallets += 1
        self._clients = []

    async def _play_round(self, *, vanishes: bool = False) -> None:
        client, row = self._clients[0], random.randrange(len(self._rows))

        async def think() -> None:
            if self._scenario.thinks:
                client.due = await self._pause(random.uniform(0.5, 1.5))

        async def at_choice() -> None:
            if self._scenario.asks_odds:
                await client.odds()
            await think()
            if vanishes and not referee.moves:
                client.vanish()

        await think()
        referee = new_referee(client, self._rows[row].rules)
        ruling = await play_round(client, referee, self._choosers[row], stepwise=True, at_choice=at_choice)
        self._settle(client, referee, ruling, row)

    async def _visit(self) -> None:
        """A connection for each round. One visit in ten vanishes in mid-round and resumes; one is a last."""
        luck = random.randrange(10)
        await self._play_round(vanishes=luck == 0)
        await (self._read_back() if luck == 1 else self._clients[0].close())

    async def _play_board(self) -> None:
        async def pause() -> float:
            due = await self._pause(1)
            # The picker's own `reveal` counts from then too.
            for client, player in zip(self._clients, self._table.players, strict=True):
                client.due = due if player.table.picker == client.player.id else client.due
            return due

        for latencies in await self._table.play_board(pause):
            self._report("reveal to all seats", 1000 * max(latencies), 0, None)
        for seat, (client, player) in enumerate(zip(self._clients, self._table.players, strict=True)):
            self._settle(client, player.referee, await player.judge(), None if seat else self._table_row)

    def _settle(self, client: ReportingClient, referee: Referee, ruling: Ruling, row: int | None) -> None:
        if ruling.fault or not ruling.played:
            raise referee.foul(f"a round was {ruling.fault} against the user's will")
        client.settled(ruling.played.payout - ruling.played.staked, referee.shown)
        if row is not None:
            count(self._tallies[row], ruling.played)

    async def _pause(self, thoughts: float) -> float:
        """Wait until the next move is due, and say when that was. The schedule never slips."""
        self._due += thoughts * self._think
        await self._sleep(self._due - time.perf_counter())
        return min(self._due, time.perf_counter())

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._hurry.wait(), seconds)
