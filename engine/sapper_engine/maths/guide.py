"""What helps a player choose: the prizes, how they grow, and what the maths expected of a round."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from sapper_engine.errors import TooLarge
from sapper_engine.maths.exact import Endings, endings, policy_table, rounded
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.maths.strategy import Strategy
from sapper_engine.maths.target import best_way
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.odds import rough_prospect
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import CHANCE, CHOICE, NO_PRIZE, Budget, Table
from sapper_engine.rules.variant import Variant

# For the progression and for the target, which a player is waiting for.
_GUIDE_STATES = 10_000
MOST_PRIZES = 1_000
_TO_THE_END = parse_policy("first:end")


def guide(variant: Variant, options: Mapping[str, int], stake: int, target: Fraction | None) -> Fields:
    """The `guide` reply, for display. What is not asked for, out of reach or too large is left empty."""
    rules = variant.rules(options, stake)
    varied = rules.game.searched_options or ()
    kept = {name: value for name, value in rules.options.items() if name not in varied}
    reply: Fields = {"progression": [], "target": None, "prizes": [], "prizes_policy": None}
    with suppress(TooLarge):
        reply["progression"] = progression(rules, _TO_THE_END, Budget(_GUIDE_STATES))
        if not reply["progression"] and (prizes := _prizes(rules)):
            reply |= {"prizes": prizes, "prizes_policy": "best" if rules.names else None}
    with suppress(TooLarge):
        if target and (way := best_way(variant, kept, stake, target, Budget(_GUIDE_STATES))):
            reply["target"] = way.describe(target)
    return reply


def progression(rules: Rules, policy: Policy, budget: Budget | None = None) -> list[Fields]:
    """What banking after each of a policy's moves would give. It is empty where there is no such thing.

    A round that has ended earlier with a prize counts as paid at every later step. Where a step can lead
    to several quotes, the likeliest is shown.
    """
    if not rules.names or rules.has_costs:
        return []
    table = policy_table(rules, policy, budget, counts_moves=True)
    if all(
        prize == NO_PRIZE for kind, prize in zip(table.kinds, table.prizes, strict=True) if kind == CHOICE
    ):
        return []
    rows = []
    before, ended_chance, ended_paid = 1.0, 0.0, 0.0
    for step, reached in enumerate(arrivals(table)):
        if not (compound := ended_chance + sum(reached.values())):
            break
        quotes: defaultdict[int, float] = defaultdict(float)
        for number, chance in reached.items():
            quotes[rules.micros(table.multiplier(number))] += chance
        quote = max(quotes, key=quotes.__getitem__)
        if step and quote:
            rows.append(
                {
                    "step": step,
                    "quote": quote,
                    "multiplier": quote / rules.stake,
                    "chance": min(1.0, compound / before),
                    "compound": compound,
                    "rtp": (ended_paid + sum(p * paid for paid, p in quotes.items())) / rules.stake,
                }
            )
        before = compound
        for number in (number for number in reached if not table.edges(number)):
            ended_chance += reached[number]
            ended_paid += reached[number] * rules.micros(table.multiplier(number))
    return rows


def arrivals(table: Table) -> list[dict[int, float]]:
    """After 0, 1, … moves, the chance of each state that is no loss. The table must count moves."""
    masses = [1.0] + [0.0] * (len(table) - 1)
    reached: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for number in reversed(table.order):
        following, weights = table.row(number)
        if table.kinds[number] != CHANCE:
            weights = [1] * len(following)
            if table.kinds[number] == CHOICE or table.multiplier(number):
                reached[table.steps[number]][number] = masses[number]
        total = sum(weights)
        for after, weight in zip(following, weights, strict=True):
            masses[after] += masses[number] * (weight / total)
    return [reached[step] for step in range(len(reached))]


def outlook(played: Round) -> Fields:
    """What the maths expected a round's moves to pay, in stakes, for display.

    Each move adds the mean and the variance that it had when it was made, so the sums over many rounds hold
    however a player picks and stops.
    """
    rules, stake = played.rules, played.rules.stake
    if estimate := rules.estimate:
        return {"mean": estimate.rtp, "variance": estimate.deviation**2, "chances": []}
    steps: list[tuple[State, int | None]] = list(zip(played.path, played.moves, strict=False))
    if not rules.starts_with_choice():
        steps.insert(0, (rules.start, None))
    mean, variance, chances = 1.0, 0.0, []
    for place, (state, move) in enumerate(steps):
        chance, prospect = rough_prospect(rules, state, move)
        mean += (prospect.mean - (rules.quote(state) if place else stake)) / stake
        variance += prospect.variance / stake**2
        if move is not None:
            chances.append(chance)
    return {"mean": mean, "variance": variance, "chances": chances}


def _prizes(rules: Rules) -> list[Fields]:
    """They are worked out once for all stakes, unless the game reads its stake."""
    found = _best_endings(usual := rules.variant.rules(rules.options, rules.variant.max_stake))
    if usual.reads_stake:
        found = _best_endings(rules)
    chances = rounded(rules, found).chances if found else {}
    return [
        {"payout": payout, "multiplier": payout / rules.stake, "chance": float(chance)}
        for payout, chance in (chances.items() if len(chances) <= MOST_PRIZES else ())
    ]


@lru_cache(maxsize=64)
def _best_endings(rules: Rules) -> Endings | None:
    with suppress(TooLarge):
        return endings(rules, Strategy(rules) if rules.names else _TO_THE_END)
    return None
