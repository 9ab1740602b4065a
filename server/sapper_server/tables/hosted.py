"""A table in play. One task orders its moves: apply, record, and only then tell."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.tables import SEATS
from sapper_server.analysis.offer import Offer
from sapper_server.analysis.rtp_monitor import RtpMonitor
from sapper_server.monitoring import log
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.peers.leases import worker_of
from sapper_server.tables.attendance import Attendance
from sapper_server.tables.crier import Crier, Views
from sapper_server.tables.messages import Command, Drop, Gone, Unseated
from sapper_server.tables.recorder import Recorder
from sapper_server.tables.rules import TableRules


@dataclass
class House:
    """What a table needs of its worker."""

    store: Store
    offer: Offer
    rtp: RtpMonitor
    settings: Settings
    new_seed: Callable[[], str]
    # Ends a wallet's round that no connection has.
    settle_waiting: Callable[[str], Coroutine[Any, Any, object]]


class HostedTable:
    def __init__(
        self, table: TableRules, house: House, on_change: Callable[[], None], on_close: Callable[[], None]
    ) -> None:
        self._table, self._house, self._store = table, house, house.store
        self._on_change, self._on_close = on_change, on_close
        self.attendance = Attendance(table, house.settings.limits.watchers, self._displace)
        self._crier = Crier(house.store, house.offer.versions[table.game.name])
        self._heard_at = self._crier.workers
        self._steps: deque[tuple[Callable[[], None], Command | None]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._busy = self._closed = False
        self._recorder = Recorder(house.store, house.rtp)
        self._deadline: float | None = None
        self._listed: object = None

    def obey(self, command: Command) -> None:
        # While the store keeps us waiting, members give up and ask again. Any command may get lost.
        if len(self._steps) <= 2 * (self._house.settings.limits.watchers + SEATS):
            self._queue(partial(self._apply, command), command)

    def close(self) -> None:
        def shut() -> None:
            self._closed = True

        self._queue(shut)

    def heard(self, worker: str, members: list[str]) -> None:
        self._heard_at[worker] = time.monotonic()
        self._crier.repeat(worker)
        if not self._busy:
            known = self.attendance.members
            self._drop([member for member in known.difference(members) if worker_of(member) == worker])
            if unknown := [member for member in members if member not in known]:
                self._store.bus.send(worker, Unseated(self._table.name, unknown))

    def drop_workers(self, silent_since: float) -> None:
        silent = {worker for worker, heard_at in self._heard_at.items() if heard_at < silent_since}
        if silent and not self._busy:
            self._drop([member for member in self.attendance.members if worker_of(member) in silent])
            for worker in silent:
                del self._heard_at[worker]

    def _apply(self, command: Command) -> None:
        self._heard_at[worker_of(command.member)] = time.monotonic()
        self.attendance.apply(command.member, command.move, self._recorder.board)

    def _drop(self, members: list[str]) -> None:
        for member in members:
            self._queue(partial(self.attendance.apply, member, Drop(), ""))

    def _displace(self, member: str) -> None:
        self._store.bus.send(worker_of(member), Unseated(self._table.name, [member], idle=True))

    def _queue(self, step: Callable[[], None], command: Command | None = None) -> None:
        self._steps.append((step, command))
        if not self._busy:
            self._busy = True
            self._store.tasks.spawn(self._run())

    async def _run(self) -> None:
        try:
            while self._steps:
                await self._take(*self._steps.popleft())
        except Exception as error:
            # Its seats go by the board's record, as if this worker had died.
            log.bug("a table failed", error)
            self._steps.clear()
            self._vanish()
        self._busy = False

    async def _take(self, step: Callable[[], None], command: Command | None) -> None:
        refusal, views = self._try(step)
        if not await self._recorder.record(self._table):
            self._table.abandon(time.monotonic())
            views = self._views()
        self._crier.tell(self._table, self._recorder.board, views, command)
        self._set_timer()
        self._relist()
        if command:
            self._store.bus.send(worker_of(command.member), command.answer(refusal))
        while self._table.absentees:
            self._store.tasks.spawn(self._house.settle_waiting(self._table.absentees.pop()))
        if not self._steps and (self._closed or not (self.attendance.members or self._table.seats)):
            self._vanish()

    def _try(self, step: Callable[[], None]) -> tuple[Refused | None, Views]:
        table, refusal = self._table, None
        try:
            try:
                if self._closed:
                    raise Refused("no_table", "this table has closed")
                step()
            except Refused as error:
                refusal = error
            if self._closed:
                table.call_off("server_fault", time.monotonic())
            return refusal, self._views()
        except GameError as error:
            self._house.offer.stop(table.usual, error)
            table.call_off("game_error", time.monotonic())
            return refusal, self._views()

    def _views(self) -> Views:
        return self._table.show(), self._table.show(scenes=True) if self.attendance.with_scenes else None

    def _relist(self) -> None:
        if (listed := (len(self._table.seats), len(self.attendance.members))) != self._listed:
            self._listed = listed
            self._on_change()

    def _set_timer(self) -> None:
        if (deadline := self._table.deadline) == self._deadline:
            return
        self._deadline = deadline
        if self._timer:
            self._timer.cancel()
        if deadline is not None:
            # The table is told the deadline itself, since a timer may fire a hair early.
            expire = partial(self._queue, lambda: self._table.tick(max(deadline, time.monotonic())))
            self._timer = asyncio.get_running_loop().call_later(deadline - time.monotonic(), expire)

    def _vanish(self) -> None:
        self._closed = True
        if self._timer:
            self._timer.cancel()
        self._crier.hush()
        self._on_close()
        for worker in self._heard_at:
            self._store.bus.send(worker, Gone(self._table.name, self._store.worker))
