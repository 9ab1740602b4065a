"""What a deal can give, sorted into classes whose exact chances are known."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from operator import truediv
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapper_engine.games.mines.pattern import PatternRules
from sapper_engine.maths.exact import layers
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.rules import Rules

Classes = NDArray[np.int64]
IMPOSSIBLE = -1

# With this many deals to a class, the chi-squared law holds far into its tail.
_PER_CLASS = 50
_MOST_CLASSES = 4096


class Outcomes(ABC):
    chances: NDArray[np.float64]

    @abstractmethod
    def classify(self, dealt: Sequence[Any]) -> Classes:
        """The class of each deal, or `IMPOSSIBLE`."""


class _Ranked(Outcomes):
    """Equally likely boards. A board's class is its rank among them, modulo the number of classes."""

    def __init__(self, boards: int, deals: int) -> None:
        self._classes = min(boards, _MOST_CLASSES, max(2, deals // _PER_CLASS))
        each, extra = divmod(boards, self._classes)
        self.chances = np.array([(each + (index < extra)) / boards for index in range(self._classes)])

    def classify(self, dealt: Sequence[int]) -> Classes:
        ranks, legal = self._rank(np.array(dealt, np.uint64))
        return np.where(legal, ranks % self._classes, IMPOSSIBLE)

    @abstractmethod
    def _rank(self, boards: NDArray[np.uint64]) -> tuple[Classes, NDArray[np.bool_]]: ...


class ListedOutcomes(_Ranked):
    def __init__(self, rules: PatternRules, deals: int) -> None:
        super().__init__(len(rules.game.boards), deals)
        self._listed = np.array(rules.game.boards, np.uint64)

    def _rank(self, boards: NDArray[np.uint64]) -> tuple[Classes, NDArray[np.bool_]]:
        return np.searchsorted(self._listed, boards), np.isin(boards, self._listed)


class ScatteredOutcomes(_Ranked):
    def __init__(self, rules: Rules, deals: int) -> None:
        self._cells, self._mines = rules.cells, rules.options["mines"]
        super().__init__(math.comb(self._cells, self._mines), deals)

    def _rank(self, boards: NDArray[np.uint64]) -> tuple[Classes, NDArray[np.bool_]]:
        # The combinatorial number system: the k-th lowest mine, in cell c, adds C(c, k).
        ranks, laid = np.zeros((2, len(boards)), np.int64)
        for cell in range(self._cells):
            mined = (boards >> np.uint64(cell) & np.uint64(1)).astype(np.int64)
            laid += mined
            ranks += mined * np.array([math.comb(cell, k) for k in range(cell + 2)])[laid]
        return ranks, (laid == self._mines) & (np.bitwise_count(boards) == laid)


class Heights(Outcomes):
    """A climb's class is how many steps succeed."""

    def __init__(self, rules: Rules, deals: int) -> None:
        reaching = [sum(reached.values()) for reached, _ in layers(rules, parse_policy("end"), truediv)]
        self.chances = np.maximum(0, -np.diff([*reaching, 0]))

    def classify(self, dealt: Sequence[Sequence[object]]) -> Classes:
        heights = np.array([len(climb) for climb in dealt], np.int64)
        return np.where(heights < len(self.chances), heights, IMPOSSIBLE)
