"""Counting the ways in which a slot's reels pay each prize, without going through them one by one.

The reels are added from the left. Spins go on as one once they have won the same so far, and each of their
lines either is broken or has the same run. Most lines break at the second reel, so few kinds of spin remain.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapper_engine.rules.contract import Multiplier

Window = tuple[str, ...]
# One way to win, such as a line: what it has seen before the first reel; what it has seen after one more
# reel and its window, or None if that ends it; and what it pays for what it has seen.
Reading = tuple[Any, Callable[[Any, int, Window], Hashable | None], Callable[[Any], Multiplier]]
Array = NDArray[Any]

# Kinds of spin × readings: held at once, which bounds the memory; and looked at for one reel, for the time.
_MOST_HELD = 200_000_000
_MOST_WORK = 4_000_000_000
_ENDED = 0


def count_prizes(
    reels: Sequence[Sequence[Window]], readings: Sequence[Reading]
) -> dict[Multiplier, int] | None:
    """How many ways to stop pay each multiplier. None if there are too many kinds of spin."""
    steps = [_Steps(reading, reels) for reading in readings]
    unit = math.lcm(*(prize.denominator for each in steps for prize in each.prizes))
    top = sum(max(each.prizes) for each in steps) * unit
    if top >= 2**63:
        return None
    prizes = [np.array([int(prize * unit) for prize in each.prizes]) for each in steps]
    # A row for each reading, and a column for each kind of spin.
    seen = np.ones((len(steps), 1), np.min_scalar_type(max(map(len, prizes))))
    won, ways = np.zeros(1, np.int64), np.ones(1, np.int64 if math.prod(map(len, reels)) < 2**63 else object)
    for reel, windows in enumerate(reels):
        if seen.size * len(windows) > _MOST_WORK:
            return None
        is_last, parts = reel == len(reels) - 1, []
        for window, times in Counter(windows).items():
            after, paid = np.empty_like(seen[: 0 if is_last else None]), won.copy()
            for row, (each, prize) in enumerate(zip(steps, prizes, strict=True)):
                following = each.following[reel, window]
                paid += np.where(following == _ENDED, prize, prize[following] * is_last).take(seen[row])
                if not is_last:
                    after[row] = following.take(seen[row])
            parts.append(_merged(after, paid, ways * times))
            if sum(part[0].size for part in parts) > _MOST_HELD:
                return None
        seen, won, ways = _merged(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))
    return {Fraction(paid, unit): count for paid, count in zip(won.tolist(), ways.tolist(), strict=True)}


class _Steps:
    """A reading as tables. What it can have seen is numbered from 1."""

    def __init__(self, reading: Reading, reels: Sequence[Sequence[Window]]) -> None:
        first, step, prize = reading
        numbers, moves, current = {None: _ENDED, first: 1}, {}, [first]
        for reel, windows in enumerate(reels):
            reached: dict[Hashable, int] = {}
            for window in dict.fromkeys(windows):
                afters = [step(before, reel, window) for before in current]
                reached |= {after: numbers.setdefault(after, len(numbers)) for after in afters}
                moves[reel, window] = [numbers[each] for each in current], [numbers[each] for each in afters]
            current = [after for after in reached if after is not None]
        self.prizes = [0 if each is None else prize(each) for each in numbers]
        self.following = {key: np.zeros(len(numbers), np.intp) for key in moves}
        for key, (befores, following) in moves.items():
            self.following[key][befores] = following


def _merged(seen: Array, won: Array, ways: Array) -> tuple[Array, Array, Array]:
    """Spins of one kind become one column."""
    order = np.lexsort((won, *seen))
    seen, won = seen[:, order], won[order]
    firsts = np.flatnonzero(
        np.append(True, (seen[:, 1:] != seen[:, :-1]).any(axis=0) | (won[1:] != won[:-1]))
    )
    return seen[:, firsts], won[firsts], np.add.reduceat(ways[order], firsts)
