"""Who is at a hosted table, and what their commands do to it."""

import time
from collections.abc import Callable

from sapper_engine.errors import Refused
from sapper_engine.protocol.tables import SEATS, TableInfo
from sapper_server.play.cashier import check_commitment
from sapper_server.tables import messages
from sapper_server.tables.rules import TableRules
from sapper_server.tables.seats import Sitter


class Attendance:
    def __init__(self, table: TableRules, most_watchers: int, displace: Callable[[str], None]) -> None:
        """`displace` tells a member that a newcomer has its seat."""
        self._table = table
        self._most_watchers = most_watchers
        self._displace = displace
        # By connection. A seat whose player is away has none.
        self.members: set[str] = set()
        self.with_scenes: set[str] = set()
        self._seats: dict[str, Sitter] = {}

    def listing(self) -> TableInfo:
        table = self._table
        return TableInfo(
            table.name, table.game.name, table.usual.options, len(table.seats), SEATS, self._watchers
        )

    def apply(self, member: str, move: messages.Move, board: str) -> None:
        """`board` names the record of the table's present board."""
        table, seat, now = self._table, self._seats.get(member), time.monotonic()
        match move:
            case messages.Join():
                self._join(member, move, now)
            case messages.Rejoin(entry):
                if entry.board != board or (kept := table.seat_in(entry.round_id)) is None:
                    raise Refused("no_round", "the seat's round has ended")
                self._unseat(kept)
                self._add(member, kept, move.scenes)
                table.set_away(kept, False, now)
            case messages.Leave(reason, entry):
                if entry and entry.board == board:
                    seat = table.seat_in(entry.round_id) or seat
                    if not (seat and seat.is_in):
                        table.disown(entry.round_id, entry.stake)
                self._forget(member)
                if seat:
                    self._unseat(seat)
                    table.leave(seat, reason, now)
            case messages.Drop():
                self._forget(member)
                if seat:
                    table.set_away(seat, True, now)
            case _ if seat is None:
                raise Refused("no_table", "you have lost your seat: `sit` again")
            case messages.Enter():
                if move.board != board:
                    check_commitment("", table.board.commitment)
                table.enter(seat, move.stake, move.client_seed, move.round_id, now)
            case messages.Pick():
                table.move(seat, move.move, now)
            case messages.Decide():
                table.decide(seat, move.bank, now)

    @property
    def _watchers(self) -> int:
        return len(self.members) - len(self._seats)

    def _join(self, member: str, join: messages.Join, now: float) -> None:
        table = self._table
        if not join.seated:
            if self._watchers >= self._most_watchers:
                raise Refused("table_full", f"this table has all the {self._most_watchers} watchers it takes")
            self._add(member, None, join.scenes)
            return
        # The wallet has one connection and no open round, so any seat that it still has here is a leftover.
        for leftover in [seat for seat in table.seats if seat.id == join.player]:
            self._unseat(leftover)
            table.leave(leftover, "dropped", now)
        if idle := table.must_give_way(now):
            for displaced in self._unseat(idle):
                self._displace(displaced)
            table.leave(idle, "expired", now)
        self._add(member, table.sit(join.player, join.name, now), join.scenes)

    def _add(self, member: str, seat: Sitter | None, scenes: bool) -> None:
        self.members.add(member)
        if scenes:
            self.with_scenes.add(member)
        if seat:
            self._seats[member] = seat

    def _unseat(self, seat: Sitter) -> list[str]:
        """Returns the connection that had it, if any."""
        had_it = [member for member, each in self._seats.items() if each is seat]
        for member in had_it:
            self._forget(member)
        return had_it

    def _forget(self, member: str) -> None:
        self.members.discard(member)
        self.with_scenes.discard(member)
        self._seats.pop(member, None)
