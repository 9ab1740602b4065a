"""A table in play. One task orders its moves: apply, record, and only then tell."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from sapper_engine.errors import Refused
from sapper_engine.protocol.sent import SentTable
from sapper_engine.protocol.shapes import TableInfo
from sapper_server.monitoring import log
from sapper_server.play.cashier import check_commitment
from sapper_server.store import Store
from sapper_server.store.books.boards import Record
from sapper_server.store.books.ledger import Outcome
from sapper_server.store.peers.leases import worker_of
from sapper_server.tables import messages
from sapper_server.tables.messages import Command, Gone, Update
from sapper_server.tables.rules import SEATS, Leaving, Sitter, TableRules
from sapper_server.tasks import persistently


@dataclass(eq=False)
class HostedTable:
    _table: TableRules
    _store: Store
    _most_watchers: int
    _on_change: Callable[[], None]
    _on_close: Callable[[], None]

    def __post_init__(self) -> None:
        # By connection; a watcher has no seat.
        self._members: dict[str, Sitter | None] = {}
        self._heard_at: dict[str, float] = {}
        self._steps: deque[tuple[Callable[[], None], Command | None]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._busy = self._closed = False
        self._board = self._version = ""
        self._saves = 0
        self._saved: object = None
        self._told: SentTable | None = None
        self._sent: Update | None = None

    def listing(self) -> TableInfo:
        table = self._table
        return TableInfo(table.name, table.game.name, table.options, len(table.seats), SEATS, self._watchers)

    def obey(self, command: Command) -> None:
        # While the store keeps us waiting, members give up and ask again. Any command may get lost.
        if len(self._steps) <= 2 * (self._most_watchers + SEATS):
            self._queue(partial(self._apply, command), command)

    def close(self) -> None:
        def shut() -> None:
            self._closed = True

        self._queue(shut)

    def heard(self, worker: str, members: list[str]) -> None:
        self._heard_at[worker] = time.monotonic()
        # Not the table as it stands, which may hold what isn't recorded yet.
        if self._sent:
            self._store.bus.send(worker, self._sent)
        if not self._busy:
            self._drop([m for m in self._members.keys() - members if worker_of(m) == worker])
            if dropped := [member for member in members if member not in self._members]:
                self._store.bus.send(worker, Gone(self._table.name, self._store.worker, dropped))

    def drop_workers(self, silent_since: float) -> None:
        silent = {worker for worker, heard_at in self._heard_at.items() if heard_at < silent_since}
        if silent and not self._busy:
            self._drop([member for member in self._members if worker_of(member) in silent])
            for worker in silent:
                del self._heard_at[worker]

    @property
    def _watchers(self) -> int:
        return len(self._members) - len(self._table.seats)

    def _queue(self, step: Callable[[], None], command: Command | None = None) -> None:
        self._steps.append((step, command))
        if not self._busy:
            self._busy = True
            self._store.tasks.spawn(self._run())

    def _apply(self, command: Command) -> None:
        table, move, now = self._table, command.move, time.monotonic()
        seat = self._members.get(command.member)
        if isinstance(move, messages.Join):
            self._join(command.member, move)
        elif isinstance(move, messages.Leave):
            self._remove(command.member, move.how)
            if move.offer and move.offer.board == self._board:
                # Left without an outcome, its worker would have to close the board for everyone.
                table.record.outcomes.setdefault(move.offer.round_id, Outcome.voided(move.offer.stake))
        elif isinstance(move, messages.Recheck):
            self._saved = None
        elif seat is None:
            raise Refused("no_table", "you have lost your seat: `sit` again")
        elif isinstance(move, messages.Enter):
            if move.board != self._board:
                check_commitment("", table.commitment)
            table.enter(seat, move.stake, move.client_seed, move.round_id, now)
        elif isinstance(move, messages.Reveal):
            table.reveal(seat, move.cell, now)
        else:
            table.decide(seat, move.bank, now)

    def _drop(self, members: list[str]) -> None:
        for member in members:
            self._queue(partial(self._remove, member, "void"))

    def _join(self, member: str, join: messages.Join) -> None:
        table = self._table
        if not join.seated and self._watchers >= self._most_watchers:
            raise Refused("table_full", f"this table has all the {self._most_watchers} watchers it takes")
        if join.seated:
            # The wallet has one connection, so any seat that it still has here is a leftover.
            for old, seat in list(self._members.items()):
                if seat is not None and seat.id == join.player:
                    self._remove(old, "void")
            self._make_room()
        self._members[member] = table.sit(join.player, join.name) if join.seated else None
        self._heard_at[worker_of(member)] = time.monotonic()
        self._on_change()

    def _make_room(self) -> None:
        if idle := self._table.must_give_way():
            member = next(member for member, seat in self._members.items() if seat is idle)
            self._remove(member, "stand")
            gone = Gone(self._table.name, self._store.worker, [member], idle_at=self._board)
            self._store.bus.send(worker_of(member), gone)

    def _remove(self, member: str, how: Leaving) -> None:
        if seat := self._members.pop(member, None):
            self._table.leave(seat, how, time.monotonic())
        self._on_change()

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
        refusal = None
        try:
            if self._closed:
                raise Refused("no_table", "this table has closed")
            step()
        except Refused as error:
            refusal = error
        except Exception as error:
            log.bug("a table failed", error)
            self._closed, refusal = True, Refused("no_table", "this table has closed")
        if self._closed:
            self._table.wind_up()
        await self._record()
        self._tell(command)
        if command:
            self._store.bus.send(worker_of(command.member), command.answer(refusal))
        if not self._steps and (self._closed or not self._members):
            await self._retire()

    async def _record(self) -> None:
        table = self._table
        while table.finished:
            if not await self._save(table.finished.pop(), closed=True):
                table.abandon()
        while not self._closed and self._progress() != self._saved:
            if not await self._save(table.record, closed=False):
                table.abandon()

    def _progress(self) -> object:
        """A reveal changes no record, but saving again proves that nobody has closed it and seen the seed."""
        table = self._table
        return table.record.client_seed, len(table.record.outcomes), len(table.moves)

    async def _save(self, record: Record, *, closed: bool) -> bool:
        boards = self._store.boards
        self._board = board = self._board or secrets.token_hex(10)
        self._saves += 1
        self._saved = self._progress()
        # Giving up would refund a mine that has been hit.
        saved = await persistently(partial(boards.save, board, self._saves, record, closed=closed))
        if closed or not saved:
            self._board, self._saves, self._saved = "", 0, None
            self._store.tasks.spawn(boards.release(board))
        return saved

    def _tell(self, command: Command | None) -> None:
        table, bus = self._table, self._store.bus
        shown = table.show(0)
        if shown != self._told:
            self._told, self._version = shown, secrets.token_hex(4)
            workers = set(self._heard_at)
            self._set_timer()
        else:
            workers = {worker_of(command.member)} if command else set()
        playing = [seat.round_id for seat in table.playing()]
        shown = replace(shown, seconds_left=table.seconds_left(time.monotonic()))
        self._sent = Update(table.name, self._store.worker, self._version, self._board, playing, shown)
        for worker in workers:
            bus.send(worker, self._sent)

    def _set_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        if (deadline := self._table.deadline) is not None:
            # The table is told the deadline itself, since a timer may fire a hair early.
            expire = partial(self._queue, lambda: self._table.tick(max(deadline, time.monotonic())))
            self._timer = asyncio.get_running_loop().call_later(deadline - time.monotonic(), expire)

    async def _retire(self) -> None:
        table = self._table
        if self._board:
            # Its commitment may have been seen, but no seat is in: close it, and let a newcomer have another.
            table.wind_up()
            await self._save(table.finished.pop(), closed=True)
        if not self._steps:
            self._vanish()

    def _vanish(self) -> None:
        self._closed = True
        if self._timer:
            self._timer.cancel()
        self._on_close()
        for worker in {worker_of(member) for member in self._members}:
            self._store.bus.send(worker, Gone(self._table.name, self._store.worker))
