"""A game's answers, checked and in the form that play and the solvers use."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, repeat
from numbers import Integral
from operator import index
from typing import Any

from msgspec import Struct

from sapper_engine.errors import quoted
from sapper_engine.rules.contract import Chance, Choice, Multiplier, Paid, State
from sapper_engine.rules.draw import WORD
from sapper_engine.rules.masks import MAX_BITS, cells_of

MAX_NAMES = 256
# A dict is known far sooner than any other map.
_MAPS = dict, Mapping


class Pairs(Struct, gc=False):
    """The states after a choice that gave its moves as a mask. Each is made only when it is asked for."""

    state: State
    moves: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, place: int) -> State:
        return self.state, self.moves[place]

    def __iter__(self) -> Iterator[State]:
        return zip(repeat(self.state), self.moves)


class Node(Struct, eq=False, gc=False):
    """What happens in one state. Chance has `weights`, a choice has `eligible` moves, and an end has neither.

    `following` has a state for each weight or move. Amounts are exact, and in stakes.
    """

    following: tuple[State, ...] | Pairs = ()
    weights: Sequence[int] = ()
    sums: Sequence[int] = ()
    eligible: tuple[int, ...] = ()
    # One for each eligible move, or none if all are free.
    costs: tuple[Multiplier, ...] = ()
    # What banking or the end pays; and the same as two integers, which are quicker to reckon with.
    multiplier: Multiplier = 0
    ratio: tuple[int, int] = (0, 1)
    can_bank: bool = False
    is_lost: bool = False


_LOSS = Node(is_lost=True)


class NodeReader:
    """Raises `ValueError` for a mistake in a game, in its author's words."""

    def __init__(self, moves: Sequence[Any], max_win: object, max_staked: object) -> None:
        self.names, self.numbers = _read_moves(moves if isinstance(moves, range | str) else tuple(moves))
        self.max_win, (self._most_ways, self._most_parts) = _exact(max_win, "max_win")
        self.max_staked, _ = _exact(max_staked, "max_staked")
        if self.max_staked < 1:
            raise ValueError(f"max_staked counts the first stake too, so it can't be {self.max_staked}")
        self._all_moves = (1 << min(len(self.names), MAX_BITS)) - 1

    def read(self, answer: object, state: State) -> Node:
        if isinstance(answer, Choice):
            return self._read_choice(answer, state)
        if isinstance(answer, Chance):
            if answer._node is None:
                answer._node = _read_chance(answer)
            node: Node = answer._node
            return node
        if isinstance(answer, Paid):
            if type(answer.multiplier) is int and not answer.multiplier:
                return _LOSS
            multiplier, ratio = self._prize(answer.multiplier)
            return Node(multiplier=multiplier, ratio=ratio, is_lost=not ratio[0])
        raise ValueError(f"node() must return a Chance, a Choice or a Paid, not {quoted(answer)}")

    def read_distribution(self, weights: object) -> dict[Multiplier, int]:
        if not (isinstance(weights, Mapping) and weights):
            raise ValueError("distribution() must return a map from multipliers to their weights")
        read = {self._prize(multiplier)[0]: _whole(weight) for multiplier, weight in weights.items()}
        _check_weights(read.values())
        return read

    def _read_choice(self, choice: Choice, state: State) -> Node:
        if type(moves := choice.moves) is int and moves:
            if not 0 < moves <= self._all_moves:
                raise ValueError(
                    f"a mask offers some of the game's first {MAX_BITS} `moves`, unlike {moves:#b}"
                )
            eligible = cells_of(moves)
            node = Node(Pairs(state, eligible), eligible=eligible)
        elif isinstance(moves, _MAPS) and moves:
            offered = self._numbered(moves)
            eligible = tuple(sorted(offered))
            node = Node(tuple([offered[move] for move in eligible]), eligible=eligible)
        else:
            raise ValueError("a Choice needs a map from moves to states, with one move at least")
        if choice.bank is not None:
            (node.multiplier, node.ratio), node.can_bank = self._prize(choice.bank), True
        if choice.costs is not None:
            node.costs = self._read_costs(choice.costs, node)
        return node

    def _read_costs(self, given: object, node: Node) -> tuple[Multiplier, ...]:
        if not isinstance(given, Mapping):
            raise ValueError("`costs` must be a map from moves to further stakes")
        costs = {move: _exact(cost, "a cost")[0] for move, cost in self._numbered(given).items()}
        for move, cost in costs.items():
            if move not in node.eligible:
                raise ValueError(f"the move {quoted(self.names[move])} has a cost, but is not on offer")
            if not cost:
                raise ValueError("a cost must be above 0: leave a free move out of `costs`")
            if 1 + cost > self.max_staked:
                raise ValueError(self.overstaked(1 + cost))
        if len(costs) == len(node.eligible) and not node.can_bank:
            raise ValueError("a Choice needs a free way on: a move without a cost, or banking")
        return tuple([costs.get(move, 0) for move in node.eligible]) if costs else ()

    def overstaked(self, stakes: Multiplier) -> str:
        return (
            f"a round would take {float(stakes):g} stakes, which is above its max_staked of {self.max_staked}"
        )

    def _numbered(self, by_move: Mapping[Any, Any]) -> dict[int, Any]:
        numbers = self.numbers
        try:
            return {numbers[move]: value for move, value in by_move.items()}
        except KeyError as unknown:
            raise ValueError(f"the move {quoted(unknown.args[0])} is not among the game's `moves`") from None

    def _prize(self, given: object) -> tuple[Multiplier, tuple[int, int]]:
        _, (ways, parts) = prize = _exact(given, "a multiplier")
        if ways * self._most_parts > self._most_ways * parts:
            raise ValueError(f"it pays {ways / parts:g}×, which is above its max_win of {self.max_win}")
        return prize


