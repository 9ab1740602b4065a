"""One round of any game: the same code plays it on the server and re-derives it in the referee."""

import copy
from collections.abc import Iterable
from enum import StrEnum

from sapper_engine.errors import Refused
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.draw import Draws, Words
from sapper_engine.rules.rules import MAX_MOVES, Rules


class Status(StrEnum):
    OPEN = "open"
    BANKED = "banked"
    LOST = "lost"
    FORFEITED = "forfeited"
    VOIDED = "voided"
    WITHDRAWN = "withdrawn"


# These give the stake back, and count in no RTP.
REFUNDED = frozenset({Status.VOIDED, Status.WITHDRAWN})

_OPEN = Status.OPEN


class Round:
    """Callers check `is_open` before a move. A refused move changes nothing.

    A mistake in the game raises `GameError`, after which the round can only be voided.
    """

    __slots__ = (
        "_secret",
        "draws",
        "eligible",
        "is_open",
        "moves",
        "path",
        "payout",
        "rules",
        "state",
        "status",
    )

    def __init__(self, rules: Rules, source: Words) -> None:
        self.rules = rules
        # Every move made, a losing one too; the state before each, and after the last; and the draws shown.
        self.moves: list[int] = []
        self.path: list[State] = []
        self.draws: Draws = []
        self.status = _OPEN
        self.is_open = True
        self.payout = 0
        self._secret, state = rules.begin(source, self.draws)
        self._arrive(state)

    @property
    def staked(self) -> int:
        return self.rules.stake

    @property
    def has_shown_draw(self) -> bool:
        return bool(self.draws or self.moves)

    @property
    def was_cut_short(self) -> bool:
        return self.status in (Status.FORFEITED, *REFUNDED)

    @property
    def forgone(self) -> int | None:
        return (
            self.rules.quote(self.state) if self.was_cut_short and self.rules.can_bank(self.state) else None
        )

    def play(self, move: int) -> None:
        rules = self.rules
        if move not in self.eligible:
            names = ", ".join(str(rules.names[each]) for each in self.eligible)
            raise Refused(
                "bad_cell", f"{rules.name_of(move)} {rules.why_not(self.state, move)}; eligible are {names}"
            )
        after = rules.advance(self.state, move, self._secret, self.draws)
        self.moves.append(move)
        self._arrive(after)

    def bank(self) -> None:
        if not self.rules.can_bank(self.state):
            raise Refused("cannot_bank", "there is nothing to bank yet: make a move first")
        self._end(Status.BANKED, self.rules.quote(self.state))

    def play_on(self, moves: Iterable[int], then_bank: bool) -> None:
        """Make moves that were chosen ahead, for as long as the round lasts and allows them."""
        for move in moves:
            if move not in self.eligible:
                return
            self.play(move)
        if then_bank and self.is_open and self.rules.can_bank(self.state):
            self.bank()

    def cut_short(self, status: Status) -> None:
        """End the round as forfeited, voided or withdrawn."""
        self._end(status, self.rules.stake if status in REFUNDED else 0)

    def bank_or(self, status: Status) -> None:
        """End a round that can't go on: banked if that is allowed, and otherwise cut short."""
        if self.rules.can_bank(self.state):
            self.bank()
        else:
            self.cut_short(status)

    def redrawn(self, source: Words) -> "Round":
        """A copy of the round so far, whose future is drawn afresh."""
        twin = copy.copy(self)
        twin.moves, twin.path, twin.draws = self.moves.copy(), self.path.copy(), self.draws.copy()
        if self.is_open:
            twin._secret = self.rules.redraw(self.state, source)
        return twin

    def replay(self, moves: Iterable[int], status: Status) -> None:
        """Make recorded moves and bring about a recorded status, as far as the rules agree with the record.

        This is the one replay: the server's history, `sapper verify` and the referee all rest on it.
        """
        for move in moves:
            if self.is_open:
                self.play(move)
        if status is _OPEN or not self.is_open:
            return
        if status is Status.BANKED:
            self.bank()
        elif status is not Status.LOST:
            self.cut_short(status)

    def describe(self, *, disclose: bool = True) -> Fields:
        """The round as the protocol shows it, but for its `id` and `proof`."""
        rules, state = self.rules, self.state
        fields = {
            "game": rules.name,
            "options": rules.options,
            "stake": rules.stake,
            "status": self.status._value_,
            **rules.describe(state, self.moves, self.draws, self.eligible),
        }
        if self.is_open:
            fields["quote"] = rules.quote(state)
            fields["can_bank"] = rules.can_bank(state)
            return fields
        fields["payout"] = self.payout
        fields["settings"] = rules.variant.settings
        if rules.variant.source:
            fields["source"] = rules.variant.source
        if disclose:
            fields.update(self.disclosed())
        return fields

    def disclosed(self) -> Fields:
        """What was drawn ahead. No player may see this while the round is in play."""
        return self.rules.disclose(self._secret)

    def _arrive(self, state: State) -> None:
        rules = self.rules
        self.state = state
        self.path.append(state)
        self.eligible: tuple[int, ...] = rules.eligible(state)
        if not self.eligible:
            self._end(Status.LOST if rules.is_lost(state) else Status.BANKED, rules.quote(state))
        elif len(self.moves) == MAX_MOVES:
            self.bank_or(Status.FORFEITED)

    def _end(self, status: Status, payout: int) -> None:
        self.status = status
        self.is_open = False
        self.payout = payout
        self.eligible = ()


def proof(server_seed: str, client_seed: str, commitment: str) -> Fields:
    return {"server_seed": server_seed, "client_seed": client_seed, "nonce": 0, "commitment": commitment}
