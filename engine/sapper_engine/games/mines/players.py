"""Policies on boards that have been dealt. Each notes its moves in `trace`, unless that has no rows."""

import numpy as np

from sapper_engine.games.mines import kernels
from sapper_engine.games.mines.cells import mask_of
from sapper_engine.games.mines.kernels import Masks
from sapper_engine.maths.policy import Policy, choices_in
from sapper_engine.rules.rules import Rules
from sapper_engine.simulation.compiling import Integers
from sapper_engine.simulation.simulator import Ending, Simulation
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

    def __init__(self, simulation: Simulation, cells: tuple[int, ...]) -> None:
        self._cells = cells
        self._mask = np.uint64(mask_of(cells))
        self.endings = [simulation.ending(mask_of(cells))]

    def play(self, boards: Masks, picks: Source, trace: Integers) -> list[int]:
        """How often each of the endings came. The other rounds are lost."""
        trace[:, : len(self._cells)] = self._cells
        return [len(boards) - int(np.count_nonzero(boards & self._mask))]


class Picker:
    """A policy that picks at random, as a table of what it picks from.

    `by_size` says that only the number of revealed cells matters, and not which they are.
    """

    def __init__(self, simulation: Simulation, policy: Policy, by_size: bool) -> None:
        rules, size = simulation.rules, len(simulation.rules.names)
        self._by_size = by_size
        self._choices: Masks = np.zeros(size + 1 if by_size else 1 << size, np.uint64)
        # Thousands of states pay alike, and are counted together.
        self._counted_as = np.zeros(len(self._choices), np.int64)
        endings: dict[Ending, int] = {}
        reached = {0}
        while reached:
            following: set[int] = set()
            for state in reached:
                cells = choices_in(rules, policy, state, state.bit_count())
                key = state.bit_count() if by_size else state
                if not cells:
                    self._counted_as[key] = endings.setdefault(simulation.ending(state), len(endings))
                elif by_size:
                    self._choices[key] = (1 << size) - 1
                    following.add(2 * state + 1)
                else:
                    self._choices[key] = mask_of(cells)
                    following.update([state | 1 << cell for cell in cells])
            reached = following
        self.endings = list(endings)

    def play(self, boards: Masks, picks: Source, trace: Integers) -> list[int]:
        paid = np.zeros(len(self.endings), np.int64)
        tables = self._choices, self._by_size, self._counted_as
        kernels.feed(picks, kernels.pick_cells, boards, *tables, paid, trace)
        return list(paid.tolist())
