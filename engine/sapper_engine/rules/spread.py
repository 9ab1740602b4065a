"""Following chance, exactly, up to the next choice or the end."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, Protocol, TypeVar

from sapper_engine.errors import GameError, TooLarge
from sapper_engine.rules.contract import State
from sapper_engine.rules.nodes import Node

Number = TypeVar("Number", Fraction, float)
# `Fraction`, or a plain division where the figures are only for display.
Ratio = Callable[[int, int], Number]

MAX_STATES = 200_000
# So many outcomes of a chance, or steps in solving a loop, cost as much as one state.
_SMALL_WORK = 32


class Budget:
    """How many states a solver may still visit. `watch` is called as they are spent, and may raise."""

    def __init__(self, states: int = MAX_STATES, watch: Callable[[], None] = lambda: None) -> None:
        self._states = states
        self._left = states * _SMALL_WORK
        self._watch = watch

    def spend(self, states: int = 1, outcomes: int = 0) -> None:
        self._left -= states * _SMALL_WORK + outcomes
        self._watch()
        if self._left < 0:
            raise TooLarge(f"it has more than {self._states:,} states, which is too many to solve")


class Nodes(Protocol):
    def node(self, state: State) -> Node: ...

    def canonical(self, state: State) -> State: ...

    def mistake(self, state: State, what: str) -> GameError: ...


def spread(
    rules: Nodes, masses: Mapping[State, Number], ratio: Ratio[Number], budget: Budget
) -> dict[State, Number]:
    """Push probability from these states to the choices and ends where it comes to rest, and is not lost."""
    found = _Explorer(rules, budget)
    result: dict[int, Any] = {found.number(state): mass for state, mass in masses.items()}
    order = found.explore(list(result))
    # States are eliminated causes first, so only one in a loop is ever left in another's row.
    rows = found.rows
    leading_to: defaultdict[int, set[int]] = defaultdict(set)
    for number in order:
        for after in rows[number].keys() & rows.keys():
            leading_to[after].add(number)
    for number in order:
        row = rows.pop(number)
        row.pop(number, None)
        if not row:
            raise rules.mistake(found.states[number], "its chance never ends")
        total = sum(row.values())
        if (mass := result.pop(number, None)) is not None:
            shares = {weight: mass * ratio(weight, total) for weight in set(row.values())}
            for after, weight in row.items():
                result[after] = result[after] + shares[weight] if after in result else shares[weight]
        for before in leading_to.pop(number, set()) & rows.keys():
            budget.spend(0, len(row) + len(rows[before]))
            rows[before] = _bypass(rows[before], number, row, total)
            for after in row.keys() & rows.keys():
                leading_to[after].add(before)
    return {found.states[number]: mass for number, mass in result.items() if number not in found.lost}


def _bypass(
    weights: dict[int, int], skipped: int, its_weights: dict[int, int], its_total: int
) -> dict[int, int]:
    """A row that leads straight to where one of its outcomes leads."""
    through = weights.pop(skipped)
    merged = {after: weight * its_total for after, weight in weights.items()}
    for after, weight in its_weights.items():
        merged[after] = merged.get(after, 0) + through * weight
    common = math.gcd(*merged.values())
    return {after: weight // common for after, weight in merged.items()}


class _Explorer:
    """Numbers the states that chance reaches, since hashing a game's own states is slow."""

    def __init__(self, rules: Nodes, budget: Budget) -> None:
        self.states: list[State] = []
        self.lost: set[int] = set()
        # For each state of chance, its outcomes' weights.
        self.rows: dict[int, dict[int, int]] = {}
        self._rules = rules
        self._budget = budget
        self._numbers: dict[State, int] = {}
        self._merged: dict[State, int] = {}
        self._has_choice: dict[State, bool] = {}

    def number(self, state: State) -> int:
        if (number := self._numbers.setdefault(state, len(self.states))) == len(self.states):
            self.states.append(state)
        return number

    def explore(self, roots: list[int]) -> list[int]:
        """The states of chance, causes first."""
        seen, finished = set(), []
        stack = [(-1, iter(roots))]
        while stack:
            for number in stack[-1][1]:
                if number not in seen:
                    seen.add(number)
                    node = self._rules.node(self.states[number])
                    self._budget.spend(1, len(node.weights))
                    if node.is_lost:
                        self.lost.add(number)
                    elif node.weights:
                        self.rows[number] = self._row(node)
                        stack.append((number, iter(self.rows[number])))
                        break
            else:
                finished.append(stack.pop()[0])
        return finished[-2::-1]

    def _row(self, node: Node) -> dict[int, int]:
        row: dict[int, int] = {}
        for weight, state in zip(node.weights, node.following, strict=True):
            if (after := self._merged.get(state)) is None:
                after = self._merged[state] = self.number(self._merge(state))
            row[after] = row.get(after, 0) + weight
        return row

    def _merge(self, state: State) -> State:
        """A policy may tell apart what `canonical` doesn't, so only states past all choice are merged."""
        alike = self._rules.canonical(state)
        if alike == state or (self._has_choice.get(alike) is not False and self._leads_to_choice(alike)):
            return state
        return alike

    def _leads_to_choice(self, root: State) -> bool:
        known, found, waiting = self._has_choice, {root}, [root]
        while waiting:
            state = waiting.pop()
            if known.get(state) is False:
                continue
            if known.get(state) or (node := self._rules.node(state)).eligible:
                known[root] = True
                return True
            self._budget.spend(0, 1 + len(node.following))
            waiting += (new := set(map(self._rules.canonical, node.following)) - found)
            found |= new
        known.update(dict.fromkeys(found, False))
        return False
