"""What the mines games share. A state is the mask of the revealed cells, or its complement after a mine.

Their nodes draw each cell when it is revealed. Live play draws the whole board at the start, as the proofs
have it, and looks the rest up.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec

from sapper_engine.games.mines.cells import cells_of
from sapper_engine.games.mines.picture import bare_board, ended_board, open_board
from sapper_engine.games.released import FlatRules
from sapper_engine.rules.contract import Chance, Choice, Fields, Game, Multiplier, Paid
from sapper_engine.rules.draw import Draws, Words
from sapper_engine.rules.picture import Line
from sapper_engine.rules.rules import Chances, Prospect


class Reveal(NamedTuple):
    """A cell that is chosen, and still to be looked under."""

    revealed: int
    cell: int


class Board(Game, ABC):
    @abstractmethod
    def survival(self, revealed: int, cell: int) -> tuple[int, int]:
        """The chance that a cell is safe, as (ways that it is, ways in all)."""

    @abstractmethod
    def multiplier(self, revealed: int) -> Multiplier | None:
        """What banking pays, if it is allowed."""

    @abstractmethod
    def offered(self, revealed: int) -> Sequence[int]:
        """The cells that may be safe, and whose prize would be within the cap."""

    def start(self) -> int:
        return 0

    def node(self, state: int | Reveal) -> Chance | Choice | Paid:
        if isinstance(state, Reveal):
            safe, total = self.survival(*state)
            outcomes = (safe, state.revealed | 1 << state.cell), (total - safe, ~state.revealed)
            return Chance(outcomes if safe < total else outcomes[:1])
        if state < 0:
            return Paid(0)
        if cells := self.offered(state):
            return Choice({cell: Reveal(state, cell) for cell in cells}, bank=self.multiplier(state))
        return Paid(self.multiplier(state) or 0)


class _Record(msgspec.Struct):
    status: str
    revealed: list[int] = []
    hit: int | None = None


class BoardRules(FlatRules, ABC):
    """Live play: `deal` lays the mines, as a mask."""

    game: Board
    shareable = order_free = True
    move_noun = "cell"
    searched = ("mines",)

    @abstractmethod
    def deal(self, source: Words, safe: int = 0) -> int:
        """None of the mines is in a `safe` cell."""

    def eligible(self, state: int) -> tuple[int, ...]:
        return () if state < 0 else tuple(self.game.offered(state))

    def is_lost(self, state: int) -> bool:
        return state < 0

    def ceiling(self) -> int:
        return int(self.game.cap)

    def revealed(self, state: int) -> tuple[int, ...]:
        return cells_of(max(state, ~state))

    def starts_with_choice(self) -> bool:
        return True

    def begin(self, source: Words, draws: Draws) -> tuple[int, int]:
        return self.deal(source), 0

    def redraw(self, state: int, source: Words) -> int:
        return self.deal(source, max(state, ~state))

    def advance(self, state: int, move: int, secret: int, draws: Draws) -> int:
        return ~state if secret >> move & 1 else state | 1 << move

    def chances(self, state: int, move: int | None) -> Chances:
        if move is None:
            return 1, ((1, state),)
        safe, total = self.game.survival(state, move)
        return total, ((safe, state | 1 << move),)

    def prospect(self, state: int, move: int | None) -> Prospect:
        total, ((safe, after),) = self.chances(state, move)
        top = self.quote(after)
        mean = safe * top / total
        return Prospect(mean, mean * (top - mean), top)

    def quote_after(self, successes: Sequence[tuple[int, int]]) -> int:
        return self.quote(successes[0][1])

    def describe(self, state: int, moves: list[int], draws: Draws, eligible: Sequence[int]) -> Fields:
        fields = dict(self.game.show(state))
        fields["revealed"] = revealed = moves.copy()
        if eligible:
            fields["eligible"] = list(eligible)
        elif state < 0:
            fields["hit"] = revealed.pop()
        return fields

    def disclose(self, secret: int) -> Fields:
        return {"mines": list(cells_of(secret))}

    def moves_in(self, record: Mapping[str, Any]) -> list[int]:
        claim = msgspec.convert(record, _Record)
        if claim.hit is None and claim.status == "lost":
            raise ValueError("the round is lost, but names no `hit`")
        if claim.hit is not None and claim.status != "lost":
            raise ValueError(f"a {claim.status} round has no `hit`")
        return claim.revealed if claim.hit is None else [*claim.revealed, claim.hit]

    def picture(self, shown: Fields) -> list[str]:
        return bare_board(len(self.names), shown)

    def scene(self, state: int, shown: Fields, odds: Sequence[Fields]) -> list[Line]:
        cells = len(self.names)
        return [
            *(
                open_board(cells, shown, odds, partial(self.why_not, state))
                if odds
                else ended_board(cells, shown)
            )
        ]

    def why_not(self, state: int, move: int) -> str:
        if not 0 <= move < len(self.names):
            return f"is off the board, whose cells are 0 to {len(self.names) - 1}"
        if state >> move & 1:
            return "is already revealed"
        if not self.game.survival(state, move)[0]:
            return "is certain to be a mine"
        return f"would take the prize past the cap of {self.game.cap}×"
