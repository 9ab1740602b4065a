"""Which bots sit at which table, when they enter, and which of their rounds count."""

import asyncio
import math
import secrets
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sapper_bots.job import Job, Scoreboard
from sapper_bots.seat_referee import Board
from sapper_engine.errors import SapperError
from sapper_engine.protocol.shapes import Table
from sapper_engine.rules.draw import commit

MAX_SEATS = 8
_MAX_MOVES = 20


class _Ready(NamedTuple):
    table: Table
    client_seed: str
    board: asyncio.Future[Board]


class Party:
    """The bots at one table. `rows` has each seat's row. Given no table to join, they fill one themselves."""

    def __init__(self, scoreboard: Scoreboard, rows: Sequence[int], table: str | None = None) -> None:
        self.fills_table = table is None
        self.table = _unused_name() if table is None else table
        self.rows = rows
        # Each bot's player id.
        self.players: dict[object, str] = {}
        self._scoreboard = scoreboard
        self._ready: dict[str, _Ready] = {}
        self._counted: set[int] = set()
        self._is_over = False
        self._moves = 0

    def plays(self) -> bool:
        """Once one bot has gone, all go, so that none is left waiting for it."""
        self._is_over |= not any(map(self._scoreboard.has_left, self.rows))
        return not self._is_over

    def avoid_strangers(self, table: Table) -> None:
        """Anyone else's seat could be the operator's, so a party that fills its table moves to another."""
        strangers = {seat.id for seat in table.seats} - set(self.players.values())
        if self.fills_table and table.name == self.table and strangers:
            self.table = _unused_name()
            self._moves += 1
            if self._moves > _MAX_MOVES:
                raise SapperError(f"someone else sat down at {_MAX_MOVES} of the bots' tables in a row")

    async def meet(self, player: str, table: Table, client_seed: str, seconds: float) -> Board | None:
        """Wait a little for all to be ready for this board. Entering together leaves the server no choice
        of whose seeds to take.
        """
        ready = self._ready[player] = _Ready(table, client_seed, asyncio.get_running_loop().create_future())
        agreed = all(self._terms(other.table) == self._terms(table) for other in self._ready.values())
        if agreed and len(self._ready) == len(self.rows):
            self._deal(table)
        await asyncio.wait([ready.board], timeout=seconds)
        self._ready.pop(player, None)
        return ready.board.result() if ready.board.done() else None

    def counts(self, row: int) -> bool:
        """Seats on one board share its luck, so a row counts only the first of its seats to enter."""
        if row in self._counted or not self._scoreboard.take_from(row):
            return False
        self._counted.add(row)
        return True

    def _terms(self, table: Table) -> object:
        return table.commitment, self.fills_table and [seat.id for seat in table.seats]

    def _deal(self, table: Table) -> None:
        shared = None
        if self.fills_table:
            if sorted(seat.id for seat in table.seats) != sorted(self._ready):
                return
            shared = Board([commit(self._ready[seat.id].client_seed) for seat in table.seats])
        for ready in self._ready.values():
            ready.board.set_result(shared or Board())
        self._ready, self._counted, self._moves = {}, set(), 0


def seat_parties(job: Job, scoreboard: Scoreboard) -> list[Party]:
    """The rows are dealt round the seats. Those with the same options share tables."""
    groups = defaultdict(list)
    for row, (rules, _) in enumerate(job.rows):
        groups[repr(rules.options)].append(row)
    seats = job.seats or min(len(job.rows), MAX_SEATS)
    if job.table is not None:
        if len(groups) > 1 or len(job.rows) > seats:
            raise SapperError(f"{len(job.rows)} rows don't fit {seats} seats on one board")
        return [Party(scoreboard, [seat % len(job.rows) for seat in range(seats)], job.table)]
    parties = []
    for rows in groups.values():
        needed = math.ceil(len(rows) / seats)
        for table in range(max(needed, min(job.connections // seats // len(groups), needed * job.rounds))):
            dealt = [rows[(table * seats + seat) % len(rows)] for seat in range(seats)]
            parties.append(Party(scoreboard, dealt))
    return parties


def _unused_name() -> str:
    return f"bots-{secrets.token_hex(6)}"
