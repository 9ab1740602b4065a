"""The likeliest way to be paid a target, over all policies and over a game's options."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sapper_engine.maths.optimal import best_chance, route_policy
from sapper_engine.maths.policy import Policy
from sapper_engine.maths.strategy import require_exact, table_up_to
from sapper_engine.rules.contract import Fields, Multiplier, Options, State
from sapper_engine.rules.odds import chances
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import CHANCE, END, NO_PRIZE, Budget
from sapper_engine.rules.variant import Variant

# A board's routes are kept for all stakes and targets. Those to the usual targets are found far sooner.
_CEILINGS = 2, 3, 5, 10


class Way(NamedTuple):
    chance: Fraction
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
    multiplier: Multiplier
    chance: Fraction
    # The merged state after each move.
    states: tuple[State, ...]


def best_way(
    variant: Variant, options: Options, stake: int, target: Fraction, budget: Budget | None = None
) -> Way | None:
    """The options that are not given are searched. Raises `TooLarge`."""
    budget = budget or Budget()
    varied = [name for name in variant.game.searched_options or variant.options if name not in options]
    ways = [_way(rules, target, budget) for rules in variant.each_rules(options, stake, varied)]
    return max(filter(None, ways), key=lambda way: way.chance, default=None)


def _way(rules: Rules, target: Fraction, budget: Budget) -> Way | None:
    require_exact(rules)
    budget.spend()
    needed = math.ceil(target * rules.stake)
    if needed > rules.largest_payout:
        return None
    usual = rules.variant.rules(rules.options, rules.variant.max_stake)
    ceiling = next((each for each in _CEILINGS if target <= each), math.ceil(rules.max_win) + 1)
    if rules.is_board and (routes := _routes(usual, ceiling)):
        route = next((each for each in routes if rules.micros(each.multiplier) >= needed), None)
        return route and Way(route.chance, rules.options, route_policy(_moves(rules, route)))
    chance, policy = best_chance(rules, target, budget)
    return Way(chance, rules.options, policy) if chance else None


@lru_cache(maxsize=1_024)
def _routes(rules: Rules, ceiling: int) -> list[_Route] | None:
    """The likeliest route to each prize until one reaches the ceiling, likeliest and shortest first.

    On a board a move succeeds in one way only, so a policy is a route. It is None if this game is otherwise.
    """
    table = table_up_to(rules, ceiling * rules.stake, Budget())
    if rules.reads_stake or table.counts_moves or table.kinds[0] == CHANCE:
        return None
    # For each state, the chance of its likeliest route, and the states on the way.
    best: dict[int, tuple[int, int, tuple[State, ...]]] = {0: (1, 1, ())}
    routes: dict[int, _Route] = {}
    for number in sorted(range(len(table)), key=table.steps.__getitem__):
        if number not in best:
            continue
        ways, out_of, states = best.pop(number)
        if (prize := table.prizes[number]) != NO_PRIZE:
            route = _Route(table.multipliers[prize], Fraction(ways, out_of), states)
            routes[prize] = max(routes.get(prize, route), route, key=lambda each: each.chance)
        for moved in table.row(number)[0]:
            following, weights = table.row(moved) if table.kinds[moved] == CHANCE else ((moved,), (1,))
            pairs = zip(following, weights, strict=True)
            successes = [pair for pair in pairs if table.kinds[pair[0]] != END or table.multiplier(pair[0])]
            for after, weight in successes:
                if len(successes) > 1 or table.kinds[after] == CHANCE or table.steps[after] <= len(states):
                    return None
                top, bottom = ways * weight, out_of * sum(weights)
                if after not in best or top * best[after][1] > best[after][0] * bottom:
                    best[after] = top, bottom, (*states, table.states[after])
    return sorted(routes.values(), key=lambda route: (-route.chance, len(route.states)))


def _moves(rules: Rules, route: _Route) -> list[int]:
    """The lowest moves that lead through the route's states, or through their twins."""
    state, moves = rules.start, []
    for merged in route.states:
        move, state = next(
            (move, after)
            for move in rules.eligible(state)
            for _, after in chances(rules, state, move)[1]
            if rules.canonical(after) == merged
        )
        moves.append(move)
    return moves
