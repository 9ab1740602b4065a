"""Statistical tests of what players get: rounds dealt by the engine, from seeds, through HMAC."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from sapper_engine.maths.policy import parse_policy, play_out
from sapper_engine.rules.draw import WORD, Draws, Words, below, words
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.simulation.streams import Source

Classes = NDArray[np.int64]

IMPOSSIBLE = -1
CLIENT_SEED = "audit"
_SEED_WORDS = 8
# Below this expected count a test's law is too rough: classes are merged, and a test of order is left out.
_ENOUGH = 25


class Test(NamedTuple):
    name: str
    # A chi-squared value, or a z-score.
    statistic: float
    freedom: int | None
    p_value: float


class LiveDraw(ABC):
    """Sorts deals into classes with these exact chances. It keeps only sums, so any number fits in memory."""

    name = "uniformity"

    def __init__(self, rules: Rules, chances: NDArray[np.float64]) -> None:
        self.rules = rules
        self.chances = chances
        self.sorted = self._impossible = self._changes = 0
        self._counts = np.zeros(len(chances), np.int64)
        # Runs are counted on the two sides of the most even split of the classes.
        self._is_low = np.arange(len(chances)) <= np.abs(np.cumsum(chances) - 0.5).argmin()
        self._centred = np.arange(len(chances)) - chances @ np.arange(len(chances))
        self._products = 0.0
        self._last: Classes = np.zeros(0, np.int64)

    @abstractmethod
    def deal(self, source: Words) -> Any:
        """What chance decides in one round."""

    @abstractmethod
    def classify(self, dealt: Sequence[Any]) -> Classes:
        """The classes of some deals, in order, or `IMPOSSIBLE`."""

    def add(self, seeds: Source, deals: int) -> None:
        """Each round has a server seed of its own: the next 32 bytes of `seeds`, in hex."""
        text = seeds.peek(_SEED_WORDS * deals)[: _SEED_WORDS * deals].tobytes().hex()
        seeds.consume(_SEED_WORDS * deals)
        sources = (words(text[at : at + 64], CLIENT_SEED) for at in range(0, len(text), 64))
        classes = self.classify([self.deal(source) for source in sources])
        self._impossible += int((classes == IMPOSSIBLE).sum())
        classes = classes[classes != IMPOSSIBLE]
        self.sorted += len(classes)
        self._counts += np.bincount(classes, minlength=len(self._counts))
        joined = np.concatenate([self._last, classes])
        self._changes += int(np.count_nonzero(np.diff(self._is_low[joined])))
        self._products += float((self._centred[joined[1:]] * self._centred[joined[:-1]]).sum())
        self._last = joined[-1:]

    def tests(self) -> list[Test]:
        if self._impossible:
            return [Test("impossible deals", self._impossible, None, 0.0)]
        tests = [self._frequencies(), *self._own_tests()] if self.sorted else []
        low = float(self.chances @ self._is_low)
        if self.sorted * min(low, 1 - low) ** 2 >= _ENOUGH:
            tests += [self._runs(), self._serial()]
        return tests

    def _own_tests(self) -> list[Test]:
        return []

    def _frequencies(self) -> Test:
        expected = self.sorted * self.chances
        # The rarest classes count as one, with as many more as make it large enough.
        order = np.argsort(expected, kind="stable")
        merged = max(int((expected < _ENOUGH).sum()), int((expected[order].cumsum() < _ENOUGH).sum()) + 1)
        seen, due = (
            np.append(side[order[merged:]], side[order[:merged]].sum()) for side in (self._counts, expected)
        )
        statistic, freedom = float(((seen - due) ** 2 / due).sum()), len(due) - 1
        p_value = float(special.chdtrc(freedom, statistic)) if freedom else 1.0
        return Test(self.name, statistic, freedom, p_value)

    def _runs(self) -> Test:
        """Wald and Wolfowitz's test, given how many deals fell on each side."""
        low = int(self._counts @ self._is_low)
        mean = 2 * low * (self.sorted - low) / self.sorted
        variance = mean * (mean - 1) / (self.sorted - 1)
        return _normal("runs", (self._changes - mean) / math.sqrt(variance) if variance > 0 else 0.0)

    def _serial(self) -> Test:
        variance = float(self.chances @ self._centred**2)
        return _normal("serial correlation", self._products / variance / math.sqrt(self.sorted - 1))


class EveryDraw(LiveDraw):
    """For any game: each draw of rounds that are played at random, by where it lies in its own range.

    One more word says where within its result, so that all classes are equally likely whatever the range.
    """

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules, np.full(32, 1 / 32))
        self._policy = parse_policy("random:end")

    def deal(self, source: Words) -> list[int]:
        draws: Draws = []

        # A round doesn't show what it deals ahead, so its draws are noted here.
        def draw(total: int) -> int:
            draws.append((drawn := below(source, total), total))
            return drawn

        play_out(Round(self.rules, None, draw), self._policy, source)
        classes = len(self.chances)
        return [(drawn * WORD + next(source)) * classes // (total * WORD) for drawn, total in draws]

    def classify(self, dealt: Sequence[list[int]]) -> Classes:
        return np.array([each for classes in dealt for each in classes], np.int64)


def _normal(name: str, score: float) -> Test:
    return Test(name, score, None, float(2 * special.ndtr(-abs(score))))
