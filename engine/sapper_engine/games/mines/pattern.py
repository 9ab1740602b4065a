"""`pattern`: 4×4 mines, drawn from the boards on which no 2×2 square holds exactly three."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from sapper_engine.games.mines import pattern_tables as tables
from sapper_engine.games.mines.board import Board, BoardState, Hit, revealed_in
from sapper_engine.games.shares import check_share
from sapper_engine.rules.contract import Draw, Fields, Option
from sapper_engine.rules.money import COIN
from sapper_engine.rules.scene import Part, Text

MINES = range(1, 13)


class Pattern(Board):
    """Reveal cells that hide no mine, and bank when you like. No 2×2 square holds exactly three mines, so
    some cells are safer than others. The less likely your safe cells were, the larger the prize.
    """

    name = "pattern"
    options: ClassVar = {"mines": Option(MINES, 3)}
    settings: ClassVar = {"rtp": Fraction("0.96"), "cap": 1_000}
    moves = range(tables.CELLS)
    stake_step = COIN
    usual_rows = (
        ({"mines": 3}, "first:1"),
        ({"mines": 3}, "first:3"),
        ({"mines": 3}, "first:end"),
        ({"mines": 4}, "first:1"),
        ({"mines": 4}, "safest:end"),
        ({"mines": 5}, "first:1"),
        ({"mines": 5}, "order=15:end"),
    )

    def __init__(self) -> None:
        self.boards = tables.legal_boards(self.mines)
        # For each set of revealed cells, its support: how many boards agree with it.
        self.sizes = tables.support_sizes(self.mines)
        # The prize is this, shared among the support.
        self.pot: Fraction = self.rtp * len(self.boards)

    @property
    def max_win(self) -> Fraction:
        return min(self.pot, Fraction(self.cap))

    def check(self) -> None:
        check_share("rtp", self.rtp, too_high="would return more than 100%", too_low="is negative")
        if not self.rtp:
            raise ValueError("rtp = 0 would never pay")
        if self.cap < 16:
            raise ValueError("cap must be 16 or more, so that every board has a first reveal")

    @cached_property
    def offered_masks(self) -> Sequence[int]:
        # A smaller support than this would be quoted above the cap.
        return tables.eligible_masks(self.mines, math.ceil(self.pot / self.cap))

    def deal_ahead(self, draw: Draw) -> int:
        return self.boards[draw(len(self.boards))]

    def survival(self, revealed: int, cell: int) -> tuple[int, int]:
        return self.sizes[revealed | 1 << cell], self.sizes[revealed]

    def multiplier(self, revealed: int) -> Fraction | None:
        return Fraction(self.pot.numerator, self.pot.denominator * self.sizes[revealed]) if revealed else None

    def offered(self, revealed: int) -> int:
        return self.offered_masks[revealed]

    def support(self, state: BoardState) -> int:
        return self.sizes[revealed_in(state)]

    def show(self, state: BoardState) -> Fields:
        return {"support": self.support(state)}

    def scene(self, state: BoardState) -> list[Part]:
        return [*super().scene(state), Text(f"Boards still possible: {self.support(state):,}.", "dim")]

    def canonical(self, state: BoardState) -> BoardState:
        # It takes three mines to break the rule.
        if self.mines < 3 or isinstance(state, Hit):
            return super().canonical(state)
        least, symmetries = tables.canonical_masks()
        if isinstance(state, int):
            return least[state]
        revealed, cell = state
        return least[revealed], tables.SYMMETRIES[symmetries[revealed]][cell]
