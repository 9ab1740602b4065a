"""The audit of `ladder`. The walker takes each climb to its end, and every policy's payout is read off it."""

from collections import Counter
from collections.abc import Sequence
from operator import truediv

import numpy as np

from sapper_engine.document import Block, Column, Facts, Table
from sapper_engine.errors import TooLarge
from sapper_engine.formats import count, counted, multiplier, percent
from sapper_engine.maths.exact import layers
from sapper_engine.maths.policy import Policy, choices_in, parse_policy, play_out
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.draw import WORD, Words
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.spread import Budget
from sapper_engine.simulation.compiling import Integers
from sapper_engine.simulation.forks import Fork
from sapper_engine.simulation.live_draw import IMPOSSIBLE, Classes, LiveDraw
from sapper_engine.simulation.simulator import Batch, Simulation
from sapper_engine.simulation.walker import Walker

_TO_THE_TOP = parse_policy("end")
# An operator's ladder can have far more, and then gets the live draw of any game.
_HEIGHT_STATES = 20_000


class Climbs(Walker):
    def describe(self, events: Integers) -> tuple[Fields, list[Block]]:
        ladder = self.rules.published()["ladder"]
        draws, tiers, tops = 0, Counter[int](), Counter[int]()
        for rung, after, times in self.transitions(events):
            draws += times * (rung.phase == "sky")
            tiers[after.rain - rung.rain] += times * (rung.phase == "rain")
            tops[after.step] += times * (after.phase == "resting" and not self.rules.eligible(after))
        widths = np.diff([0, *ladder["rain"]["tier_bounds"]]).tolist()
        rain = {
            "draws": draws,
            "events": tiers.total(),
            "rate": tiers.total() / draws if draws else None,
            "exact_rate": ladder["rain"]["bound"] / WORD,
            "tiers": [
                {"adds": adds / 100, "count": tiers[adds], "exact_share": width / WORD}
                for adds, width in zip(ladder["rain"]["tiers"], widths, strict=True)
            ],
        }
        early = tops.total() - tops[len(ladder["targets"])]
        counts = {"rain": rain, "paths_at_cap": tops.total(), "paths_at_cap_early": early}
        return counts, _blocks(rain, tops.total(), early)

    def _count(self, taken: Integers, rounds: int) -> Batch:
        return Batch(super()._count(taken, rounds).results, taken)

    def _bounds(self, fork: Fork) -> Sequence[int]:
        # Reports count a toss as one edge. No word is discarded here, so nothing else happens at 0.
        return fork.sums if fork.state.phase == "rain" else fork.sums[:1]


class Heights(LiveDraw):
    """A climb's class is how many steps succeed."""

    name = "heights"

    def __init__(self, rules: Rules) -> None:
        steps = layers(rules, _TO_THE_TOP, truediv, Budget(_HEIGHT_STATES))
        reaching = [sum(reached.values()) for reached, _ in steps]
        super().__init__(rules, np.maximum(0, -np.diff([*reaching, 0])))

    def deal(self, source: Words) -> int:
        ended = play_out(Round(self.rules, source), _TO_THE_TOP, source)
        return len(ended.moves) - (ended.status is Status.LOST)

    def classify(self, dealt: Sequence[int]) -> Classes:
        return np.where(np.array(dealt) < len(self.chances), dealt, IMPOSSIBLE)


class LadderSimulation(Simulation):
    def simulator(self, policies: Sequence[Policy], budget: Budget) -> Climbs:
        return Climbs(self, policies, budget, _TO_THE_TOP)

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

    def _is_cap(self, state: State) -> bool:
        """Only the top ends a climb with a prize."""
        return True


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
    return [Facts(facts), Table("rain", columns, tiers, "Rain tiers", terminal=False)]
