"""The most and the least that any way of playing can get, by backward induction."""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from sapper_engine.errors import SapperError, quoted
from sapper_engine.exact import distribution, require_exact
from sapper_engine.game import AnyRules
from sapper_engine.policy import Policy, parse_policy
from sapper_engine.view import View, after_success

_TARGET = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9}|,[0-9]{1,2})?)[x×]?")


class Optimum(NamedTuple):
    value: Fraction
    policy: Policy


class Bounds(NamedTuple):
    best: Optimum
    worst: Optimum


def bounds(rules: AnyRules) -> Bounds:
    """The highest and the lowest RTP of all policies that reveal at least once.

    Memory and randomness can't do better or worse: they only mix the policies that are searched here.
    """
    best = _solve(rules, lambda payout: payout, must_reveal=True)
    worst = _solve(rules, lambda payout: -payout, must_reveal=True)
    return Bounds(
        Optimum(best.value / rules.stake, best.policy), Optimum(-worst.value / rules.stake, worst.policy)
    )


def best_chance(rules: AnyRules, target: Fraction) -> Optimum:
    """The highest chance of being paid at least `target` × the stake."""
    needed = target * rules.stake
    return _solve(rules, lambda payout: int(payout >= needed), must_reveal=False, stop=target_stop(target))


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
    """The policy that reveals these cells and banks."""
    if list(moves) == list(range(len(moves))):
        return parse_policy(f"first:{len(moves)}")
    return parse_policy(f"order={','.join(map(str, moves))}:{len(moves)}")


class _Plan:
    """The policy that gets the highest mean `worth` of its payout. A loss is worth 0."""

    name = "a table of moves"
    stateless = True

    def __init__(self, rules: AnyRules, worth: Callable[[int], int], must_reveal: bool) -> None:
        self._rules = rules
        self._worth = worth
        self._must_reveal = must_reveal
        self._values: dict[Hashable, Fraction] = {}

    def choices(self, view: View) -> tuple[int, ...]:
        return self.decide(view._state)[1]

    def decide(self, state: Hashable) -> tuple[Fraction, tuple[int, ...]]:
        """A state's value, and its move. Ties go to banking, and then to the lowest cell."""
        rules = self._rules
        eligible = rules.eligible(state)
        candidates: list[tuple[Fraction, tuple[int, ...]]] = []
        if not eligible or (rules.can_bank(state) and not (self._must_reveal and state == rules.first)):
            candidates.append((Fraction(self._worth(rules.quote(state))), ()))
        for move in eligible:
            total, successes = rules.chances(state, move)
            terms = [self._value(after) * Fraction(weight, total) for weight, after in successes]
            candidates.append((sum(terms[1:], terms[0]), (move,)))
        return max(candidates, key=lambda candidate: candidate[0])

    def _value(self, state: Hashable) -> Fraction:
        state = self._rules.canonical(state)
        if state not in self._values:
            self._values[state] = self.decide(state)[0]
        return self._values[state]


def _solve(rules: AnyRules, worth: Callable[[int], int], *, must_reveal: bool, stop: str = "end") -> Optimum:
    """The optimum, with a policy that a user can type wherever one attains it."""
    require_exact(rules)
    plan = _Plan(rules, worth, must_reveal)
    route: list[int] = []
    state = rules.first
    while moves := plan.decide(state)[1]:
        route += moves
        state = after_success(rules, state, moves[0])
    value = plan.decide(rules.first)[0]
    typed = [route_policy(route)] if rules.cells else map(parse_policy, (str(len(route)), stop))
    for policy in typed:
        chances = distribution(rules, policy).chances
        if sum(chance * worth(payout) for payout, chance in chances.items()) == value:
            return Optimum(value, policy)
    return Optimum(value, plan)
