"""Statistical tests of what players get: rounds dealt by the engine, from seeds, through HMAC."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from sapper_engine.rules.draw import words
from sapper_engine.rules.rules import Rules
from sapper_engine.simulation.outcomes import IMPOSSIBLE, Classes, Outcomes
from sapper_engine.simulation.plain import deal
from sapper_engine.simulation.streams import Source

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


class LiveDraw:
    """Keeps only sums, so any number of deals fits in memory."""

    def __init__(self, rules: Rules, outcomes: Outcomes, seeds: Source) -> None:
        self.deals = 0
        self._rules = rules
        self._outcomes = outcomes
        self._seeds = seeds
        chances = outcomes.chances
        self._impossible = 0
        self._counts = np.zeros(len(chances), np.int64)
        self._mined = np.zeros(rules.cells, np.int64)
        # Runs are counted on the two sides of the most even split of the classes.
        self._is_low = np.arange(len(chances)) <= np.abs(np.cumsum(chances) - 0.5).argmin()
        self._centred = np.arange(len(chances)) - chances @ np.arange(len(chances))
        self._changes = 0
        self._products = 0.0
        self._last: Classes = np.zeros(0, np.int64)

    def deal(self, count: int) -> None:
        """Each round has a server seed of its own: the next 32 bytes of `seeds`, in hex."""
        text = self._seeds.peek(_SEED_WORDS * count)[: _SEED_WORDS * count].tobytes().hex()
        self._seeds.consume(_SEED_WORDS * count)
        dealt = [deal(self._rules, words(text[at : at + 64], CLIENT_SEED)) for at in range(0, len(text), 64)]
        classes = self._outcomes.classify(dealt)
        self.deals += count
        self._impossible += int((classes == IMPOSSIBLE).sum())
        self._count(classes[classes != IMPOSSIBLE])
        if self._rules.cells:
            boards = np.array(dealt, np.uint64)
            self._mined += [
                np.count_nonzero(boards & np.uint64(1 << cell)) for cell in range(len(self._mined))
            ]

    def tests(self) -> list[Test]:
        if self._impossible:
            return [Test("impossible deals", self._impossible, None, 0.0)]
        tests = [self._frequencies()]
        if self._rules.cells:
            tests.append(self._cells())
        low = float(self._outcomes.chances @ self._is_low)
        if self.deals * min(low, 1 - low) ** 2 >= _ENOUGH:
            tests += [self._runs(), self._serial()]
        return tests

    def _count(self, classes: Classes) -> None:
        self._counts += np.bincount(classes, minlength=len(self._counts))
        joined = np.concatenate([self._last, classes])
        self._changes += int(np.count_nonzero(np.diff(self._is_low[joined])))
        self._products += float((self._centred[joined[1:]] * self._centred[joined[:-1]]).sum())
        self._last = joined[-1:]

    def _frequencies(self) -> Test:
        name = "uniformity" if self._rules.cells else "heights"
        expected = self.deals * self._outcomes.chances
        # The rarest classes count as one, with as many more as make it large enough.
        order = np.argsort(expected, kind="stable")
        merged = max(int((expected < _ENOUGH).sum()), int((expected[order].cumsum() < _ENOUGH).sum()) + 1)
        seen, due = (
            np.append(side[order[merged:]], side[order[:merged]].sum()) for side in (self._counts, expected)
        )
        statistic, freedom = float(((seen - due) ** 2 / due).sum()), len(due) - 1
        return Test(name, statistic, freedom, float(stats.chi2.sf(statistic, freedom)) if freedom else 1.0)

    def _cells(self) -> Test:
        """An exact binomial test of each cell. The most extreme one answers for all, by Bonferroni."""
        first = (self._rules.chances(self._rules.start, cell) for cell in range(self._rules.cells))
        chances = np.array([1 - successes[0][0] / total for total, successes in first])
        law = stats.binom(self.deals, chances)
        tails = np.minimum(law.cdf(self._mined), law.sf(self._mined - 1))
        cell = tails.argmin()
        score = (self._mined[cell] - law.mean()[cell]) / (law.std()[cell] or 1)
        return Test("cell frequencies", float(score), None, min(1.0, float(2 * len(tails) * tails[cell])))

    def _runs(self) -> Test:
        """Wald and Wolfowitz's test, given how many deals fell on each side."""
        low = int(self._counts @ self._is_low)
        mean = 2 * low * (self.deals - low) / self.deals
        variance = mean * (mean - 1) / (self.deals - 1)
        return _normal("runs", (self._changes - mean) / math.sqrt(variance) if variance > 0 else 0.0)

    def _serial(self) -> Test:
        variance = float(self._outcomes.chances @ self._centred**2)
        return _normal("serial correlation", self._products / variance / math.sqrt(self.deals - 1))


def _normal(name: str, score: float) -> Test:
    return Test(name, score, None, float(2 * special.ndtr(-abs(score))))
