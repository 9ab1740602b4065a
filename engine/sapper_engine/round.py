"""One round of any game: the same code plays it on the server and re-derives it in the referee."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from sapper_engine.chance import Words
from sapper_engine.errors import Refused
from sapper_engine.game import STEP, AnyRules, Fields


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
    """Callers check `is_open` before a move. A refused move changes nothing."""

    __slots__ = ("_hidden", "eligible", "is_open", "moves", "payout", "rules", "state", "status")

    def __init__(self, rules: AnyRules, source: Words) -> None:
        self.rules = rules
        self._hidden = rules.hide(source)
        # Every reveal made, a losing one too.
        self.moves: list[int] = []
        self.status = _OPEN
        self.is_open = True
        self.payout = 0
        self._arrive(rules.begin(self._hidden))

    def reveal(self, move: int) -> None:
        if move not in self.eligible:
            raise Refused(
                "bad_cell",
                f"cell {move} {self.rules.why_not(self.state, move)}; "
                f"eligible are {', '.join(map(str, self.eligible))}",
            )
        self.moves.append(move)
        after = self.rules.reveal(self.state, move, self._hidden)
        if after is None:
            self._end(Status.LOST, 0)
        else:
            self._arrive(after)

    def bank(self) -> None:
        if not self.rules.can_bank(self.state):
            raise Refused("cannot_bank", "there is nothing to bank yet: make one safe reveal first")
        self._end(Status.BANKED, self.rules.quote(self.state))

    def cut_short(self, status: Status) -> None:
        """End the round as forfeited, voided or withdrawn."""
        self._end(status, self.rules.stake if status in REFUNDED else 0)

    def wind_up(self) -> None:
        """End the round for a server that can't go on: banked if that is allowed, else voided."""
        if self.rules.can_bank(self.state):
            self.bank()
        else:
            self.cut_short(Status.VOIDED)

    def replay(self, moves: Iterable[int], status: Status) -> None:
        """Bring a fresh round to a recorded end, as far as the rules agree with the record."""
        for move in moves:
            if self.is_open:
                self.reveal(move)
        if self.is_open and status is Status.BANKED:
            self.bank()
        elif self.is_open and status not in (Status.OPEN, Status.LOST):
            self.cut_short(status)

    def worth(self) -> int:
        """The quote of an open round, or the payout of an ended one."""
        return self.rules.quote(self.state) if self.is_open else self.payout

    def describe(self, *, disclose: bool = True) -> Fields:
        """The round as the protocol shows it, but for its `id` and `proof`."""
        rules, state = self.rules, self.state
        fields = {
            "game": rules.game.name,
            "options": rules.options,
            "stake": rules.stake,
            "status": self.status._value_,
            **rules.show(state),
        }
        if self.is_open:
            fields["quote"] = rules.quote(state)
            fields["can_bank"] = rules.can_bank(state)
            if rules.cells:
                fields["revealed"] = self.moves.copy()
                fields["eligible"] = list(self.eligible)
            return fields
        fields["payout"] = self.payout
        fields["settings"] = rules.game.settings
        if rules.cells:
            fields["revealed"] = revealed = self.moves.copy()
            if self.status is Status.LOST:
                fields["hit"] = revealed.pop()
        if disclose:
            fields.update(self.disclosed())
        return fields

    def disclosed(self) -> Fields:
        """What the seed decided. No player may see this while the board is in play."""
        return self.rules.disclose(self._hidden)

    def _arrive(self, state: Any) -> None:
        self.state = state
        self.eligible: tuple[int, ...] = self.rules.eligible(state)
        if not self.eligible:
            payout = self.rules.quote(state)
            self._end(Status.BANKED if payout or self.moves else Status.LOST, payout)

    def _end(self, status: Status, payout: int) -> None:
        self.status = status
        self.is_open = False
        self.payout = payout
        self.eligible = ()


def move_of(rules: AnyRules, cell: int | None) -> int:
    """The move that a `reveal` request names."""
    if rules.cells and cell is None:
        raise Refused("bad_request", f"a reveal in {rules.game.name} needs a `cell`")
    if not rules.cells and cell is not None:
        raise Refused("bad_request", f"{rules.game.name} has no cells: send `reveal` without `cell`")
    return STEP if cell is None else cell


def proof(server_seed: str, client_seed: str, commitment: str) -> Fields:
    return {"server_seed": server_seed, "client_seed": client_seed, "nonce": 0, "commitment": commitment}
