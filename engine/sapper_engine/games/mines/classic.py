"""`classic`: plain mines on a square board, with a rake."""

from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from sapper_engine.errors import quoted
from sapper_engine.games.mines.board import Board, BoardRules, Reveal
from sapper_engine.games.mines.cells import cells_of
from sapper_engine.games.released import check_share
from sapper_engine.rules.contract import Option
from sapper_engine.rules.draw import Words, below


class ClassicRules(BoardRules):
    game: "Classic"

    def deal(self, source: Words, safe: int = 0) -> int:
        left = list(cells_of((1 << self.game.cells) - 1 - safe))
        return sum(1 << left.pop(below(source, len(left))) for _ in range(self.game.mines))

    def simulation(self) -> Any:
        from sapper_engine.games.mines.simulation import ScatteredBoards

        return ScatteredBoards(self)

    def quote(self, state: int) -> int:
        if state < 0:
            return 0
        ways, parts = self.game.multipliers[state.bit_count()]
        return self.stake * ways // parts

    def can_bank(self, state: int) -> bool:
        return True


class Classic(Board):
    """Reveal cells that hide no mine, and bank when you like. Each safe cell raises the prize."""

    name = "classic"
    options: ClassVar = {"cells": Option((9, 16, 25, 36, 49, 64), 25), "mines": Option(range(1, 64), 3)}
    settings: ClassVar = {"rake": Fraction("0.005"), "rake_per": "reveal", "cap": 100_000}
    _rules_class = ClassicRules

    def check(self) -> None:
        check_share(
            "rake", self.rake, too_high="is more than the stake", too_low="would return more than 100%"
        )
        if self.rake == 1:
            raise ValueError("rake = 1 would never pay")
        if self.rake_per not in ("reveal", "round"):
            raise ValueError(f'rake_per must be "reveal" or "round", not {quoted(self.rake_per)}')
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
        return max(Fraction(1), Fraction(*self.multipliers[-1]))

    @cached_property
    def multipliers(self) -> tuple[tuple[int, int], ...]:
        return _multipliers(self.rake, self.rake_per, self.cap, self.cells, self.mines)

    def survival(self, revealed: int, cell: int) -> tuple[int, int]:
        unrevealed = self.cells - revealed.bit_count()
        return unrevealed - self.mines, unrevealed

    def multiplier(self, revealed: int) -> Fraction:
        return Fraction(*self.multipliers[revealed.bit_count()])

    def offered(self, revealed: int) -> tuple[int, ...]:
        if revealed.bit_count() + 1 == len(self.multipliers):
            return ()
        return cells_of((1 << self.cells) - 1 - revealed)

    def canonical(self, state: int | Reveal) -> int | Reveal:
        if isinstance(state, Reveal):
            return Reveal((1 << (count := state.revealed.bit_count())) - 1, count)
        return (1 << state.bit_count()) - 1 if state >= 0 else -1


@lru_cache(maxsize=256)
def _multipliers(
    rake: Fraction, rake_per: str, cap: int, cells: int, mines: int
) -> tuple[tuple[int, int], ...]:
    """The exact multiplier after 0, 1, … safe reveals, as far as the safe cells and the cap allow."""
    multipliers = [Fraction(1)]
    for step in range(cells - mines):
        kept = 1 - rake if step == 0 or rake_per == "reveal" else 1
        after = multipliers[-1] * kept * Fraction(cells - step, cells - mines - step)
        if after > cap:
            break
        multipliers.append(after)
    return tuple(multiplier.as_integer_ratio() for multiplier in multipliers)
