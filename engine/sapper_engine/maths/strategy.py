"""The solver's answer: the best move in every state, by backward induction."""

import math
import sys
from array import array
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.rules.contract import Multiplier, State
from sapper_engine.rules.odds import rough_chances
from sapper_engine.rules.rules import MAX_MOVES, Rules
from sapper_engine.rules.spread import spread
from sapper_engine.rules.table import CHANCE, NO_PRIZE, Budget, Choose, Table, tabulate
from sapper_engine.rules.view import View

_BANK = -1


class Goal(NamedTuple):
    """The highest mean profit; with a `sign` of −1 the lowest; or the best chance of a `target` payout."""

    sign: int = 1
    target: int | None = None
    # False takes amounts as they are before rounding, which is the same share of every stake.
    is_rounded: bool = True

    def worth(self, payout: Multiplier, further: Multiplier = 0) -> Multiplier:
        """Of what a round pays and what it takes beyond its first stake, in micros."""
        return self.sign * (payout - further) if self.target is None else int(payout >= self.target)


def require_exact(rules: Rules) -> None:
    if rules.estimate is not None:
        raise TooLarge(f"{rules.name} has no exact return, only an estimate")


def whole_table(rules: Rules, budget: Budget | None = None, known: Table | None = None) -> Table:
    """Every move in every state, with all that `canonical` merges as one. Raises `TooLarge`.

    `known` is that of the same options at any stake. It spares the exploring, unless the stake matters.
    """
    if known and (known.rules.stake == rules.stake or not known.rules.reads_stake):
        return known.at(rules)
    require_exact(rules)
    return _explored(rules, budget or Budget(), None)


def table_up_to(rules: Rules, target: int, budget: Budget) -> Table:
    """The whole table, but for what lies beyond a state that can bank `target` micros."""
    require_exact(rules)

    def short_of_it(state: State, _: int) -> tuple[int, ...]:
        node = rules.node(state)
        return () if node.can_bank and rules.micros(node.multiplier) >= target else node.eligible

    return _explored(rules, budget, short_of_it)


def _explored(rules: Rules, budget: Budget, choose: Choose | None) -> Table:
    table = tabulate(budget, partial(Table, rules, budget, rules.start, rules.canonical, choose))
    # Whatever it is asked about from here on is a state that a round has really reached.
    table.budget = Budget(sys.maxsize)
    return table


