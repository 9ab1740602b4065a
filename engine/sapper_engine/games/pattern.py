"""`pattern`: 4×4 mines, drawn from the boards on which no 2×2 square holds exactly three."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec

from sapper_engine.cells import cells_of
from sapper_engine.chance import Words, below
from sapper_engine.game import Fields, Game, Option, Options, check_share
from sapper_engine.games import pattern_tables as tables
from sapper_engine.games.board import BoardRules
from sapper_engine.money import COIN

MINES = range(1, 13)


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rtp: Decimal = Decimal("0.96")
    # From 16 on, every mine count has a first reveal.
    cap: Annotated[int, msgspec.Meta(ge=16)] = 1_000


class _Tables(NamedTuple):
    boards: Sequence[int]
    sizes: Sequence[int]
    eligible: Sequence[int]


class Pattern(Game):
    name = "pattern"
    options: ClassVar = {"mines": Option(MINES, 3)}
    stake_step = COIN
    shareable = True
    usual_rows = (
        ({"mines": 3}, "first:1"),
        ({"mines": 3}, "first:3"),
        ({"mines": 3}, "first:end"),
        ({"mines": 4}, "first:1"),
        ({"mines": 4}, "safest:end"),
        ({"mines": 5}, "first:1"),
        ({"mines": 5}, "order=15:end"),
    )

    def _configure(self, settings: Mapping[str, Any]) -> Settings:
        checked = msgspec.convert(settings, Settings)
        check_share("rtp", checked.rtp, too_high="would return more than 100%", too_low="is negative")
        if not checked.rtp:
            raise ValueError("rtp = 0 would never pay")
        self.rtp = checked.rtp.as_integer_ratio()
        self._cap = checked.cap
        return checked

    def cap(self) -> int:
        return self._cap

    def _rules(self, options: Options, stake: int) -> "PatternRules":
        return PatternRules(self, options, stake)

    @cached_property
    def tables(self) -> dict[int, _Tables]:
        return {mines: self._tabulate(mines) for mines in MINES}

    def _tabulate(self, mines: int) -> _Tables:
        boards = tables.legal_boards(mines)
        # A smaller support than this would be quoted above the cap.
        least_support = math.ceil(Fraction(*self.rtp) * len(boards) / self._cap)
        return _Tables(boards, tables.support_sizes(mines), tables.eligible_masks(mines, least_support))


class PatternRules(BoardRules):
    __slots__ = ("_eligible", "_pot", "_sizes", "boards")

    cells = tables.CELLS

    def __init__(self, game: Pattern, options: Options, stake: int) -> None:
        super().__init__(game, options, stake)
        self.boards, self._sizes, self._eligible = game.tables[options["mines"]]
        # Flooring here and again in `quote` equals flooring the exact quotient once.
        self._pot = stake * len(self.boards) * game.rtp[0] // game.rtp[1]

    def deal(self, source: Words) -> int:
        return self.boards[below(source, len(self.boards))]

    def eligible(self, state: int) -> tuple[int, ...]:
        return cells_of(self._eligible[state])

    def survival(self, state: int, move: int) -> tuple[int, int]:
        return self._sizes[state | 1 << move], self._sizes[state]

    def quote(self, state: int) -> int:
        return self._pot // self._sizes[state] if state else 0

    def largest_payout(self) -> int:
        return min(self._pot, self.stake * self.game.cap())

    def canonical(self, state: int) -> int:
        return tables.canonical_masks()[state]

    def show(self, state: int) -> Fields:
        return {"support": self._sizes[state]}
