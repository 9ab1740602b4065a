"""The audit of `ladder`. The walker takes each climb to its end, and every policy's payout is read off it."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import filterfalse

import numpy as np

from sapper_engine import document
from sapper_engine.document import Block, Column, Facts
from sapper_engine.errors import TooLarge
from sapper_engine.formats import count, counted, multiplier, percent
from sapper_engine.maths.exact import policy_table
from sapper_engine.maths.guide import arrivals
from sapper_engine.maths.policy import Policy, choices_in, parse_policy
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.draw import WORD, Words
from sapper_engine.rules.odds import sample
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import CHANCE, END, Budget, Table
from sapper_engine.simulation.compiling import Integers
from sapper_engine.simulation.crosscheck import Transcript
from sapper_engine.simulation.live_draw import IMPOSSIBLE, Classes, LiveDraw
from sapper_engine.simulation.simulator import Batch, Findings, Simulation
from sapper_engine.simulation.walker import Walker, sums_by
from sapper_engine.statistics.tally import Tally

_TO_THE_TOP = parse_policy("end")
# An operator's ladder can have far more, and then gets the live draw of any game.
_HEIGHT_STATES = 20_000


class Climbs(Walker):
    def __init__(self, simulation: Simulation, policies: Sequence[Policy], budget: Budget) -> None:
        super().__init__(
            simulation, policies, policy_table(simulation.rules, _TO_THE_TOP, budget, merges=False)
        )
        self._following = np.array(self.table.following)
        self._is_top = (np.array(self.table.kinds) == END) & (self.quotes > 0)
        # For each policy: the states in which it stops, and the edges by which it comes to them.
        self._stops, self._last_edges = zip(*map(self._exits, self.policies), strict=True)
        self._goes_on = [cache(partial(self._climbs_on, policy)) for policy in policies]

    def count(self, taken: Integers, costly: Integers, rounds: int) -> Batch:
        tallies = [Tally() for _ in self.policies]
        for tally, edges in zip(tallies, self._last_edges, strict=True):
            ends = self._following[edges]
            for payout, times in sums_by(self.quotes[ends], taken[edges]).items():
                tally.count(payout, self.rules.stake, times)
            tally.capped = int(taken[edges][self._is_top[ends]].sum())
        return Batch(tallies, taken)

    def play_live(self, source: Words, picks: Sequence[Words]) -> Transcript:
        rules, climb = self.rules, _climbed(self.rules, source)
        ends = [next(filterfalse(goes_on, climb.path)) for goes_on in self._goes_on]
        outcomes = tuple([(rules.quote(end), rules.stake) for end in ends])
        return Transcript(tuple(climb.path), tuple(climb.moves), outcomes)

    def walked_outcomes(self, path: tuple[int, ...], further: int) -> tuple[tuple[int, int], ...]:
        ends = [next(filter(stops.__contains__, path)) for stops in self._stops]
        return tuple([(self.quotes.item(end), self.rules.stake) for end in ends])

    def findings(self, events: Integers, seed: str) -> Findings:
        shape, states = self.rules.game.shape, self.table.states
        draws, tiers, tops = 0, Counter[int](), Counter[int]()
        for source, number, times in zip(self.forks.sources, self._following, events.tolist(), strict=True):
            rung, after = states[source], states[number]
            draws += times * (rung.phase == "sky")
            tiers[after.rain - rung.rain] += times * (rung.phase == "rain")
            tops[after.step] += times * bool(self._is_top[number])
        rain = {
            "draws": draws,
            "events": tiers.total(),
            "rate": tiers.total() / draws if draws else None,
            "exact_rate": shape.rain_bound / WORD,
            "tiers": [
                {"adds": adds / 100, "count": tiers[adds], "exact_share": width / WORD}
                for adds, width in zip(shape.tiers, shape.tier_widths, strict=True)
            ],
        }
        early = tops.total() - tops[len(shape.targets)]
        counts = {"rain": rain, "paths_at_cap": tops.total(), "paths_at_cap_early": early}
        return Findings(counts, blocks=_blocks(rain, tops.total(), early))

    def _exits(self, policy: Policy) -> tuple[set[int], Integers]:
        """Counts of edges tell a policy's payouts only if it never climbs on where it may have banked."""
        table, stops, edges = self.table, set(), []
        climbing, banked = {0}, set[int]()
        for number in reversed(table.order):
            if number in climbing and number not in stops:
                if number in banked:
                    raise TooLarge(f"{policy.name} passes rungs that others of its climbs have banked below")
                for edge in table.edges(number):
                    climbing.add(after := table.following[edge])
                    if table.kinds[after] != CHANCE and not self._climbs_on(policy, table.states[after]):
                        stops.add(after)
                        edges.append(edge)
            else:
                banked.update(table.row(number)[0])
        return stops, np.array(edges)

    def _climbs_on(self, policy: Policy, rung: State) -> bool:
        return bool(choices_in(self.rules, policy, rung, rung.step))


class Heights(LiveDraw):
    """A climb's class is how many steps succeed."""

    name = "heights"

    def __init__(self, rules: Rules) -> None:
        table = policy_table(rules, _TO_THE_TOP, Budget(_HEIGHT_STATES))
        reaching = [sum(reached.values()) for reached in arrivals(table)]
        super().__init__(rules, np.maximum(0, -np.diff([*reaching, 0])))

    def deal(self, source: Words) -> int:
        climb = _climbed(self.rules, source)
        return len(climb.moves) - (climb.status is Status.LOST)

    def classify(self, dealt: Sequence[int]) -> Classes:
        return np.where(np.array(dealt) < len(self.chances), dealt, IMPOSSIBLE)


class LadderSimulation(Simulation):
    def simulator(self, policies: Sequence[Policy], tables: Sequence[Table], budget: Budget) -> Climbs:
        return Climbs(self, policies, budget)

    def live_draw(self, deals: int) -> LiveDraw:
        try:
            return Heights(self.rules)
        except TooLarge:
            return super().live_draw(deals)

    def base_target(self, policy: Policy) -> float:
        rules, rung = self.rules, self.rules.start
        while choices_in(rules, policy, rung, rung.step):
            rung = rung._replace(step=rung.step + 1)
        return rules.quote(rung) / rules.stake

    def is_capped(self, state: State) -> bool:
        """Only the top ends a climb with a prize."""
        return self.rules.quote(state) > 0 and not self.rules.eligible(state)

    def finish_round(self, state: State, source: Words) -> None:
        """A climb takes all its words wherever it is banked, so that every policy meets the same climbs."""
        while self.rules.eligible(state):
            state = sample(self.rules, state, 0, source)


def _climbed(rules: Rules, source: Words) -> Round:
    climb = Round(rules, source)
    while climb.is_open:
        climb.play(0)
    return climb


def _blocks(rain: Fields, tops: int, early: int) -> list[Block]:
    rate = f": {rain['rate']:.4%}, for an exact {rain['exact_rate']:.4%}" if rain["draws"] else ""
    facts = {
        "At the top": f"{counted(tops, 'climb')}, {early:,} of them early",
        "Rain": f"{rain['events']:,} in {rain['draws']:,} draws{rate}",
    }
    columns = (
        Column("adds", "adds", multiplier),
        Column("count", "count", count),
        Column("share", "share", percent(4)),
        Column("exact_share", "exact share", percent(4)),
    )
    tiers = [tier | {"share": tier["count"] / (rain["events"] or 1)} for tier in rain["tiers"]]
    return [Facts(facts), document.Table("rain", columns, tiers, "Rain tiers", terminal=False)]