class Strategy:
    """A policy that no other beats. Memory and randomness can't help: they only mix those searched here.

    Its `value` is its mean payout less its mean further stakes, in micros; or its chance of the target.
    Ties go to banking, and then to the lowest move.
    """

    stateless = True

    def __init__(
        self,
        rules: Rules,
        budget: Budget | None = None,
        *,
        target: int | None = None,
        refunds: bool = False,
        name: str = "best",
        goal: Goal | None = None,
        table: Table | None = None,
    ) -> None:
        """With `refunds`, it may take its stake straight back. Strategies can share their `whole_table`."""
        self.name = name
        self.rules = rules
        self.goal = goal or Goal(target=target)
        self.table = table or whole_table(rules, budget)
        self._must_move = (
            not refunds and rules.can_bank(rules.start) and rules.quote(rules.start) == rules.stake
        )
        # For each state, its value as a ratio, and its best edge. For each prize, its worth.
        self._tops: list[int] = []
        self._bottoms: list[int] = []
        self._picks = array("q")
        self._worths: list[tuple[int, int]] = []
        self.value = self.value_of(rules.start, 0)

    def choices(self, view: View) -> tuple[int, ...]:
        state, steps = view._state, view.steps if self.table.counts_moves else 0
        number = self._solved(state, steps)
        if self.rules.game.canonical_looks_alike or self.table.states[number] == state:
            return tuple([self.table.labels[edge] for edge in self.edges(number)])
        return self.decide(state, steps)[1]

    def edges(self, number: int) -> tuple[int, ...]:
        """Its move in a state of the table."""
        return () if (edge := self._picks[number]) == _BANK else (edge,)

    def value_of(self, state: State, steps: int) -> Fraction:
        number = self._solved(state, steps)
        return Fraction(self._tops[number], self._bottoms[number])

    def options(self, state: State, steps: int) -> dict[tuple[int, ...], Fraction]:
        """What each way on from a choice is worth, if the best play follows. No move stands for banking."""
        node = self.rules.node(state)
        values: dict[tuple[int, ...], Fraction] = {}
        if not node.eligible or (node.can_bank and not (self._must_move and not self._solved(state, steps))):
            values[()] = Fraction(self.goal.worth(self._micros(node.multiplier)))
        for place, (move, after) in enumerate(zip(node.eligible, node.following, strict=True)):
            values[move,] = self.value_of(after, steps + 1) + (
                self._price(node.costs[place]) if node.costs else 0
            )
        return values

    def decide(self, state: State, steps: int) -> tuple[Fraction, tuple[int, ...]]:
        """A choice's value, and its move."""
        moves, value = max(self.options(state, steps).items(), key=lambda option: option[1])
        return value, moves

    def route(self) -> Iterator[int]:
        """Its moves, while each has the first of its outcomes that doesn't lose."""
        state, move = self.rules.start, None
        for steps in range(MAX_MOVES):
            successes = rough_chances(self.rules, state, move)[0][1]
            if not successes or not (moves := self.decide(state := successes[0][1], steps)[1]):
                return
            yield (move := moves[0])

    @cached_property
    def treats_twins_alike(self) -> bool:
        """Whether it is paid alike from states that `canonical` merges. A tie might be broken otherwise."""
        table = self.table
        if not table.has_merged or self.rules.game.canonical_looks_alike:
            return True
        choices = (visit.number for visit in spread(table, self.edges) if table.edges(visit.number))
        return not any(map(self._has_tie, choices))

    def _has_tie(self, number: int) -> bool:
        table, best = self.table, Fraction(self._tops[number], self._bottoms[number])
        ways = {
            edge == _BANK or (table.following[edge], table.costs.get(edge))
            for edge, top, bottom in self._ways_on(number)
            if Fraction(top, bottom) == best
        }
        return len(ways) > 1

    def _solved(self, state: State, steps: int) -> int:
        table = self.table
        number = table.number(state, steps)
        if more := len(table) - len(self._tops):
            self._worths += [
                self.goal.worth(self._micros(multiplier)).as_integer_ratio()
                for multiplier in table.multipliers[len(self._worths) :]
            ]
            self._tops += [0] * more
            self._bottoms += [1] * more
            self._picks += array("q", [_BANK]) * more
            for each in table.order[-more:]:
                self._tops[each], self._bottoms[each] = (
                    self._mean(each) if table.kinds[each] == CHANCE else self._best(each)
                )
        return number

    def _mean(self, number: int) -> tuple[int, int]:
        tops, bottoms = self._tops, self._bottoms
        following, weights = self.table.row(number)
        ways, parts = 0, 1
        for after, weight in zip(following, weights, strict=True):
            if (bottom := bottoms[after]) == parts:
                ways += weight * tops[after]
            else:
                common = math.gcd(parts, bottom)
                ways = ways * (bottom // common) + weight * tops[after] * (parts // common)
                parts *= bottom // common
        common = math.gcd(ways, parts := parts * sum(weights))
        return ways // common, parts // common

    def _best(self, number: int) -> tuple[int, int]:
        table = self.table
        if table.firsts[number] == table.firsts[number + 1]:
            return self._worths[table.prizes[number]]
        (pick, ways, parts), *others = self._ways_on(number)
        for edge, top, bottom in others:
            if top * parts > ways * bottom:
                pick, ways, parts = edge, top, bottom
        self._picks[number] = pick
        return ways, parts

    def _ways_on(self, number: int) -> Iterator[tuple[int, int, int]]:
        """Banking and each edge, with its value."""
        table = self.table
        if table.prizes[number] != NO_PRIZE and not (self._must_move and not number):
            yield _BANK, *self._worths[table.prizes[number]]
        for edge in table.edges(number):
            top, bottom = self._tops[after := table.following[edge]], self._bottoms[after]
            if edge in table.costs:
                price, parts = self._price(table.costs[edge]).as_integer_ratio()
                top, bottom = top * parts + price * bottom, bottom * parts
            yield edge, top, bottom

    def _price(self, cost: Multiplier) -> Multiplier:
        return self.goal.worth(0, self._micros(cost)) - self.goal.worth(0)

    def _micros(self, stakes: Multiplier) -> Multiplier:
        return self.rules.micros(stakes) if self.goal.is_rounded else stakes * self.rules.stake
