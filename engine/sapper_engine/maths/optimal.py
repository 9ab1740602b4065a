"""The most and the least that any way of playing can get, by backward induction."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from sapper_engine.errors import SapperError, TooLarge, quoted
from sapper_engine.maths.exact import distribution, require_exact
from sapper_engine.maths.graph import Endless, Graph, UnrolledGraph
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.rules.contract import State
from sapper_engine.rules.rules import MAX_MOVES, Rules
from sapper_engine.rules.spread import Budget
from sapper_engine.rules.view import View

# A policy that can be typed is checked against the optimum, if that takes no more states than this.
_TYPED_STATES = 5_000
_TARGET = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9}|,[0-9]{1,2})?)[x×]?")


class Optimum(NamedTuple):
    value: Fraction
    policy: Policy


class Bounds(NamedTuple):
    best: Optimum
    worst: Optimum


def bounds(rules: Rules, budget: Budget | None = None) -> Bounds:
    """The highest and the lowest RTP of all policies, but for one that takes its stake straight back.

    Memory and randomness can't do better or worse: they only mix the policies that are searched here.
    """
    best = Plan(rules, budget)
    worst = Plan(rules, worth=lambda payout: -payout, graph=best.graph)
    return Bounds(
        Optimum(best.value / rules.stake, _typed(best)), Optimum(-worst.value / rules.stake, _typed(worst))
    )


def best_chance(rules: Rules, target: Fraction, budget: Budget | None = None) -> Optimum:
    """The highest chance of being paid at least `target` × the stake."""
    needed = target * rules.stake
    plan = Plan(rules, budget, lambda payout: int(payout >= needed), refunds=True)
    return Optimum(plan.value, _typed(plan, target_stop(target)))


def parse_target(typed: str) -> Fraction:
    """A multiplier as a person types it: `2x`, `2.5`, `2,5×`."""
    match = _TARGET.fullmatch("".join(typed.lower().split()))
    target = Fraction(match[1].replace(",", ".")) if match else 0
    if not target:
        raise SapperError(f"a target is a multiplier above 0, such as 2x or 1.5x, not {quoted(typed)}")
    return Fraction(target)


def target_stop(target: Fraction) -> str:
    """The stop that banks at a target, as in `2.5x`. It rounds down, so as not to miss an exact hit."""
    return f"{Decimal(math.floor(target * 10**9)).scaleb(-9).normalize():f}x"


def route_policy(moves: Sequence[int]) -> Policy:
    """The policy that makes these moves and banks, as far as one can be typed."""
    if list(moves) == list(range(len(moves))) or len(set(moves)) < len(moves):
        return parse_policy(f"first:{len(moves)}")
    return parse_policy(f"order={','.join(map(str, moves))}:{len(moves)}")


class Plan:
    """The policy that gets the highest mean `worth` of its payout, its `value`. A loss is worth 0."""

    stateless = True

    def __init__(
        self,
        rules: Rules,
        budget: Budget | None = None,
        worth: Callable[[int], int] = int,
        *,
        name: str = "a table of moves",
        refunds: bool = False,
        graph: Graph | None = None,
    ) -> None:
        """With `refunds`, it may take its stake straight back where the game allows that."""
        require_exact(rules)
        self.name = name
        self.rules = rules
        self.worth = worth
        self._must_move = (
            not refunds and rules.starts_with_choice() and rules.quote(rules.start) == rules.stake
        )
        budget = budget or Budget()
        self.graph = graph or Graph(rules, budget)
        try:
            self.graph.number(rules.start, 0)
        except Endless:
            self.graph = UnrolledGraph(rules, budget)
        # Each vertex's value, as a ratio: `Fraction` would take most of the time.
        self._values: list[tuple[int, int]] = []
        self.value = (
            self.decide(rules.start, 0)[0] if rules.starts_with_choice() else self._value(rules.start, 0)
        )
        # Whatever is asked from here on is a state that a round has really reached.
        self.graph.budget = None

    def choices(self, view: View) -> tuple[int, ...]:
        return self.decide(view._state, view.steps)[1]

    def decide(self, state: State, steps: int) -> tuple[Fraction, tuple[int, ...]]:
        """A choice's value, and its move. Ties go to banking, and then to the lowest move."""
        node = self.rules.node(state)
        candidates: list[tuple[Fraction, tuple[int, ...]]] = []
        if not node.eligible or (node.can_bank and not (self._must_move and not steps)):
            candidates.append((Fraction(self.worth(node.quote)), ()))
        for move, after in zip(node.eligible, node.following, strict=True):
            candidates.append((self._value(after, steps + 1), (move,)))
        return max(candidates, key=lambda candidate: candidate[0])

    def route(self) -> Iterator[int]:
        """Its moves, while each has the first of its outcomes that doesn't lose."""
        rules, state, move = self.rules, self.rules.start, None
        for steps in range(MAX_MOVES):
            successes = rules.rough_chances(state, move)[0][1]
            if not successes or not (moves := self.decide(state := successes[0][1], steps)[1]):
                return
            yield (move := moves[0])

    def _value(self, state: State, steps: int) -> Fraction:
        number, values = self.graph.number(state, steps), self._values
        for following, weights, total, quote, _ in self.graph.vertices[len(values) :]:
            ways, parts = (
                (0, 1) if weights else values[following[0]] if quote is None else (self.worth(quote), 1)
            )
            if weights:
                for after, weight in zip(following, weights, strict=True):
                    top, bottom = values[after]
                    common = math.gcd(parts, bottom)
                    ways = ways * (bottom // common) + weight * top * (parts // common)
                    parts *= bottom // common
                common = math.gcd(ways, parts := parts * total)
                ways, parts = ways // common, parts // common
            else:
                for after in following:
                    top, bottom = values[after]
                    if top * parts > ways * bottom:
                        ways, parts = top, bottom
            values.append((ways, parts))
        return Fraction(*values[number])


def _typed(plan: Plan, stop: str = "end") -> Policy:
    """A policy that a user can type, if one is found that does as well as the plan."""
    route = list(plan.route())
    routed = [route_policy(route[:64])] if plan.rules.names else []
    for policy in (*routed, parse_policy(stop)):
        with suppress(TooLarge):
            chances = distribution(plan.rules, policy, Budget(_TYPED_STATES)).chances
            if sum(chance * plan.worth(payout) for payout, chance in chances.items()) == plan.value:
                return policy
    return plan
