"""A table's rules, as a state machine. It is given the time and the seeds, and does no I/O."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast

from sapper_engine.errors import Refused
from sapper_engine.protocol.sent import LastBoard, SentSeat, SentTable
from sapper_engine.protocol.shapes import Ending, Phase, Proof
from sapper_engine.rules.contract import Options
from sapper_engine.rules.draw import commit, table_seed, words
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.score import Score, steps_of
from sapper_server.store.books.boards import Record
from sapper_server.store.books.ledger import Outcome

SEATS = 8
_IDLE_AFTER_ROUNDS = 2

Leaving = Literal["stand", "forfeit", "wind_up", "void"]


@dataclass(eq=False)
class Sitter:
    """A player in a seat, secrets included."""

    id: str
    name: str
    # From entering until the next round begins:
    rules: Rules | None = None
    round_id: str = ""
    client_seed: str = ""
    round: Round | None = None
    outcome: Outcome | None = None
    banks: bool | None = None  # the choice in hand, secret until all are made
    # Whether a deadline ended its round, or began this one without it.
    late: bool = False
    # The rounds in a row that have begun without it.
    passed: int = 0

    @property
    def is_idle(self) -> bool:
        return self.passed >= _IDLE_AFTER_ROUNDS

    @property
    def is_in(self) -> bool:
        return self.rules is not None and self.outcome is None

    def show(self) -> SentSeat:
        seat = partial(SentSeat, self.id, name=self.name or None, late=self.late, idle=self.is_idle)
        if self.rules is None:
            return seat(status="waiting", stake=None)
        if self.outcome:
            return seat(
                status=cast(Ending, self.outcome.status), stake=self.rules.stake, payout=self.outcome.payout
            )
        quote = self.rules.quote(self.round.state if self.round else self.rules.start)
        return seat(status="open", stake=self.rules.stake, quote=quote, decided=self.banks is not None)


class TableRules:
    """A refused move changes nothing. `record` and `finished` must be stored before anyone is told."""

    phase: Phase
    deadline: float | None
    _eligible: tuple[int, ...]

    def __init__(
        self,
        name: str,
        game: Variant,
        options: Options,
        turn_seconds: float,
        new_seed: Callable[[], str],
        score: Score,
    ) -> None:
        self.name = name
        self.game = game
        self._any_stake = game.rules(options, game.min_stake)
        self.options = self._any_stake.options
        self.seats: list[Sitter] = []
        self.finished: list[Record] = []
        self._turn_seconds = turn_seconds
        self._new_seed = new_seed
        self._score = score
        self._opener = -1
        self._last: LastBoard | None = None
        self._new_board()

    def sit(self, player: str, name: str) -> Sitter:
        if len(self.seats) >= SEATS:
            raise Refused("table_full", f"all {SEATS} seats are taken: watch, or open another table")
        self.seats.append(Sitter(player, name))
        return self.seats[-1]

    def must_give_way(self) -> Sitter | None:
        """The seat that a newcomer takes at a full table: the one that has been idle for longest."""
        idle = [seat for seat in self.seats if seat.is_idle and len(self.seats) >= SEATS]
        return max(idle, key=lambda seat: seat.passed, default=None)

    def enter(self, seat: Sitter, stake: int, client_seed: str, round_id: str, now: float) -> None:
        if seat.is_in:
            raise Refused("round_open", "you have already entered this round")
        if self.phase != "staking":
            raise Refused("not_your_turn", "this round has begun: enter the next one")
        seat.rules = self.game.rules(self.options, stake)
        seat.round_id, seat.client_seed, seat.round, seat.outcome = round_id, client_seed, None, None
        seat.late, seat.passed = False, 0
        if self.deadline is None:
            self.deadline = now + self._turn_seconds
        self._advance(now)

    def reveal(self, seat: Sitter, cell: int | None, now: float) -> None:
        if seat is not self._picker or self.phase != "picking" or seat.round is None:
            raise Refused("not_your_turn", f"it is not your turn to reveal: the table is {self.phase}")
        lead = seat.round
        move = lead.rules.move_of(cell)
        lead.play(move)
        # All seats share the one reveal, so it is one observation.
        self._score.follow(steps_of(lead, len(lead.moves)), luck=iter(()))
        self.moves.append(move)
        self._lost = lead.status is Status.LOST
        self._eligible = lead.eligible
        for other in self.playing():
            assert other.round
            if other is not seat:
                other.round.play(move)
            if not other.round.is_open:
                self._settle(other, other.round.status, other.round.payout)
        self.phase, self.deadline = "deciding", now + self._turn_seconds
        self._advance(now)

    def decide(self, seat: Sitter, bank: bool, now: float) -> None:
        if seat.is_idle and not bank:
            seat.passed = 0
            return
        if self.phase != "deciding" or not seat.is_in or seat.banks is not None:
            raise Refused(
                "not_your_turn", "each player in the round banks or stays once, after a safe reveal"
            )
        seat.banks = bank
        self._advance(now)

    def leave(self, seat: Sitter, how: Leaving, now: float) -> None:
        if seat.is_in:
            self._take_out(seat, "stand" if seat.banks else how)
        self.seats.remove(seat)
        self._advance(now)

    def wind_up(self) -> None:
        """End the round for everyone, for a server that is stopping."""
        for seat in self.playing():
            self._take_out(seat, "wind_up")
        self._finish()

    def abandon(self) -> None:
        """Forget a board whose record was closed behind our back. Its seats go by that record."""
        for seat in self.seats:
            seat.rules = seat.round = seat.outcome = seat.banks = None
            seat.late = False
        self._last = None
        self._new_board()

    def tick(self, now: float) -> None:
        if self.deadline is None or now < self.deadline:
            return
        if self.phase == "staking":
            self._begin(now)
        elif self.phase == "picking":
            assert self._picker
            self._picker.late = True
            self._take_out(self._picker, "stand")
        else:
            for seat in self.playing():
                seat.late, seat.banks = seat.banks is None, seat.banks is not False
        self._advance(now)

    def playing(self) -> list[Sitter]:
        return [seat for seat in self.seats if seat.is_in]

    def seconds_left(self, now: float) -> float | None:
        return None if self.deadline is None else round(max(0, self.deadline - now), 2)

    def show(self, now: float) -> SentTable:
        """Built from public facts alone: the same for players, for those who are out, and for watchers."""
        return SentTable(
            name=self.name,
            game=self.game.name,
            options=self.options,
            settings=self.game.settings,
            phase=self.phase,
            commitment=self.commitment,
            # Shown before the first pick, so that it can't be chosen to suit one.
            client_seed=self.record.client_seed or None,
            seats=tuple(seat.show() for seat in self.seats),
            picker=self._picker.id if self._picker and self.phase == "picking" else None,
            revealed=tuple(self.moves),
            eligible=self._eligible,
            seconds_left=self.seconds_left(now),
            last=self._last,
        )

    def _new_board(self) -> None:
        self.record = Record(self._new_seed())
        self.commitment = commit(self.record.server_seed)
        self.phase = "staking"
        self.deadline = None
        self._entrants: list[Sitter] = []
        self._picker: Sitter | None = None
        self.moves: list[int] = []
        self._eligible = ()
        self._lost = False

    def _advance(self, now: float) -> None:
        """Make the transitions that need no further move."""
        playing = self.playing()
        if self.phase == "deciding" and all(seat.banks is not None for seat in playing):
            for seat in playing:
                if seat.banks:
                    self._take_out(seat, "stand")
                seat.banks = None
            self._next_turn(now)
        elif self.phase == "picking" and self._picker and not self._picker.is_in:
            self._next_turn(now)
        elif self.phase == "staking" and playing and self._waits_for_nobody():
            self._begin(now)
        # Even a board that nobody played is done with once it was entered: `history` will show its seed.
        if self.deadline is not None and not self.playing():
            self._finish()

    def _waits_for_nobody(self) -> bool:
        """Someone who sits alone waits for company."""
        return len(self.seats) >= 2 and all(seat.is_in or seat.is_idle for seat in self.seats)

    def _begin(self, now: float) -> None:
        self._entrants = self.playing()
        record = self.record
        record.client_seed = table_seed([seat.client_seed for seat in self._entrants])
        for seat in self.seats:
            if seat.rules and seat.is_in:
                seat.round = Round(seat.rules, words(record.server_seed, record.client_seed))
                self._eligible = seat.round.eligible
            else:
                seat.rules = seat.outcome = None
                seat.late, seat.passed = not seat.is_idle, seat.passed + 1
        self._opener += 1
        self._picker = self._entrants[self._opener % len(self._entrants)]
        self.phase, self.deadline = "picking", now + self._turn_seconds

    def _next_turn(self, now: float) -> None:
        assert self._picker
        after = self._entrants.index(self._picker) + 1
        order = self._entrants[after:] + self._entrants[:after]
        self._picker = next((seat for seat in order if seat.is_in), None)
        self.phase, self.deadline = "picking", now + self._turn_seconds

    def _take_out(self, seat: Sitter, how: Leaving) -> None:
        assert seat.rules
        if how == "forfeit":
            status = Status.FORFEITED
        elif how == "void" or not self.moves:
            status = Status.WITHDRAWN if how == "stand" else Status.VOIDED
        else:
            assert seat.round
            seat.round.bank()
            self._settle(seat, Status.BANKED, seat.round.payout)
            return
        self._settle(seat, status, seat.rules.stake if status in REFUNDED else 0)

    def _settle(self, seat: Sitter, status: Status, payout: int) -> None:
        seat.outcome = self.record.outcomes[seat.round_id] = Outcome(status, payout, list(self.moves))
        seat.banks = None

    def _finish(self) -> None:
        record = self.record
        if self._entrants:
            seeds = record.server_seed, record.client_seed
            self._last = LastBoard(
                revealed=tuple(self.moves[:-1] if self._lost else self.moves),
                hit=self.moves[-1] if self._lost else None,
                seats=tuple(seat.show() for seat in self._entrants),
                proof=Proof(*seeds, 0, self.commitment),
                **Round(self._any_stake, words(*seeds)).disclosed(),
            )
        self.finished.append(record)
        self._new_board()
