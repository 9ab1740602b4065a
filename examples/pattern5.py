"""The rule of `pattern` on a 5×5 board, as a game of one's own.

    sapper odds --game examples/pattern5.py --mines 4 --policy safest:5
    sapper serve --game examples/pattern5.py

It has millions of states, so `--bounds` is refused. A policy without chance of its own meets only a few of
them, and is solved exactly.
"""

from fractions import Fraction
from functools import cache, lru_cache

import numpy as np

from sapper import COIN, Chance, Choice, Game, Grid, Option, Paid, Text, Tile

SIDE = 5
CELLS = range(SIDE * SIDE)
SQUARES = [(3 | 3 << SIDE) << (SIDE * row + column) for row in range(SIDE - 1) for column in range(SIDE - 1)]


@cache
def legal_boards(mines):
    """As masks: those on which no 2×2 square holds exactly three mines."""
    boards = np.zeros(1, np.uint32)
    for _ in range(mines):
        # Each new mine goes above the highest so far, so that no board comes twice.
        boards = np.concatenate([boards[boards < 1 << cell] | 1 << cell for cell in CELLS])
    for square in SQUARES:
        boards = boards[np.bitwise_count(boards & square) != 3]
    return boards


@lru_cache(maxsize=4096)
def support(mines, revealed):
    """How many boards have no mine among the revealed cells; and on how many of those each cell is safe."""
    boards = legal_boards(mines)
    boards = boards[boards & revealed == 0]
    return len(boards), [len(boards) - int(np.count_nonzero(boards & 1 << cell)) for cell in CELLS]


class Pattern5(Game):
    """Reveal cells of a 5×5 board that hide no mine, and bank when you like. No 2×2 square holds exactly
    three mines, so some cells are safer than others. Cells are numbered from 0, row by row.
    """

    name = "pattern5"
    options = {"mines": Option(range(1, 6), default=3)}
    settings = {"rtp": Fraction("0.96")}
    moves = CELLS
    move_noun = "cell"
    max_win = 1000
    stake_step = COIN

    def start(self):
        # The mask of the revealed cells, the cell that is chosen next, and whether that hid a mine.
        return 0, None, False

    def node(self, state):
        revealed, chosen, is_hit = state
        if is_hit:
            return Paid(0)
        size, safe = support(self.mines, revealed)
        if chosen is not None:
            outcomes = [
                (safe[chosen], (revealed | 1 << chosen, None, False)),
                (size - safe[chosen], (revealed, chosen, True)),
            ]
            return Chance(outcome for outcome in outcomes if outcome[0])
        pot = self.rtp * len(legal_boards(self.mines))
        # A smaller support than this would be quoted above `max_win`.
        least = -(-pot // self.max_win)
        cells = [cell for cell in CELLS if safe[cell] >= least and not revealed >> cell & 1]
        if not cells:
            return Paid(pot / size)
        return Choice({cell: (revealed, cell, False) for cell in cells}, pot / size if revealed else None)

    def show(self, state):
        revealed = [cell for cell in CELLS if state[0] >> cell & 1]
        return {"revealed": revealed, "support": support(self.mines, state[0])[0]}

    def scene(self, state):
        revealed, chosen, is_hit = state
        tiles = [Tile("◆", "good") if revealed >> cell & 1 else Tile(move=cell) for cell in CELLS]
        if chosen is not None:
            tiles[chosen] = Tile("✸", "bad") if is_hit else Tile("?", "chosen")
        return [
            Grid(tiles, SIDE),
            Text(f"Boards still possible: {support(self.mines, revealed)[0]:,}.", "dim"),
        ]
