"""One shared round. Each seat plays it at its own stake, on the same seeds and with the same moves."""

from msgspec.structs import replace

from sapper_engine.protocol import shapes
from sapper_engine.protocol.showing import show_round
from sapper_engine.protocol.tables import LastBoard, SentSeat
from sapper_engine.rules.draw import commit, table_seed, words
from sapper_engine.rules.round import Round, Status
from sapper_server.analysis.scoring import Observed, observe
from sapper_server.store.books.boards import Record
from sapper_server.store.books.ledger import Outcome
from sapper_server.tables.seats import Sitter


class Board:
    """A mistake in the game raises `GameError`, after which it can only be called off."""

    def __init__(self, server_seed: str) -> None:
        self.record = Record(server_seed)
        self.commitment = commit(server_seed)
        self.entrants: list[Sitter] = []
        # The round that everyone is shown, at the highest stake. It goes on for as long as any seat does.
        self.shared: Round | None = None
        # For the RTP monitor, which counts a move once however many share it.
        self.observed: list[Observed] = []
        self._seats: tuple[SentSeat, ...] = ()
        # With scenes and without.
        self._shown: dict[bool, shapes.Round] = {}

    def deal(self, entrants: list[Sitter]) -> None:
        self.entrants, record = entrants, self.record
        record.client_seed = table_seed([seat.client_seed for seat in entrants])
        record.fallbacks = {seat.round_id: seat.standing_up("server_fault") for seat in entrants}
        for seat in entrants:
            assert seat.rules
            seat.round = Round(seat.rules, words(*record.seeds))
        highest = max((seat.rules for seat in entrants if seat.rules), key=lambda rules: rules.stake)
        self.shared = Round(highest, words(*record.seeds))
        self._arrive(self.shared)

    def play(self, move: int) -> None:
        assert self.shared
        self.shared.play(move)
        for seat in self.entrants:
            if seat.round and seat.is_in:
                seat.round.play(move)
        self._arrive(self.shared)

    def settle(self, seat: Sitter, outcome: Outcome) -> None:
        seat.outcome = self.record.outcomes[seat.round_id] = outcome
        seat.banks = None
        self.record.fallbacks.pop(seat.round_id, None)

    def end(self) -> None:
        """The last seat is out."""
        if self.shared and self.shared.is_open:
            if self.shared.has_shown_draw:
                self.shared.bank_or(Status.FORFEITED)
            else:
                self.shared.cut_short(Status.WITHDRAWN)
        self._seats = tuple(seat.show() for seat in self.entrants)
        self._shown.clear()

    def show(self, *, scenes: bool) -> shapes.Round | None:
        if self.shared and scenes not in self._shown:
            proof = shapes.Proof(*self.record.seeds, 0, self.commitment) if self._seats else None
            self._shown[scenes] = show_round(
                self.shared, f"board-{self.commitment[:20]}", proof, scenes=scenes
            )
        return self._shown.get(scenes)

    def show_as_last(self, *, scenes: bool) -> LastBoard:
        shown = self.show(scenes=scenes)
        assert self.shared
        assert shown
        assert shown.proof
        moves = tuple(self.shared.moves)
        last = LastBoard(moves if shown.hit is None else moves[:-1], self._seats, shown.proof, shown)
        return replace(last, mines=tuple(shown.mines), hit=shown.hit)

    def _arrive(self, shared: Round) -> None:
        playing = [(seat, seat.round) for seat in self.entrants if seat.round and seat.is_in]
        if any(_course(own) != _course(shared) for _, own in playing):
            raise shared.rules.mistake(shared.state, "its course depends on the stake, so it can't be shared")
        self._shown.clear()
        self.observed.append(observe(shared, self.record.seeds, len(shared.moves)))
        for seat, own in playing:
            if own.is_open:
                self.record.fallbacks[seat.round_id] = seat.standing_up("server_fault")
            else:
                self.settle(seat, Outcome(own.status, own.payout, own.moves))


def _course(played: Round) -> object:
    return played.state, played.draws, played.eligible, played.is_open and played.rules.can_bank(played.state)
