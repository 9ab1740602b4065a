"""`classic`: plain mines on a square board, with a rake."""

from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from sapper_engine.games.mines.board import Board
from sapper_engine.games.shares import check_share
from sapper_engine.rules.contract import Draw, Option
from sapper_engine.rules.masks import MAX_BITS

_CELLS = bytes(range(MAX_BITS))


class RakePer(StrEnum):
    REVEAL = "reveal"
    ROUND = "round"


class Classic(Board):
    """Reveal cells that hide no mine, and bank when you like. Each safe cell raises the prize."""

    name = "classic"
    options: ClassVar = {"cells": Option((9, 16, 25, 36, 49, 64), 25), "mines": Option(range(1, 64), 3)}
    settings: ClassVar = {"rake": Fraction("0.005"), "rake_per": RakePer.REVEAL, "cap": 100_000}

    def check(self) -> None:
        check_share(
            "rake", self.rake, too_high="is more than the stake", too_low="would return more than 100%"
        )
        if self.rake == 1:
            raise ValueError("rake = 1 would never pay")
        if self.cap < 64:
            raise ValueError("cap must be 64 or more, so that every board has a first reveal")
        if self.mines >= self.cells:
            raise ValueError(f"mines must be 1 to {self.cells - 1} on {self.cells} cells, not {self.mines}")

    @property
    def moves(self) -> range:
        return range(self.cells)

    @property
    def max_win(self) -> Fraction:
        # Each step's factor is larger than the one before, so the extremes are at the ends.
        return max(Fraction(1), self.multipliers[-1])

    @cached_property
    def multipliers(self) -> list[Fraction]:
        """After 0, 1, … safe reveals, as far as the safe cells and the cap allow."""
        multipliers = [Fraction(1)]
        for step in range(self.cells - self.mines):
            kept = 1 - self.rake if step == 0 or self.rake_per is RakePer.REVEAL else 1
            after = multipliers[-1] * kept * Fraction(self.cells - step, self.cells - self.mines - step)
            if after > self.cap:
                break
            multipliers.append(after)
        return multipliers

    def deal_ahead(self, draw: Draw) -> int:
        left, mines = bytearray(_CELLS), 0
        for count in range(self.cells, self.cells - self.mines, -1):
            mines |= 1 << left.pop(draw(count))
        return mines

    def survival(self, revealed: int, cell: int) -> tuple[int, int]:
        unrevealed = self.cells - revealed.bit_count()
        return unrevealed - self.mines, unrevealed

    def multiplier(self, revealed: int) -> Fraction:
        return self.multipliers[revealed.bit_count()]

    def offered(self, revealed: int) -> int:
        if revealed.bit_count() + 1 == len(self.multipliers):
            return 0
        board: int = (1 << self.cells) - 1
        return board - revealed
