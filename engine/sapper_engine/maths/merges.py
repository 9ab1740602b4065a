"""Holding `canonical` to its word: a state must be worth what the one that stands for it is worth.

States are tried along random rounds. Each is valued by its own node and the table's values of what follows.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from sapper_engine.errors import TooLarge
from sapper_engine.maths.policy import Policy, choices_in
from sapper_engine.maths.strategy import Strategy
from sapper_engine.rules.contract import State
from sapper_engine.rules.mistakes import brief
from sapper_engine.rules.rules import MAX_MOVES
from sapper_engine.rules.table import CHANCE, Table

# In outcomes and moves looked at.
_WORK = 3_000


def check_strategy_merges(strategy: Strategy, work: int = _WORK) -> None:
    """Raises `GameError`."""
    rules = strategy.rules
    for state, steps in _merged(strategy.table, lambda state, _: rules.eligible(state), work):
        if (node := rules.node(state)).weights:
            outcomes = zip(node.weights, node.following, strict=True)
            value = (
                sum(weight * strategy.value_of(after, steps) for weight, after in outcomes) / node.sums[-1]
            )
        else:
            value = strategy.decide(state, steps)[0]
        if value != strategy.value_of(state, steps):
            raise _mistake(strategy.table, state)


def check_policy_merges(table: Table, policy: Policy, work: int = _WORK) -> None:
    """By the mean payout and the mean of its square. Raises `GameError`."""
    rules, moments = table.rules, _Moments(table)
    # A twin can lead to states that the table lacks, and those may pass its budget.
    with suppress(TooLarge):
        for state, steps in _merged(table, lambda *at: choices_in(rules, policy, *at), work):
            if (node := rules.node(state)).weights:
                found = _mean([moments.of(after, steps) for after in node.following], node.weights)
            elif moves := choices_in(rules, policy, state, steps):
                found = _mean([moments.of(rules.chosen(state, move), steps + 1) for move in moves])
            else:
                found = _of_prize(float(node.multiplier))
            if not all(map(math.isclose, found, moments.of(state, steps))):
                raise _mistake(table, state)


def _merged(
    table: Table, moves_in: Callable[[State, int], Sequence[int]], work: int
) -> Iterator[tuple[State, int]]:
    """Every outcome is as likely here, so that rare states come up too."""
    rules, dice, seen = table.rules, random.Random(0), set()
    state, steps = rules.start, 0
    while work > 0 and table.has_merged:
        node = rules.node(state)
        work -= 1
        if state not in seen and table.merge(state) != state:
            seen.add(state)
            work -= len(node.following)
            yield state, steps
        if node.weights:
            state = dice.choice(node.following)
        elif steps + 1 < MAX_MOVES and (moves := moves_in(state, steps)):
            state, steps = rules.chosen(state, dice.choice(moves)), steps + 1
        else:
            state, steps = rules.start, 0


def _mistake(table: Table, state: State) -> Exception:
    return table.rules.mistake(
        state, f"canonical() merges it with {brief(table.merge(state))}, which pays otherwise"
    )


class _Moments:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._values: dict[int, tuple[float, float]] = {}

    def of(self, state: State, steps: int) -> tuple[float, float]:
        table, values = self._table, self._values
        number = table.number(state, steps)
        for each in table.order[len(values) :]:
            following, labels = table.row(each)
            values[each] = (
                _mean([values[after] for after in following], labels if table.kinds[each] == CHANCE else ())
                if following
                else _of_prize(float(table.multiplier(each)))
            )
        return values[number]


def _of_prize(multiplier: float) -> tuple[float, float]:
    return multiplier, multiplier**2


def _mean(values: Sequence[tuple[float, float]], weights: Sequence[int] = ()) -> tuple[float, float]:
    total = sum(weights := weights or [1] * len(values))
    mean = square = 0.0
    for (first, second), weight in zip(values, weights, strict=True):
        mean, square = mean + first * (weight / total), square + second * (weight / total)
    return mean, square
