"""A game's states, explored once and numbered. Returns, best play, guides and the walker all read this."""

import copy
from array import array
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from sapper_engine.errors import TooLarge
from sapper_engine.rules.contract import Multiplier, State
from sapper_engine.rules.loops import Weights, post_order, untangle
from sapper_engine.rules.nodes import Node
from sapper_engine.rules.rules import MAX_MOVES, Rules

MAX_STATES = 200_000
# So many edges, or steps in solving a loop, cost as much as one state.
_EDGES_A_STATE = 32
# The nodes of a table's first states are remembered for the next table. More would only flush the memo.
_REMEMBERED = 20_000

CHANCE, CHOICE, END = range(3)
# The prize of a state in which a round can't stop.
NO_PRIZE = 0

Merge = Callable[[State], State]
# The moves to follow from a choice that is reached after so many moves.
Choose = Callable[[State, int], Sequence[int]]
# What follows a state, and the weight or the move that leads to each.
Row = tuple[Sequence[int], Sequence[int]]


class Budget:
    """How many states the solvers may still visit. `watch` is called as they are spent, and may raise."""

    def __init__(self, states: int = MAX_STATES, watch: Callable[[], None] | None = None) -> None:
        self._watch = watch
        self.states = states
        self.left = states * _EDGES_A_STATE

    def spend(self, states: int = 1, edges: int = 0) -> None:
        self.left -= states * _EDGES_A_STATE + edges
        if self._watch:
            self._watch()
        if self.left < 0:
            raise TooLarge(f"it has more than {self.states:,} states, which is too many to solve")


class MovesMatter(TooLarge):
    """One state has several futures, by the number of moves made: the table has to count them."""


