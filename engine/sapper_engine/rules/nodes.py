"""A game's answers, checked and in the form that play and the solvers use."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from numbers import Integral
from operator import index
from typing import Any

from sapper_engine.errors import quoted
from sapper_engine.rules.contract import Chance, Choice, Multiplier, Paid, State
from sapper_engine.rules.draw import WORD

MAX_NAMES = 256


class Node:
    """What happens in one state. Chance has `weights`, a choice has `eligible` moves, and an end has neither.

    `following` has a state for each weight or move. `quote` is what banking or the end pays, in micros.
    """

    __slots__ = ("can_bank", "eligible", "following", "is_lost", "quote", "sums", "weights")

    def __init__(self) -> None:
        self.following: Sequence[State] = ()
        self.weights: Sequence[int] = ()
        self.sums: Sequence[int] = ()
        self.eligible: tuple[int, ...] = ()
        self.quote = 0
        self.can_bank = self.is_lost = False


class NodeReader:
    """Raises `ValueError` for a mistake in a game, in its author's words."""

    def __init__(self, moves: Sequence[Any], max_win: object, stake: int) -> None:
        self.names, self.numbers = _read_moves(moves if isinstance(moves, range | str) else tuple(moves))
        self.max_win = _exact(max_win, "max_win")
        self._stake = stake

    def read(self, answer: object) -> Node:
        node = Node()
        if isinstance(answer, Chance):
            if answer._node is None:
                self._read_chance(node, answer)
                answer._node = node
            node = answer._node
        elif isinstance(answer, Choice):
            self._read_choice(node, answer)
        elif isinstance(answer, Paid):
            node.quote, node.is_lost = self._payout(answer.multiplier), not answer.multiplier
        else:
            raise ValueError(f"node() must return a Chance, a Choice or a Paid, not {quoted(answer)}")
        return node

    def _read_chance(self, node: Node, chance: Chance) -> None:
        try:
            weights, node.following = zip(*chance.outcomes, strict=True)
        except (TypeError, ValueError):
            raise ValueError("a Chance needs pairs of a weight and a state, one at least") from None
        if set(map(type, weights)) != {int}:
            weights = tuple(map(_whole, weights))
        if min(weights) < 1:
            raise ValueError(f"a weight must be above 0, not {min(weights)}: leave such an outcome out")
        node.weights, node.sums = weights, list(accumulate(weights))
        if node.sums[-1] > WORD:
            raise ValueError("the weights of a Chance can add up to 2^32 at most")

    def _read_choice(self, node: Node, choice: Choice) -> None:
        if not (isinstance(choice.moves, dict | Mapping) and choice.moves):
            raise ValueError("a Choice needs a map from moves to states, with one move at least")
        try:
            offered = {self.numbers[move]: after for move, after in choice.moves.items()}
        except KeyError as unknown:
            raise ValueError(f"the move {quoted(unknown.args[0])} is not among the game's `moves`") from None
        node.eligible = tuple(sorted(offered))
        node.following = tuple([offered[move] for move in node.eligible])
        if choice.bank is not None:
            node.quote, node.can_bank = self._payout(choice.bank), True

    def _payout(self, multiplier: object) -> int:
        ways, parts = _exact(multiplier, "a multiplier").as_integer_ratio()
        if ways * self.max_win.denominator > self.max_win.numerator * parts:
            raise ValueError(
                f"it pays {float(ways / parts):g}×, which is above its max_win of {self.max_win}"
            )
        return self._stake * ways // parts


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


def _exact(number: object, what: str) -> Multiplier:
    # numpy's integers count, but would overflow.
    if isinstance(number, Fraction):
        exact: Multiplier = number
        if not type(number.numerator) is type(number.denominator) is int:
            exact = Fraction(index(number.numerator), index(number.denominator))
    elif isinstance(number, int | Integral) and not isinstance(number, bool):
        exact = index(number)
    else:
        raise ValueError(
            f"{what} must be an integer or a Fraction, not the {type(number).__name__} {quoted(number)}"
        )
    if exact.numerator < 0:
        raise ValueError(f"{what} can't be negative, as {exact} is")
    return exact


def _whole(weight: object) -> int:
    if not isinstance(weight, Integral):
        raise ValueError(f"a weight must be an integer, not the {type(weight).__name__} {quoted(weight)}")
    return index(weight)
