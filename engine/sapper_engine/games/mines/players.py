"""Policies on boards that have been dealt. Each notes its moves in `trace`, unless that has no rows."""

import numpy as np

from sapper_engine.games.mines import kernels
from sapper_engine.games.mines.cells import mask_of
from sapper_engine.games.mines.kernels import Masks
from sapper_engine.maths.policy import Policy, choices_in
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Table
from sapper_engine.simulation.compiling import Integers
from sapper_engine.simulation.streams import Source


def line_of(rules: Rules, policy: Policy) -> tuple[tuple[int, ...], bool]:
    """The cells that a policy reveals while none is a mine, and whether it ever picks at random.

    Where it does, this is the line of its lowest picks.
    """
    line: list[int] = []
    picks = False
    while choices := choices_in(rules, policy, mask_of(line), len(line)):
        line.append(choices[0])
        picks |= len(choices) > 1
    return tuple(line), picks


class Line:
    """A safe reveal shows nothing else, so a policy without chance of its own always takes the same cells."""

    def __init__(self, cells: tuple[int, ...]) -> None:
        self._cells = cells
        self._mask = np.uint64(mask_of(cells))
        # The states in which it is paid.
        self.ends = [mask_of(cells)]

    def play(self, boards: Masks, picks: Source, trace: Integers) -> list[int]:
        """How often each of the ends came. The other rounds are lost."""
        trace[:, : len(self._cells)] = self._cells
        return [len(boards) - int(np.count_nonzero(boards & self._mask))]


class RandomCells:
    """The `random` picker. It stops where its table does, and otherwise picks among all cells on offer.

    `by_size` says that only the number of revealed cells matters, and not which they are.
    """

    def __init__(self, table: Table, by_size: bool) -> None:
        game, size = table.rules.game, len(table.rules.names)
        goes_on = {state: bool(table.edges(n)) for n, state in enumerate(table.states) if type(state) is int}
        masks = [(1 << count) - 1 for count in range(size + 1)] if by_size else range(1 << size)
        self.ends = [state for state, on in goes_on.items() if not on]
        places = {state: place for place, state in enumerate(self.ends)}
        self._by_size = by_size
        self._offered: Masks = np.zeros(len(masks), np.uint64)
        self._counted_as = np.zeros(len(masks), np.int64)
        for key, mask in enumerate(masks):
            if goes_on.get(alike := game.canonical(mask)):
                self._offered[key] = (1 << size) - 1 if by_size else game.offered(mask)
            self._counted_as[key] = places.get(alike, 0)

    def play(self, boards: Masks, picks: Source, trace: Integers) -> list[int]:
        paid = np.zeros(len(self.ends), np.int64)
        kernels.feed(
            picks, kernels.pick_cells, boards, self._offered, self._by_size, self._counted_as, paid, trace
        )
        return list(paid.tolist())
