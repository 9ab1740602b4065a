"""Following chance through a table, exactly."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.rules.contract import State
from sapper_engine.rules.memo import keep
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import CHANCE, CHOICE, Budget, Table

# A total weight, and the states that don't lose, each with its own. The rest of the total loses.
Chances = tuple[int, Sequence[tuple[int, State]]]
# A chance with no more outcomes than this is read off its node, if no other chance follows it.
_FEW = 64
# Chance of no more states than this is followed state by state. Python's stack must hold as many calls.
_SMALL = 400


class Visit(NamedTuple):
    """A round comes to a choice or an end, with `further` micros staked, in so many `ways` `out_of` all."""

    number: int
    further: int
    ways: int
    out_of: int
    # Those by which it goes on, each as likely. With none, it stops.
    edges: Sequence[int]


def spread(table: Table, taken: Callable[[int], Sequence[int]] | None = None) -> Iterator[Visit]:
    """Push chance from the start. `taken` gives the edges that are taken at a choice, if not all are.

    A chance is two integers here, since `Fraction` would take most of the time.
    """
    rules, taken = table.rules, taken or table.edges
    # A round's further stakes only grow, so each amount is one sweep.
    sweeps: defaultdict[int, _Masses] = defaultdict(lambda: _Masses(len(table)))
    sweeps[0].add(0, 1, 1)
    while sweeps:
        masses = sweeps[further := min(sweeps)]
        for number in reversed(table.order):
            if not (ways := masses.ways[number]):
                continue
            out_of = masses.out_of[number]
            masses.ways[number] = masses.out_of[number] = 0
            if table.kinds[number] == CHANCE:
                following, weights = table.row(number)
                out_of *= sum(weights)
                for after, weight in zip(following, weights, strict=True):
                    masses.add(after, ways * weight, out_of)
                continue
            edges = taken(number)
            yield Visit(number, further, ways, out_of, edges)
            for edge in edges:
                cost = rules.micros(table.costs[edge]) if edge in table.costs else 0
                if cost and rules.stake + further + cost > rules.micros(rules.max_staked):
                    staked = Fraction(rules.stake + further + cost, rules.stake)
                    raise rules.mistake(table.states[number], rules.tree.reader.overstaked(staked))
                sweeps[further + cost].add(table.following[edge], ways, out_of * len(edges))
        del sweeps[further]


def chances_from(rules: Rules, state: State, budget: Budget, merges: bool = False) -> Chances:
    """Where chance leads from a state, up to the next choice or the end. Raises `TooLarge`.

    If it `merges`, a choice may be given as the one that `canonical` has for it.
    """
    node = rules.node(state)
    following, weights = (node.following, node.weights) if node.weights else ((state,), (1,))
    if len(following) <= _FEW and not any(rules.node(after).weights for after in following):
        ends: dict[State, int] = {}
        for weight, after in zip(weights, following, strict=True):
            if not rules.is_lost(after):
                ends[after] = ends.get(after, 0) + weight
        return sum(weights), [(weight, after) for after, weight in ends.items()]
    with suppress(TooLarge):
        small = _follow(rules, state, Budget(_SMALL, lambda: budget.spend(0)), merges)
        return small.total, [(weight, end) for end, weight in small.ends.items()]
    table = Table(rules, budget, state, PastAllChoice(rules, budget), choose=lambda *_: ())
    visits = sorted(v for v in spread(table) if table.kinds[v.number] == CHOICE or table.multiplier(v.number))
    total = math.lcm(*(visit.out_of for visit in visits))
    return total, [(visit.ways * (total // visit.out_of), table.states[visit.number]) for visit in visits]


class _Followed(NamedTuple):
    total: int
    ends: dict[State, int]
    has_choice: bool
    # Every state on the way, so that what counts as small doesn't depend on what was kept before.
    passed: frozenset[State]


def _follow(rules: Rules, state: State, budget: Budget, merges: bool) -> _Followed:
    """Each state's answer is kept, since many moves end in the same chance, such as a dealer's play.

    Raises `TooLarge` for chance that is wide or long, or that loops.
    """
    found: _Followed | None = rules.tree.derived.get(key := ("followed", state, merges))
    if found is not None:
        return found
    budget.spend()
    if not (node := rules.node(state)).weights:
        found = _Followed(1, {} if node.is_lost else {state: 1}, bool(node.eligible), frozenset([state]))
        keep(rules.tree.derived, key, found, 3)
        return found
    if len(node.following) > _FEW:
        raise TooLarge("its chance is too wide to follow")
    parts, passed = [], {state}
    for after in node.following:
        passed |= (part := _follow(rules, rules.canonical(after), budget, merges)).passed
        # As in `PastAllChoice`.
        if part.has_choice and not merges:
            passed |= (part := _follow(rules, after, budget, merges)).passed
        parts.append(part)
    if len(passed) > _SMALL:
        raise TooLarge("its chance is too long to follow")
    common, ends = math.lcm(*(part.total for part in parts)), dict[State, int]()
    for weight, part in zip(node.weights, parts, strict=True):
        for end, ways in part.ends.items():
            ends[end] = ends.get(end, 0) + ways * weight * (common // part.total)
    has_choice = any(part.has_choice for part in parts)
    found = _Followed(common * sum(node.weights), ends, has_choice, frozenset(passed))
    keep(rules.tree.derived, key, found, 3 + len(passed) // 4)
    return found


class PastAllChoice:
    """Merges only states that no choice follows: a policy may tell apart what `canonical` doesn't."""

    def __init__(self, rules: Rules, budget: Budget) -> None:
        self._rules = rules
        self._budget = budget
        self._has_choice: dict[State, bool] = {}

    def __call__(self, state: State) -> State:
        alike = self._rules.canonical(state)
        return state if alike == state or (self._rules.names and self._leads_to_choice(alike)) else alike

    def _leads_to_choice(self, root: State) -> bool:
        known = self._has_choice
        if root in known:
            return known[root]
        found, waiting = {root}, [root]
        while waiting:
            state = waiting.pop()
            if known.get(state) is False:
                continue
            if known.get(state) or (node := self._rules.node(state)).eligible:
                known[root] = True
                return True
            waiting += (new := set(map(self._rules.canonical, node.following)) - found)
            found |= new
            # Charged as edges, for the table will charge them as states.
            self._budget.spend(0, len(node.following) + 8 * len(new))
        known.update(dict.fromkeys(found, False))
        return False


class _Masses:
    def __init__(self, size: int) -> None:
        self.ways = [0] * size
        self.out_of = [0] * size

    def add(self, number: int, ways: int, out_of: int) -> None:
        if (held := self.out_of[number]) == out_of:
            self.ways[number] += ways
        elif not held:
            self.ways[number], self.out_of[number] = ways, out_of
        else:
            common = math.gcd(held, out_of)
            self.ways[number] = self.ways[number] * (out_of // common) + ways * (held // common)
            self.out_of[number] = held // common * out_of
