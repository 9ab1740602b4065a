"""What helps a player choose: how the prize grows, and the likeliest way to a target."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from operator import truediv
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.maths.exact import layers, require_exact
from sapper_engine.maths.optimal import best_chance, route_policy, target_stop
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.rules.contract import Fields, Options, State
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules, Terms
from sapper_engine.rules.spread import Budget, Number, Ratio
from sapper_engine.rules.variant import Variant

# For each of the two answers of a guide, which a player is waiting for.
_GUIDE_STATES = 10_000


class Way(NamedTuple):
    chance: Fraction | float
    options: Options
    policy: Policy

    def describe(self, target: Fraction) -> Fields:
        return {
            "multiplier": float(target),
            "chance": float(self.chance),
            "options": self.options,
            "policy": self.policy.name,
        }


class _Route(NamedTuple):
    chance: Fraction
    moves: tuple[int, ...]
    state: State


def guide(variant: Variant, options: Mapping[str, int], stake: int, target: Fraction | None) -> Fields:
    """The `guide` reply, for display. What is not asked for, out of reach or too large is left empty."""
    rules = variant.rules(options, stake)
    kept = {name: value for name, value in rules.options.items() if name not in (rules.searched or ())}
    reply: Fields = {"progression": [], "target": None, "prizes": [], "prizes_policy": None}
    with suppress(TooLarge):
        reply["progression"] = progression(rules, parse_policy("first:end"), Budget(_GUIDE_STATES))
    with suppress(TooLarge):
        if target and (way := best_way(variant, kept, stake, target, truediv, Budget(_GUIDE_STATES))):
            reply["target"] = way.describe(target)
    return reply


def progression(rules: Rules, policy: Policy, budget: Budget | None = None) -> list[Fields]:
    """What banking after each of a policy's moves would give.

    A round that has ended earlier with a prize counts as paid at every later step. Where a step can lead
    to several quotes, the likeliest is shown.
    """
    rows = []
    before = 1.0
    ended_chance = ended_paid = 0.0
    for step, (reached, banked) in enumerate(layers(rules, policy, truediv, budget)):
        compound = ended_chance + sum(reached.values())
        if not (reached and compound):
            break
        quotes: defaultdict[int, float] = defaultdict(float)
        for state, chance in reached.items():
            quotes[rules.quote(state)] += chance
        quote = max(quotes, key=quotes.__getitem__)
        if step:
            rows.append(
                {
                    "step": step,
                    "quote": quote,
                    "multiplier": quote / rules.stake,
                    "chance": min(1.0, compound / before),
                    "compound": compound,
                    "rtp": (ended_paid + _paid(rules, reached)) / rules.stake,
                }
            )
        before = compound
        ended_chance += sum(banked.values())
        ended_paid += _paid(rules, banked)
    return rows


def outlook(played: Round) -> Fields:
    """What the maths expected of a round's moves, in stakes, for display.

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
        total, successes = found = rules.rough_chances(state, move)[0]
        prospect = rules.weigh(found)
        mean += (prospect.mean - (rules.quote(state) if place else stake)) / stake
        variance += prospect.variance / stake**2
        if move is not None:
            chances.append(sum(weight for weight, _ in successes) / total)
    return {"mean": mean, "variance": variance, "chances": chances}


def best_way(
    variant: Variant,
    options: Options,
    stake: int,
    target: Fraction,
    ratio: Ratio[Number],
    budget: Budget | None = None,
) -> Way | None:
    """The likeliest way to be paid `target` × the stake, over the options that are not given."""
    budget = budget or Budget()
    varied = [name for name in variant.usual.searched or variant.options if name not in options]
    ways = [_way(rules, target, ratio, budget) for rules in variant.each_rules(options, stake, varied)]
    return max(filter(None, ways), key=lambda way: way.chance, default=None)


def _way(rules: Rules, target: Fraction, ratio: Ratio[Number], budget: Budget) -> Way | None:
    """`optimal.best_chance`, or a short cut to it: over all mine counts it would take seconds."""
    require_exact(rules)
    budget.spend()
    needed = -(-target.numerator * rules.stake // target.denominator)
    if needed > rules.largest_payout:
        return None
    if rules.order_free:
        for route in _routes(rules.variant, tuple(rules.options.items())):
            if rules.quote(route.state) >= needed:
                return Way(route.chance, rules.options, route_policy(route.moves))
        return None
    if len(rules.names) > 1:
        best, policy = best_chance(rules, target, budget)
        return Way(best, rules.options, policy) if best else None
    # With one move to make, nothing beats making it until the target is reached.
    policy = parse_policy(target_stop(target))
    ends = [end for _, banked in layers(rules, policy, ratio, budget) for end in banked.items()]
    chance = sum(chance for state, chance in ends if rules.quote(state) >= needed)
    return Way(chance, rules.options, policy) if chance else None


@lru_cache(maxsize=256)
def _routes(variant: Terms, options: tuple[tuple[str, int], ...]) -> list[_Route]:
    """A shortest route to each prize, likeliest first."""
    rules = variant.rules(dict(options), variant.max_stake)
    queue: list[tuple[State, tuple[int, ...], int, int]] = [(rules.start, (), 1, 1)]
    seen = set()
    routes: dict[tuple[int, Fraction], _Route] = {}
    for state, moves, ways, out_of in queue:
        if rules.can_bank(state):
            chance = Fraction(ways, out_of)
            routes.setdefault((rules.quote(state), chance), _Route(chance, moves, state))
        for move in rules.eligible(state):
            total, ((safe, after),) = rules.chances(state, move)
            if (key := rules.canonical(after)) not in seen:
                seen.add(key)
                queue.append((after, (*moves, move), ways * safe, out_of * total))
    return sorted(routes.values(), key=lambda route: -route.chance)


def _paid(rules: Rules, chances: Mapping[State, float]) -> float:
    return sum(chance * rules.quote(state) for state, chance in chances.items())
