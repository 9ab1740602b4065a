"""What the mines games share.

Between moves, a state is the mask of the revealed cells. Once a cell is chosen, it is the pair of the two.
The nodes give each cell's chance when it is revealed. A round lays all its mines ahead, as a mask.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from sapper_engine.rules.contract import Chance, Choice, Game, Multiplier, Paid
from sapper_engine.rules.masks import MAX_BITS, cells_of
from sapper_engine.rules.scene import Grid, Part, Text, Tile

_SAFE, _MINE, _HIT = Tile("ok", "good"), Tile("*"), Tile("HIT", "bad")
_BARRED, _UNTOUCHED = Tile("x", "dim"), Tile(tone="dim")
_OFFERED = [Tile(move=cell) for cell in range(MAX_BITS)]
_LOSS = Paid(0)


class Hit(Struct, frozen=True, gc=False):
    """A cell that hid a mine."""

    revealed: int
    cell: int


BoardState = int | tuple[int, int] | Hit


def revealed_in(state: BoardState) -> int:
    return state if isinstance(state, int) else state.revealed if isinstance(state, Hit) else state[0]


class Board(Game, ABC):
    move_noun = "cell"
    searched_options = ("mines",)
    canonical_is_symmetry = True

    @abstractmethod
    def survival(self, revealed: int, cell: int) -> tuple[int, int]:
        """The chance that a cell is safe, as (ways that it is, ways in all)."""

    @abstractmethod
    def multiplier(self, revealed: int) -> Multiplier | None:
        """What banking pays, if it is allowed."""

    @abstractmethod
    def offered(self, revealed: int) -> int:
        """The mask of the cells that may be safe, and whose prize would be within the cap."""

    @property
    def max_win_of_all(self) -> int:
        return int(self.cap)

    def start(self) -> int:
        return 0

    def node(self, state: BoardState) -> Chance | Choice | Paid:
        if isinstance(state, int):
            if cells := self.offered(state):
                return Choice(cells, self.multiplier(state))
            return Paid(self.multiplier(state) or 0)
        if isinstance(state, Hit):
            return _LOSS
        revealed, cell = state
        safe, total = self.survival(revealed, cell)
        outcomes = (safe, revealed | 1 << cell), (total - safe, Hit(revealed, cell))
        return Chance(outcomes if safe < total else outcomes[:1])

    def uncover(self, state: int, move: int | None, dealt: int) -> tuple[BoardState]:
        if move is None:
            return (state,)
        return (Hit(state, move) if dealt >> move & 1 else state | 1 << move,)

    def canonical(self, state: BoardState) -> BoardState:
        """Where the mines can lie anywhere, only the number of revealed cells counts."""
        if isinstance(state, tuple):
            return (1 << (count := state[0].bit_count())) - 1, count
        return Hit(0, 0) if isinstance(state, Hit) else (1 << state.bit_count()) - 1

    def revealed_cells(self, state: BoardState) -> tuple[int, ...]:
        return cells_of(revealed_in(state))

    def why_not(self, state: int, move: int) -> str:
        if move not in self.moves:
            return f"is off the board, whose cells are 0 to {len(self.moves) - 1}"
        if state >> move & 1:
            return "is already revealed"
        if not self.survival(state, move)[0]:
            return "is certain to be a mine"
        return f"would take the prize past the cap of {self.cap}×"

    def scene(self, state: BoardState) -> list[Part]:
        if not isinstance(state, int) or not (offered := self.offered(state)):
            return self.final_scene(state, 0)
        tiles = [_SAFE if state >> cell & 1 else _BARRED for cell in self.moves]
        for cell in cells_of(offered):
            tiles[cell] = _OFFERED[cell]
        return [Grid(tiles, math.isqrt(len(tiles))), *self._barred(state, tiles)]

    def final_scene(self, state: BoardState, dealt: int) -> list[Part]:
        tiles = [_UNTOUCHED] * len(self.moves)
        for mask, tile in ((dealt, _MINE), (revealed_in(state), _SAFE)):
            for cell in cells_of(mask):
                tiles[cell] = tile
        if isinstance(state, Hit):
            tiles[state.cell] = _HIT
        return [Grid(tiles, math.isqrt(len(tiles)))]

    def _barred(self, revealed: int, tiles: list[Tile]) -> Iterator[Text]:
        reasons = defaultdict(list)
        for cell, tile in enumerate(tiles):
            if tile is _BARRED:
                reasons[self.why_not(revealed, cell)].append(str(cell))
        for reason, cells in reasons.items():
            yield Text(f"x: {'cell' if len(cells) == 1 else 'each of'} {', '.join(cells)} {reason}.", "dim")
