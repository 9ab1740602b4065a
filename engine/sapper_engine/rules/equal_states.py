"""States that are equal but of different classes, such as 2 and Fraction(2).

Whatever is kept by state takes them for one, which is right only if the game does too.
"""

from collections.abc import Callable, Mapping, Sequence
from numbers import Number

from sapper_engine.rules.contract import State
from sapper_engine.rules.memo import keep
from sapper_engine.rules.mistakes import brief
from sapper_engine.rules.nodes import Node

# Values of two classes can be equal if both belong to one of these.
_FAMILIES = Number, tuple, str
# Two equal states may part only later. So many pairs that follow them are compared at once.
_MOST_PAIRS = 100


class EqualStates:
    def __init__(self, start: State, nodes: Mapping[State, Node], node_of: Callable[[State], Node]) -> None:
        """`nodes` has those that are known at any time, and `node_of` asks the game afresh."""
        self._start, self._nodes, self._node_of = start, nodes, node_of
        self._classes = {type(start)}
        # The classes that share their family with another. Most games have none.
        self._mixed: set[type] = set()
        # For each state of those classes, the equal ones that have been met: one of each class.
        self._met: dict[State, list[State]] = {}

    def check(self, states: Sequence[State]) -> None:
        """Raises `ValueError` if the game tells one of these from an equal state."""
        if not self._mixed and self._classes.issuperset(map(type, states)):
            return
        waiting, pairs = self._with_earlier(states), 0
        for state in waiting:
            if type(state) not in self._mixed:
                continue
            if (equals := self._met.get(state)) is None:
                keep(self._met, state, [state], 2)
            elif type(state) not in map(type, equals):
                following = self._compare(state, equals[0])
                equals.append(state)
                if (pairs := pairs + 1) < _MOST_PAIRS:
                    waiting += self._with_earlier(following)

    def _with_earlier(self, states: Sequence[State]) -> list[State]:
        """If these make a class mixed, the states that were met before them need checking too."""
        mixed_before = len(self._mixed)
        if not self._classes.issuperset(map(type, states)):
            self._classes.update(map(type, states))
            for family in _FAMILIES:
                if len(members := [kind for kind in self._classes if issubclass(kind, family)]) > 1:
                    self._mixed.update(members)
        if len(self._mixed) == mixed_before:
            return list(states)
        return [self._start, *(after for node in self._nodes.values() for after in node.following), *states]

    def _compare(self, state: State, equal: State) -> list[State]:
        """Returns the states that follow either."""
        one, other = self._node_of(state), self._node_of(equal)
        # Two named tuples were meant to differ, even where their nodes happen to agree.
        if (hasattr(state, "_fields") and hasattr(equal, "_fields")) or _course(one) != _course(other):
            raise ValueError(f"{brief(state)} equals {brief(equal)}: give them a field that differs")
        return [*one.following, *other.following]


def _course(node: Node) -> object:
    return tuple(node.following), node.weights, node.eligible, node.costs, node.ratio, node.can_bank
