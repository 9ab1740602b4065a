"""A table's rules, as a state machine. It is given the time and the seeds, and does no I/O."""

from collections.abc import Callable

from msgspec.structs import replace

from sapper_engine.errors import Refused
from sapper_engine.protocol.shapes import Reason
from sapper_engine.protocol.tables import SEATS, Phase, SentTable
from sapper_engine.rules.contract import Options
from sapper_engine.rules.round import Status
from sapper_engine.rules.variant import Variant
from sapper_server.store.books.ledger import Outcome
from sapper_server.tables.board import Board
from sapper_server.tables.seats import Sitter

# A seat that has not entered for so many turns, while nobody else did either, gives way to a newcomer.
_QUIET_TURNS = 3


class TableRules:
    """A refused move changes nothing. `board` and `finished` must be stored before anyone is told.

    A mistake in the game raises `GameError`, after which the board must be called off.
    """

    phase: Phase
    deadline: float | None

    def __init__(
        self, name: str, game: Variant, options: Options, turn_seconds: float, new_seed: Callable[[], str]
    ) -> None:
        self.name = name
        self.game = game
        self.usual = game.rules(options, game.min_stake)
        self.seats: list[Sitter] = []
        self.finished: list[Board] = []
        # The players whose seats have ended while they were away, and whose wallets are yet to be told.
        self.absentees: list[str] = []
        self._turn_seconds = turn_seconds
        self._new_seed = new_seed
        self._boards_begun = 0
        self._quiet_since = 0.0
        self._last: Board | None = None
        self._new_board()

    def sit(self, player: str, name: str, now: float) -> Sitter:
        if len(self.seats) >= SEATS:
            raise Refused("table_full", f"all {SEATS} seats are taken: watch, or open another table")
        self.seats.append(Sitter(player, name, now))
        return self.seats[-1]

    def must_give_way(self, now: float) -> Sitter | None:
        """The seat that a newcomer takes at a full table: the one that has been idle for longest."""
        if len(self.seats) < SEATS:
            return None
        cutoff = now - _QUIET_TURNS * self._turn_seconds
        is_quiet = self.deadline is None and self._quiet_since <= cutoff
        idle = [seat for seat in self.seats if seat.is_idle or (is_quiet and seat.sat_at <= cutoff)]
        return max(idle, key=lambda seat: seat.passed, default=None)

    def seat_in(self, round_id: str) -> Sitter | None:
        return next((seat for seat in self.playing() if seat.round_id == round_id), None)

    def playing(self) -> list[Sitter]:
        return [seat for seat in self.seats if seat.is_in]

    def enter(self, seat: Sitter, stake: int, client_seed: str, round_id: str, now: float) -> None:
        if seat.is_in or round_id in self.board.record.outcomes:
            raise Refused("round_open", "you have already entered this round")
        if self.phase != "staking":
            raise Refused("not_your_turn", "this round has begun: enter the next one")
        seat.rules = self.game.rules(self.usual.options, stake)
        seat.round_id, seat.client_seed, seat.round, seat.outcome = round_id, client_seed, None, None
        seat.late, seat.passed = False, 0
        if self.deadline is None:
            self.deadline = now + self._turn_seconds
        self._advance(now)

    def move(self, seat: Sitter, move: int, now: float) -> None:
        if seat is not self._picker:
            raise Refused("not_your_turn", f"it is not your turn to move: the table is {self.phase}")
        self.board.play(move)
        self._turn = self.board.entrants.index(seat) + 1
        self._arrive(now)

    def decide(self, seat: Sitter, bank: bool, now: float) -> None:
        if seat.is_idle and not bank:
            seat.passed = 0
            return
        if self.phase != "deciding" or not seat.is_in or seat.banks is not None:
            raise Refused(
                "not_your_turn", "each player in the round banks or stays once, where banking is allowed"
            )
        seat.banks = bank
        self._advance(now)

    def leave(self, seat: Sitter, reason: Reason, now: float) -> None:
        if seat.is_in:
            self._take_out(seat, reason)
        self.seats.remove(seat)
        self._advance(now)

    def set_away(self, seat: Sitter, away: bool, now: float) -> None:
        """A seat with a stake in is kept for its player until it misses a deadline."""
        if seat.is_in:
            seat.away = away
            self._advance(now)
        else:
            self.leave(seat, "dropped", now)

    def disown(self, round_id: str, stake: int) -> None:
        """Give an outcome to an entry that never arrived. Without one, settling it would close the board."""
        self.board.record.outcomes.setdefault(round_id, Outcome(Status.WITHDRAWN, stake, [], "server_fault"))

    def call_off(self, reason: Reason, now: float) -> None:
        """End the board where it last stood, without asking the game."""
        for seat in self.playing():
            assert seat.rules
            owed = self.board.record.fallbacks.get(
                seat.round_id, Outcome(Status.VOIDED, seat.rules.stake, [])
            )
            self.board.settle(seat, replace(owed, reason=reason))
        self._last = None
        self._finish(now)

    def abandon(self, now: float) -> None:
        """Forget a board whose record was closed behind our back. Its seats go by that record."""
        for seat in self.seats:
            seat.rules = seat.round = seat.outcome = seat.banks = None
            seat.late = False
        self._last, self._quiet_since = None, now
        self._new_board()
        self._advance(now)

    def tick(self, now: float) -> None:
        if self.deadline is None or now < self.deadline:
            return
        for seat in self.playing():
            if {"staking": seat.away, "picking": seat is self._picker, "deciding": seat.banks is None}[
                self.phase
            ]:
                seat.late = True
                self._take_out(seat, "expired")
        if self.phase == "staking" and self.playing():
            self._begin(now)
        self._advance(now)

    def seconds_left(self, now: float) -> float | None:
        return None if self.deadline is None else round(max(0, self.deadline - now), 2)

    def show(self, *, scenes: bool = False) -> SentTable:
        """But for its clock. It is the same for players, for those who are out, and for watchers."""
        board, picker = self.board, self._picker
        return SentTable(
            name=self.name,
            game=self.game.name,
            options=self.usual.options,
            settings=self.game.settings,
            phase=self.phase,
            commitment=board.commitment,
            # Shown before the first pick, so that it can't be chosen to suit one.
            client_seed=board.record.client_seed or None,
            seats=tuple(seat.show() for seat in self.seats),
            picker=picker.id if picker else None,
            revealed=tuple(board.shared.moves) if board.shared else (),
            eligible=board.shared.eligible if board.shared else (),
            round=board.show(scenes=scenes),
            last=self._last.show_as_last(scenes=scenes) if self._last else None,
        )

    def _new_board(self) -> None:
        self.board = Board(self._new_seed())
        self.phase, self.deadline = "staking", None
        self._picker: Sitter | None = None
        # The place among the entrants from which the next picker is looked for.
        self._turn = 0

    def _advance(self, now: float) -> None:
        """Make the transitions that need no further move."""
        playing = self.playing()
        if self.phase == "deciding" and all(seat.banks is not None for seat in playing):
            for seat in playing:
                if seat.banks:
                    self._take_out(seat, "left")
                seat.banks = None
            self._next_turn(now)
        elif self._picker and not self._picker.is_in:
            self._next_turn(now)
        elif self.phase == "staking" and playing and self._waits_for_nobody():
            self._begin(now)
        # Even a board that nobody played is done with once it was entered, so its seed meets no second try.
        if self.deadline is not None and not self.playing():
            self.board.end()
            self._last = self.board if self.board.shared else self._last
            self._finish(now)
        for seat in [seat for seat in self.seats if seat.away and not seat.is_in]:
            self.seats.remove(seat)
            self.absentees.append(seat.id)

    def _waits_for_nobody(self) -> bool:
        """Someone who sits alone waits for company."""
        return len(self.seats) >= 2 and all(
            (seat.is_in and not seat.away) or seat.is_idle for seat in self.seats
        )

    def _begin(self, now: float) -> None:
        entrants = self.playing()
        for seat in self.seats:
            if not seat.is_in:
                seat.rules = seat.outcome = None
                seat.late, seat.passed = not seat.is_idle, seat.passed + 1
        self._turn, self._boards_begun = self._boards_begun % len(entrants), self._boards_begun + 1
        self.board.deal(entrants)
        self._arrive(now)

    def _arrive(self, now: float) -> None:
        shared = self.board.shared
        if shared and shared.is_open and shared.rules.can_bank(shared.state):
            self.phase, self._picker, self.deadline = "deciding", None, now + self._turn_seconds
        else:
            self._next_turn(now)
        self._advance(now)

    def _next_turn(self, now: float) -> None:
        entrants = self.board.entrants
        self._picker = next((seat for seat in entrants[self._turn :] + entrants if seat.is_in), None)
        self.phase, self.deadline = "picking", now + self._turn_seconds

    def _take_out(self, seat: Sitter, reason: Reason) -> None:
        self.board.settle(seat, seat.standing_up(reason))

    def _finish(self, now: float) -> None:
        self.finished.append(self.board)
        self._quiet_since = now
        self._new_board()
        self._advance(now)
