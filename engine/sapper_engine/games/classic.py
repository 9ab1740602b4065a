"""`classic`: plain mines on a square board, with a rake."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, ClassVar

import msgspec

from sapper_engine.cells import cells_of
from sapper_engine.chance import Words, below
from sapper_engine.errors import Refused, quoted
from sapper_engine.game import Game, Option, Options, check_share
from sapper_engine.games.board import BoardRules
from sapper_engine.money import CENT


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rake: Decimal = Decimal("0.005")
    rake_per: str = "reveal"
    # From 64 on, every board has a first reveal.
    cap: Annotated[int, msgspec.Meta(ge=64)] = 100_000


class Classic(Game):
    name = "classic"
    options: ClassVar = {"cells": Option((9, 16, 25, 36, 49, 64), 25), "mines": Option(range(1, 64), 3)}
    stake_step = CENT
    shareable = True

    def _configure(self, settings: Mapping[str, Any]) -> Settings:
        self._settings = msgspec.convert(settings, Settings)
        rake = self._settings.rake
        check_share("rake", rake, too_high="is more than the stake", too_low="would return more than 100%")
        if rake == 1:
            raise ValueError("rake = 1 would never pay")
        if self._settings.rake_per not in ("reveal", "round"):
            raise ValueError(f'rake_per must be "reveal" or "round", not {quoted(self._settings.rake_per)}')
        return self._settings

    def cap(self) -> int:
        return self._settings.cap

    def _rules(self, options: Options, stake: int) -> "ClassicRules":
        cells, mines = options["cells"], options["mines"]
        if mines >= cells:
            raise Refused("bad_option", f"mines must be 1 to {cells - 1} on {cells} cells, not {mines}")
        return ClassicRules(self, options, stake, _multipliers(self._settings, cells, mines))


@lru_cache(maxsize=256)
def _multipliers(settings: Settings, cells: int, mines: int) -> tuple[tuple[int, int], ...]:
    """The exact multiplier after 0, 1, … safe reveals, as far as the safe cells and the cap allow."""
    multipliers = [Fraction(1)]
    for step in range(cells - mines):
        kept = 1 - Fraction(settings.rake) if step == 0 or settings.rake_per == "reveal" else 1
        after = multipliers[-1] * kept * Fraction(cells - step, cells - mines - step)
        if after > settings.cap:
            break
        multipliers.append(after)
    return tuple(multiplier.as_integer_ratio() for multiplier in multipliers)


class ClassicRules(BoardRules):
    __slots__ = ("_mines", "_multipliers", "cells")

    def __init__(
        self, game: Classic, options: Options, stake: int, multipliers: tuple[tuple[int, int], ...]
    ) -> None:
        super().__init__(game, options, stake)
        self.cells = options["cells"]
        self._mines = options["mines"]
        self._multipliers = multipliers

    def deal(self, source: Words) -> int:
        left = list(range(self.cells))
        return sum(1 << left.pop(below(source, len(left))) for _ in range(self._mines))

    def eligible(self, state: int) -> tuple[int, ...]:
        if state.bit_count() + 1 == len(self._multipliers):
            return ()
        return cells_of((1 << self.cells) - 1 - state)

    def survival(self, state: int, move: int) -> tuple[int, int]:
        unrevealed = self.cells - state.bit_count()
        return unrevealed - self._mines, unrevealed

    def quote(self, state: int) -> int:
        numerator, denominator = self._multipliers[state.bit_count()]
        return self.stake * numerator // denominator

    def can_bank(self, state: int) -> bool:
        return True

    def largest_payout(self) -> int:
        # Each step's factor is larger than the one before, so the extremes are at the ends.
        numerator, denominator = self._multipliers[-1]
        return max(self.stake, self.stake * numerator // denominator)

    def canonical(self, state: int) -> int:
        return (1 << state.bit_count()) - 1
