"""The tables that this worker owns: their commands, and their lines in the lobby."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import find
from sapper_engine.rules.contract import Fields
from sapper_server.store.leases import worker_of
from sapper_server.tables import messages
from sapper_server.tables.messages import Command, Gone, Presence
from sapper_server.tables.running import RunningTable, answer
from sapper_server.tables.table import Table

if TYPE_CHECKING:
    from sapper_server.worker import Worker

_LOBBY_SIZE = 1_000


class Tables:
    def __init__(self, worker: "Worker") -> None:
        self._worker = worker
        self._running: dict[str, RunningTable] = {}
        self._stopping = False
        self._posting = asyncio.Lock()
        # Tables whose line in the lobby is out of date.
        self.changed: set[str] = set()
        worker.store.bus.on(Command, self._command)
        worker.store.bus.on(Presence, self._presence)

    def __len__(self) -> int:
        return len(self._running)

    async def lobby(self) -> list[Fields]:
        await self.post_listings()
        listings = await self._worker.store.directory.listings()
        return sorted(listings, key=lambda table: (-table["players"], table["name"]))[:_LOBBY_SIZE]

    async def post_listings(self) -> None:
        async with self._posting:
            names, self.changed = self.changed, set()
            listings = {
                name: self._running[name].listing() if name in self._running else None for name in names
            }
            try:
                lost = await self._worker.store.directory.post(self._worker.id, listings) if names else []
            except BaseException:
                self.changed |= names
                raise
        for name in lost:
            if table := self._running.get(name):
                table.queue(table.close)

    def beat(self) -> None:
        for table in self._running.values():
            table.drop_silent_workers()
        # An outage lapses our lease, and with it our claim on the names.
        if not self._worker.reaper.is_steady:
            self.changed.update(self._running)

    def wind_up(self) -> None:
        self._stopping = True
        for table in self._running.values():
            table.queue(table.close)

    def forget(self, name: str) -> None:
        del self._running[name]
        self.changed.add(name)

    def _command(self, command: Command) -> None:
        worker, move = self._worker, command.move
        if command.table not in self._running and isinstance(move, messages.Join) and not self._stopping:
            try:
                game = find(worker.games, move.game)
                score = worker.monitor.own.games[game.name].score
                table = Table(
                    command.table, game, move.options, worker.settings.turn_seconds, worker.new_seed, score
                )
            except Refused as error:
                self.changed.add(command.table)
                answer(worker, command, error)
                return
            self._running[command.table] = RunningTable(worker, table)
        if running := self._running.get(command.table):
            running.queue(partial(running.apply, command), command)
        else:
            worker.store.bus.send(worker_of(command.member), Gone(command.table, worker.id))

    def _presence(self, presence: Presence) -> None:
        for name, members in presence.members.items():
            if table := self._running.get(name):
                table.heard(presence.worker, members)
            else:
                self._worker.store.bus.send(presence.worker, Gone(name, self._worker.id))