class Table:
    """State 0 is the start. The edges of state `n` are `firsts[n]` up to `firsts[n + 1]`.

    An edge has the number `following` it, and a label: its weight by chance, or its move. Neighbours in a
    chance that lead alike are one edge, so a draw finds its edge as it finds its outcome. A round stops in a
    state without edges. Amounts are exact multipliers, so the table serves any stake that the game ignores.
    """

    def __init__(
        self,
        rules: Rules,
        budget: Budget,
        start: State,
        merge: Merge,
        choose: Choose | None = None,
        counts_moves: bool = False,
    ) -> None:
        """Without `choose`, every move is followed. Raises `TooLarge`."""
        self.rules = rules
        self.budget = budget
        self.merge = merge
        self.counts_moves = counts_moves
        self._choose = choose
        # For each state: itself, its kind, the moves made before it, and its place in `multipliers`.
        self.states: list[State] = []
        self.kinds = bytearray()
        self.steps = array("H")
        self.prizes = array("I")
        self.multipliers: list[Multiplier] = [0]
        self.firsts = array("q", [0])
        self.following = array("I")
        self.labels = array("q")
        # The further stakes of the edges that have any.
        self.costs: dict[int, Multiplier] = {}
        # Each state comes after all that can follow it.
        self.order = array("I")
        # Whether one state stands for another anywhere.
        self.has_merged = False
        self._numbers: dict[Hashable, int] = {}
        self._prizes: dict[tuple[int, int], int] = {}
        self._untangled: dict[int, Row] = {}
        self._heights = array("H")
        self.number(start, 0)

    def __len__(self) -> int:
        return len(self.states)

    def at(self, rules: Rules) -> "Table":
        """The same table at another stake, for a game that has not read its own."""
        shared = copy.copy(self)
        shared.rules = rules
        return shared

    def number(self, state: State, steps: int) -> int:
        """Of a state that is reached after so many moves. The table grows if it is new."""
        number, known = self._enter(state, steps), len(self.kinds)
        if number >= known:
            self._explore()
            self._sort(range(known, len(self.states)))
        return number

    def row(self, number: int) -> Row:
        """As the solvers see it: chance that loops leads straight to the ways out of its loop."""
        if number in self._untangled:
            return self._untangled[number]
        first, last = self.firsts[number], self.firsts[number + 1]
        return self.following[first:last], self.labels[first:last]

    def edges(self, number: int) -> range:
        return range(self.firsts[number], self.firsts[number + 1])

    def multiplier(self, number: int) -> Multiplier:
        """What stopping there pays."""
        return self.multipliers[self.prizes[number]]

    def _enter(self, state: State, steps: int) -> int:
        if (number := self._numbers.get((state, steps) if self.counts_moves else state)) is None:
            if (alike := self.merge(state)) is not state and alike != state:
                self.has_merged = True
            number = self._numbers.setdefault(
                (alike, steps) if self.counts_moves else alike, len(self.states)
            )
            if number == len(self.states):
                self.states.append(alike)
                self.steps.append(steps)
        return number

    def _explore(self) -> None:
        rules, states = self.rules, self.states
        while (number := len(self.kinds)) < (known := len(states)):
            state = states[number]
            node = rules.node(state) if number < _REMEMBERED else rules.evaluate(state)
            try:
                if node.weights:
                    self._add_chance(node, self.steps[number])
                elif node.eligible:
                    self._add_choice(node, state, self.steps[number])
            except TypeError:
                rules.node(state)  # which names the state that can't be hashed
                raise
            self.kinds.append(CHANCE if node.weights else CHOICE if node.eligible else END)
            self.prizes.append(self._prize(node) if node.can_bank or not node.following else NO_PRIZE)
            self.firsts.append(len(self.following))
            if node.following:
                self.budget.spend(len(states) - known, len(node.following))

    def _add_chance(self, node: Node, steps: int) -> None:
        enter, following, labels, last = self._enter, self.following, self.labels, None
        for weight, after in zip(node.weights, node.following, strict=True):
            if (number := enter(after, steps)) == last:
                labels[-1] += weight
            else:
                following.append(last := number)
                labels.append(weight)

    def _add_choice(self, node: Node, state: State, steps: int) -> None:
        if steps == MAX_MOVES:
            if self.counts_moves:
                return
            raise MovesMatter("a round can reach its limit of moves")
        chosen = self._choose(state, steps) if self._choose else node.eligible
        for place in range(len(chosen)) if chosen is node.eligible else map(node.eligible.index, chosen):
            if node.costs and node.costs[place]:
                self.costs[len(self.following)] = node.costs[place]
            self.following.append(self._enter(node.following[place], steps + 1))
            self.labels.append(node.eligible[place])

    def _prize(self, node: Node) -> int:
        prize = self._prizes.setdefault(node.ratio, len(self.multipliers))
        if prize == len(self.multipliers):
            self.multipliers.append(node.multiplier)
        return prize

    def _sort(self, new: range) -> None:
        order, loops = post_order(new, lambda number: self.row(number)[0])
        if loops:
            self._untangle(new)
            order, loops = post_order(new, lambda number: self.row(number)[0])
        if loops:
            raise MovesMatter("its choices repeat")
        self.order.extend(order)
        if not self.counts_moves and self.kinds.count(CHOICE) > MAX_MOVES:
            self._check_heights()

    def _check_heights(self) -> None:
        """A state's height is the most moves that can still be made from it."""
        heights, measured = self._heights, len(self._heights)
        heights.extend(bytes(len(self) - measured))
        for number in self.order[measured:]:
            if following := self.row(number)[0]:
                heights[number] = max(map(heights.__getitem__, following)) + (self.kinds[number] == CHOICE)
                if heights[number] > MAX_MOVES:
                    raise MovesMatter("a round can reach its limit of moves")

    def _untangle(self, new: range) -> None:
        order, _ = post_order(new, lambda number: self.row(number)[0] if self.kinds[number] == CHANCE else ())
        rows: dict[int, Weights] = {number: {} for number in reversed(order) if self.kinds[number] == CHANCE}
        for number, row in rows.items():
            for after, weight in zip(*self.row(number), strict=True):
                row[after] = row.get(after, 0) + weight
        for number, row in untangle(rows, partial(self.budget.spend, 0)):
            if not row:
                raise self.rules.mistake(self.states[number], "its chance never ends")
            self._untangled[number] = list(row), list(row.values())


def tabulate(budget: Budget, build: Callable[[bool], Table]) -> Table:
    """`build` is told whether to count moves, which multiplies the states. So it does only if they matter."""
    left = budget.left
    try:
        return build(False)
    except MovesMatter:
        budget.left = left
    return build(True)
