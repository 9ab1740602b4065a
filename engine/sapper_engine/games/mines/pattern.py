"""`pattern`: 4×4 mines, drawn from the boards on which no 2×2 square holds exactly three."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from sapper_engine.games.mines import pattern_tables as tables
from sapper_engine.games.mines.board import Board, BoardRules, Reveal
from sapper_engine.games.mines.cells import cells_of
from sapper_engine.games.released import check_share
from sapper_engine.rules.contract import Fields, Option
from sapper_engine.rules.draw import Words, below
from sapper_engine.rules.money import COIN

MINES = range(1, 13)


class PatternRules(BoardRules):
    game: "Pattern"

    @cached_property
    def _pot(self) -> int:
        # Flooring here and again in `quote` equals flooring the exact quotient once.
        return int(self.stake * self.game.pot)

    def deal(self, source: Words, safe: int = 0) -> int:
        boards = [board for board in self.game.boards if not board & safe] if safe else self.game.boards
        return boards[below(source, len(boards))]

    def simulation(self) -> Any:
        from sapper_engine.games.mines.simulation import ListedBoards

        return ListedBoards(self)

    def eligible(self, state: int) -> tuple[int, ...]:
        return () if state < 0 else cells_of(self.game.offered_masks[state])

    def quote(self, state: int) -> int:
        return self._pot // self.game.sizes[state] if state > 0 else 0

    def can_bank(self, state: int) -> bool:
        return state > 0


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
    _rules_class = PatternRules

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

    def survival(self, revealed: int, cell: int) -> tuple[int, int]:
        return self.sizes[revealed | 1 << cell], self.sizes[revealed]

    def multiplier(self, revealed: int) -> Fraction | None:
        return self.pot / self.sizes[revealed] if revealed else None

    def offered(self, revealed: int) -> tuple[int, ...]:
        return cells_of(self.offered_masks[revealed])

    def show(self, state: int) -> Fields:
        return {"support": self.sizes[state if state >= 0 else ~state]}

    def canonical(self, state: int | Reveal) -> int | Reveal:
        if isinstance(state, Reveal):
            return state
        return tables.canonical_masks()[state] if state >= 0 else -1