def _read_chance(chance: Chance) -> Node:
    try:
        weights, following = zip(*chance.outcomes, strict=True)
    except (TypeError, ValueError):
        raise ValueError("a Chance needs pairs of a weight and a state, one at least") from None
    if set(map(type, weights)) != {int}:
        weights = tuple(map(_whole, weights))
    _check_weights(weights)
    if (sums := list(accumulate(weights)))[-1] > WORD:
        raise ValueError("the weights of a Chance can add up to 2^32 at most")
    return Node(following, weights, sums)


def _check_weights(weights: Collection[int]) -> None:
    if min(weights) < 1:
        raise ValueError(f"a weight must be above 0, not {min(weights)}: leave such an outcome out")


@lru_cache(maxsize=256, typed=True)
def _read_moves(moves: Sequence[Any]) -> tuple[tuple[str | int, ...], dict[object, int]]:
    """The moves' names; and their numbers, by name or by number."""
    if isinstance(moves, str) or len(moves) > MAX_NAMES or len(set(moves)) < len(moves):
        raise ValueError(f"`moves` must be a tuple of up to {MAX_NAMES} moves, all different")
    for number, name in enumerate(moves):
        if not (_is_name(name) or (type(name) is int and name == number)):
            raise ValueError(f"move {number} must be a name other than bank, or {number}, not {quoted(name)}")
    return tuple(moves), {key: number for number, name in enumerate(moves) for key in (number, name)}


def _is_name(name: object) -> bool:
    return isinstance(name, str) and 0 < len(name) <= 64 and name.lower() != "bank" and not name.isdecimal()


def _exact(number: object, what: str) -> tuple[Multiplier, tuple[int, int]]:
    """The number, and the same as two integers."""
    if type(number) is int or isinstance(number, Fraction):
        ways, parts = ratio = number.as_integer_ratio()
        # numpy's integers count, but would overflow.
        if not type(ways) is type(parts) is int:
            return _exact(Fraction(index(ways), index(parts)), what)
    elif isinstance(number, Integral) and not isinstance(number, bool):
        return _exact(index(number), what)
    else:
        raise ValueError(
            f"{what} must be an integer or a Fraction, not the {type(number).__name__} {quoted(number)}"
        )
    if ways < 0:
        raise ValueError(f"{what} can't be negative, as {number} is")
    return number, ratio


def _whole(weight: object) -> int:
    if not isinstance(weight, Integral):
        raise ValueError(f"a weight must be an integer, not the {type(weight).__name__} {quoted(weight)}")
    return index(weight)
