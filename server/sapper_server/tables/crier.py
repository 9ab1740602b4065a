"""Telling a hosted table's changes to the workers that have members at it."""

import asyncio
import secrets
import time

from msgspec.structs import replace

from sapper_engine.protocol.tables import SentTable
from sapper_server.store import Store
from sapper_server.store.peers.leases import worker_of
from sapper_server.tables.messages import Command, Decide, Enter, Update
from sapper_server.tables.rules import TableRules

# Entries and choices come in bursts. Those within this time are told as one change.
_BURST_SECONDS = 0.03

# The table without scenes, and with them if anyone has asked.
Views = tuple[SentTable, SentTable | None]


class Crier:
    """It is given only what has been recorded."""

    def __init__(self, store: Store, game_version: str) -> None:
        self._store, self._game_version = store, game_version
        # When each worker was last heard from.
        self.workers: dict[str, float] = {}
        self._shown: SentTable | None = None
        self._update: Update | None = None
        self._burst: asyncio.TimerHandle | None = None

    def tell(self, table: TableRules, board: str, views: Views, command: Command | None) -> None:
        before, (plain, with_scenes) = self._shown, views
        left = table.seconds_left(time.monotonic())
        self._shown, self._update = (
            plain,
            Update(
                table.name,
                self._store.worker,
                self._update.news if self._update else "",
                self._game_version,
                board,
                [seat.round_id for seat in table.playing()],
                replace(plain, seconds_left=left),
                with_scenes and replace(with_scenes, seconds_left=left),
            ),
        )
        has_moved_on = before is None or (before.commitment, before.phase) != (plain.commitment, plain.phase)
        if command and isinstance(command.move, Enter | Decide) and not has_moved_on:
            if plain != before and not self._burst:
                self._burst = asyncio.get_running_loop().call_later(_BURST_SECONDS, self._announce)
        elif plain != before:
            self._announce()
            return
        if command:
            self.repeat(worker_of(command.member))

    def repeat(self, worker: str) -> None:
        if self._update:
            self._store.bus.send(worker, self._update)

    def hush(self) -> None:
        if self._burst:
            self._burst.cancel()
            self._burst = None

    def _announce(self) -> None:
        assert self._update
        self.hush()
        self._update = replace(self._update, news=secrets.token_hex(4))
        for worker in self.workers:
            self.repeat(worker)
