"""The tables that this worker hosts: their commands, and their lines in the lobby."""

import asyncio
import time
from functools import partial

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import find
from sapper_server.monitoring.figures import Figures
from sapper_server.store.peers.heartbeat import Heartbeat
from sapper_server.store.peers.leases import worker_of
from sapper_server.tables.hosted import HostedTable, House
from sapper_server.tables.messages import Command, Gone, Join, Presence
from sapper_server.tables.rules import TableRules


class TableHost:
    def __init__(self, house: House, heartbeat: Heartbeat, figures: Figures) -> None:
        self._house, self._store = house, house.store
        self._heartbeat = heartbeat
        self._figures = figures
        self._stopping = False
        self._posting = asyncio.Lock()
        self.tables: dict[str, HostedTable] = {}
        # Tables whose line in the lobby is out of date.
        self._changed: set[str] = set()
        self._store.bus.on(Command, self._command)
        self._store.bus.on(Presence, self._presence)

    def relist(self, name: str) -> None:
        """Post a table's line again soon. If we don't host it, that gives up our claim on its name."""
        self._changed.add(name)

    async def post_listings(self) -> None:
        async with self._posting:
            names, self._changed = self._changed, set()
            listings = {
                name: self.tables[name].attendance.listing() if name in self.tables else None
                for name in names
            }
            try:
                lost = await self._store.directory.post(self._store.worker, listings) if names else []
            except BaseException:
                self._changed |= names
                raise
        for name in self.tables.keys() & lost:
            self.tables[name].close()

    def beat(self) -> None:
        if self._heartbeat.is_steady:
            for table in self.tables.values():
                table.drop_workers(silent_since=time.monotonic() - self._house.settings.lease_seconds)
        else:
            # An outage lapses our lease, and with it our claim on the names.
            self._changed.update(self.tables)

    def wind_up(self) -> None:
        self._stopping = True
        for table in self.tables.values():
            table.close()

    def _command(self, command: Command) -> None:
        name, sender = command.table, worker_of(command.member)
        if name not in self.tables and isinstance(command.move, Join) and not self._stopping:
            try:
                self._open(name, command.move)
            except Refused as error:
                self.relist(name)
                self._store.bus.send(sender, command.answer(error))
                return
        if table := self.tables.get(name):
            table.obey(command)
        else:
            self._store.bus.send(sender, Gone(name, self._store.worker))

    def _open(self, name: str, join: Join) -> None:
        house = self._house
        game = find(house.offer.variants, join.game)
        rules = TableRules(name, game, join.options, house.settings.turn_seconds, house.new_seed)
        self.tables[name] = HostedTable(rules, house, partial(self.relist, name), partial(self._forget, name))
        self._figures.tables = len(self.tables)

    def _forget(self, name: str) -> None:
        del self.tables[name]
        self._figures.tables = len(self.tables)
        self.relist(name)

    def _presence(self, presence: Presence) -> None:
        for name, members in presence.members.items():
            if table := self.tables.get(name):
                table.heard(presence.worker, members)
            else:
                self._store.bus.send(presence.worker, Gone(name, self._store.worker))
