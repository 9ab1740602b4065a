"""A game's states, merged by `canonical` and numbered so that each comes after all that can follow it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.rules.contract import State
from sapper_engine.rules.nodes import Node
from sapper_engine.rules.rules import MAX_MOVES, Rules, as_weights
from sapper_engine.rules.spread import Budget, spread

_UNFINISHED = -1


class Vertex(NamedTuple):
    # The numbers of what follows; and if it is by chance, their weights out of a total.
    following: tuple[int, ...]
    weights: tuple[int, ...]
    total: int
    # What stopping here pays, if one can.
    quote: int | None
    # The most moves that can still be made.
    height: int


class Endless(TooLarge):
    """The game's states repeat, or a round can reach its limit of moves."""


class Graph:
    """It grows as it is asked about states."""

    def __init__(self, rules: Rules, budget: Budget) -> None:
        self.vertices: list[Vertex] = []
        self._rules = rules
        self.budget: Budget | None = budget
        self._numbers: dict[State, int] = {}
        self._shared: dict[object, int] = {}
        self._looks_up = rules.has_own_chances

    def number(self, state: State, steps: int) -> int:
        """The vertex of a state that is reached after so many moves."""
        number = self._explore(state)
        if steps + self.vertices[number].height > MAX_MOVES:
            raise Endless("a round can reach its limit of moves")
        return number

    def _evaluate(self, state: State) -> Node:
        return self._rules.evaluate(state)

    def _canonical(self, state: State) -> State:
        return self._rules.canonical(state)

    def _explore(self, root: State) -> int:
        # Generators stand in for recursion, which a long game would take too deep.
        top: list[int] = []
        stack = [self._number_all((root,), top)]
        while stack:
            if (state := next(stack[-1], stack)) is stack:
                stack.pop()
            else:
                stack.append(self._visit(state))
        return top[0]

    def _number_all(self, states: Sequence[State], found: list[int]) -> Iterator[State]:
        """Look each state up, yielding those that have to be visited first."""
        numbers = self._numbers
        for state in states:
            if (number := numbers.get(state)) is None:
                if (alike := self._canonical(state)) not in numbers:
                    yield alike
                number = numbers[state] = numbers[alike]
            if number == _UNFINISHED:
                raise Endless("its states repeat")
            found.append(number)

    def _visit(self, state: State) -> Iterator[State]:
        self._numbers[state] = _UNFINISHED
        node = self._evaluate(state)
        self._spend(1, len(node.weights))
        quote = node.quote if node.can_bank or not node.following else None
        found: list[int] = []
        if node.eligible and self._looks_up:
            self._spend(len(node.eligible))
            for move in node.eligible:
                total, successes = self._rules.chances(state, move)
                ends: list[int] = []
                yield from self._number_all([after for _, after in successes], ends)
                found.append(self._add(ends, [weight for weight, _ in successes], total))
        else:
            try:
                yield from self._number_all(node.following, found)
            except TypeError:
                self._rules.node(state)  # which names the state that can't be hashed
                raise
        self._numbers[state] = self._add(found, node.weights, node.sums[-1] if node.sums else 0, quote)

    def _add(self, found: list[int], weights: Sequence[int], total: int, quote: int | None = None) -> int:
        """States that turn out to have the same future share a vertex."""
        if len(weights) > 1:
            merged: dict[int, int] = {}
            for number, weight in zip(found, weights, strict=True):
                merged[number] = merged.get(number, 0) + weight
            found, weights = list(merged), list(merged.values())
        key = tuple(found if weights else sorted(set(found))), tuple(weights), total, quote
        if (known := self._shared.get(key)) is None:
            height = max([self.vertices[number].height + (not total) for number in found], default=0)
            known = self._shared[key] = len(self.vertices)
            self.vertices.append(Vertex(*key, height))
        return known

    def _spend(self, states: int, outcomes: int = 0) -> None:
        if self.budget:
            self.budget.spend(states, outcomes)


class UnrolledGraph(Graph):
    """For an `Endless` game. Its states count the moves made, and chance that loops is solved on the way."""

    def number(self, state: State, steps: int) -> int:
        return self._explore((state, steps))

    def _canonical(self, state: State) -> State:
        return self._rules.canonical(state[0]), state[1]

    def _evaluate(self, state: State) -> Node:
        (inner, steps), node = state, Node()
        plain = self._rules.node(inner)
        node.quote, node.can_bank = plain.quote, plain.can_bank
        if plain.weights:
            total, ends = as_weights(
                spread(self._rules, {inner: Fraction(1)}, Fraction, self.budget or Budget())
            )
            node.weights, node.sums = [weight for weight, _ in ends], [total]
            node.following = [(end, steps) for _, end in ends]
        elif steps < MAX_MOVES:
            node.eligible = plain.eligible
            node.following = [(after, steps + 1) for after in plain.following]
        return node
