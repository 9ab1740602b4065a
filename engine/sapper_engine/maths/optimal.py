"""The most and the least that any way of playing can get, each with a policy that gets it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from sapper_engine.errors import SapperError, TooLarge, quoted
from sapper_engine.maths.exact import distribution, endings_in, rounded
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.maths.strategy import Goal, Strategy, table_up_to, whole_table
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget, Table

UNTYPED = "a table of moves"
# A policy that can be typed is checked against the optimum, if that takes no more states than this.
_TYPED_STATES = 5_000
_TARGET = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9}|,[0-9]{1,2})?)[x×]?")


class Bound(NamedTuple):
    # Its RTP, and its mean loss in stakes. With further stakes, it is the loss that no policy passes.
    value: Fraction
    house_edge: Fraction
    policy: Policy


class Bounds(NamedTuple):
    best: Bound
    worst: Bound


def bounds(rules: Rules, budget: Budget | None = None, table: Table | None = None) -> Bounds:
    """Of all policies, except banking before the first move. `table` is the game's whole one."""
    if not rules.names:
        exact = distribution(rules, policy := parse_policy("end"), budget)
        return Bounds(only := Bound(exact.rtp, exact.house_edge, policy), only)
    table = table or whole_table(rules, budget)
    best, worst = (Strategy(rules, name=UNTYPED, goal=Goal(sign), table=table) for sign in (1, -1))
    return Bounds(Bound(*extreme(best), _typed(best)), Bound(*extreme(worst), _typed(worst)))


def extreme(strategy: Strategy) -> tuple[Fraction, Fraction]:
    """The RTP and the house edge of a strategy that plays for profit, or for loss."""
    rules, table = strategy.rules, strategy.table
    edge = 1 - strategy.goal.sign * strategy.value / rules.stake
    staked = rounded(rules, endings_in(table, strategy.edges)).mean_staked if table.costs else 1
    return 1 - edge / staked, edge


def best_chance(rules: Rules, target: Fraction, budget: Budget | None = None) -> tuple[Fraction, Policy]:
    """The highest chance of being paid at least `target` × the stake."""
    needed = math.ceil(target * rules.stake)
    table = table_up_to(rules, needed, budget or Budget())
    strategy = Strategy(rules, target=needed, refunds=True, name=UNTYPED, table=table)
    return strategy.value, _typed(strategy, target_stop(target), stop_first=len(rules.names) <= 1)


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


def _typed(strategy: Strategy, stop: str = "end", stop_first: bool = False) -> Policy:
    """A policy that a user can type, if one is found that does as well as the strategy."""
    rules, worth = strategy.rules, strategy.goal.worth
    policies = [route_policy(list(strategy.route())[:64]), parse_policy(stop)]
    for policy in reversed(policies) if stop_first else policies:
        with suppress(TooLarge):
            outcomes = distribution(rules, policy, Budget(_TYPED_STATES)).outcomes.items()
            if (
                sum(p * worth(payout, staked - rules.stake) for (payout, staked), p in outcomes)
                == strategy.value
            ):
                return policy
    return strategy
