"""The simulator for `ladder`: one climb a round, with every policy's payout read off it."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from sapper_engine.games.ladder.game import (
    CLIMB,
    RAIN_BOUND,
    RAIN_TIERS,
    TARGETS,
    TIER_BOUNDS,
    LadderRules,
    Rung,
)
from sapper_engine.maths.policy import Policy, choices_in
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import WORD
from sapper_engine.simulation import kernels
from sapper_engine.simulation.model import Batch, Model, Results, Transcript, drive
from sapper_engine.simulation.streams import Source

_OUTCOMES = 1 + len(RAIN_TIERS)


class Climbs(Model):
    """A node is a rung and the policies that reach it unpaid, so counts of nodes are counts of payouts."""

    def __init__(self, rules: LadderRules, policies: Sequence[Policy]) -> None:
        super().__init__(rules, policies)
        self.rain = np.array([RAIN_BOUND, *TIER_BOUNDS], np.uint64)
        self.rungs: list[Rung] = []
        self._paid: list[frozenset[int]] = []
        choices = [cache(partial(choices_in, rules, policy)) for policy in policies]
        found = [(rules.start, frozenset(range(len(policies))))]
        numbers = {found[0]: 0}
        table = []
        for rung, unpaid in found:
            going = frozenset(index for index in unpaid if choices[index](rung, rung.step))
            self.rungs.append(rung)
            self._paid.append(unpaid - going)
            total, successes = rules.chances(rung, CLIMB) if rules.eligible(rung) else (1, [])
            following = [0] * _OUTCOMES
            for outcome, (_, after) in enumerate(successes):
                following[outcome] = numbers.setdefault((after, going), len(found))
                if following[outcome] == len(found):
                    found.append((after, going))
            threshold = WORD * sum(weight for weight, _ in successes) // total
            table.append([threshold, len(successes) > 1, not successes, *following])
        self.nodes = np.array(table, np.uint64)

    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch:
        taken = np.zeros((len(self.nodes), _OUTCOMES), np.int64)
        trace = np.zeros((0 if log is None else rounds, len(TARGETS)), np.int64)
        drive(
            source,
            rounds,
            lambda words, done: kernels.climb(words, done, rounds, self.nodes, self.rain, taken, trace),
        )
        if log is not None:
            log += map(self._transcript, trace.tolist())
        return self._count(taken, rounds)

    def describe(self, events: Counter[str]) -> Fields:
        tiers = [
            {"adds": adds / 100, "count": events[f"tier {adds}"], "exact_share": int(width) / WORD}
            for adds, width in zip(RAIN_TIERS, np.diff([0, *TIER_BOUNDS]), strict=True)
        ]
        rains, draws = sum(events[f"tier {adds}"] for adds in RAIN_TIERS), events["rain draws"]
        return {
            "rain": {
                "draws": draws,
                "events": rains,
                "rate": rains / draws if draws else None,
                "exact_rate": RAIN_BOUND / WORD,
                "tiers": tiers,
            },
            "paths_at_cap": events["at cap"],
            "paths_at_cap_early": events["at cap early"],
        }

    def _count(self, taken: kernels.Integers, rounds: int) -> Batch:
        arrivals = np.zeros(len(self.nodes), np.int64)
        np.add.at(arrivals, self.nodes[:, kernels.FOLLOWING :], taken)
        results = [Results() for _ in self.policies]
        events = Counter(
            {f"tier {adds}": int(taken[:, tier].sum()) for tier, adds in enumerate(RAIN_TIERS, 1)}
        )
        events["rain draws"] = int(taken[self.nodes[:, kernels.MAY_RAIN] > 0].sum())
        for node in np.flatnonzero(arrivals).tolist():
            rung, count = self.rungs[node], int(arrivals[node])
            for index in self._paid[node]:
                results[index].pay(self.rules, rung, count)
            if self.nodes[node, kernels.IS_TOP]:
                events["at cap"] += count
                events["at cap early"] += count * (rung.step < len(TARGETS))
        for result in results:
            result.lose(rounds - result.payouts.total())
        return Batch(results, events)

    def _transcript(self, trace: list[int]) -> Transcript:
        nodes = list(filter(None, trace))
        payouts = [0] * len(self.policies)
        for node in nodes:
            for index in self._paid[node]:
                payouts[index] = self.rules.quote(self.rungs[node])
        return Transcript(tuple(self.rungs[node] for node in nodes), (), tuple(payouts))
