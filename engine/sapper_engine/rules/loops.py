"""Putting numbered states in order, and solving the loops of chance that stand in its way."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

# The weight of each state that follows.
Weights = dict[int, int]


def post_order(numbers: range, following: Callable[[int], Iterable[int]]) -> tuple[list[int], bool]:
    """Each number after those that follow it, as far as loops allow; and whether there are any."""
    unseen, is_open, is_done = range(3)
    order: list[int] = []
    marks, loops, lowest = bytearray(len(numbers)), False, numbers.start
    stack = [(-1, iter(numbers))]
    while True:
        for number in stack[-1][1]:
            if number >= lowest and (mark := marks[number - lowest]) != is_done:
                if mark == unseen:
                    marks[number - lowest] = is_open
                    stack.append((number, iter(following(number))))
                    break
                loops = True
        else:
            if (number := stack.pop()[0]) < 0:
                return order, loops
            marks[number - lowest] = is_done
            order.append(number)


def untangle(rows: dict[int, Weights], spend: Callable[[int], None]) -> Iterator[tuple[int, Weights]]:
    """Rows with the same ends and no loop, by Gaussian elimination. One that can't be left comes out empty.

    `rows` is used up. It has causes first, so that only a state in a loop is ever left in another's row.
    """
    leading_to: defaultdict[int, set[int]] = defaultdict(set)
    for number, row in rows.items():
        for after in row.keys() & rows.keys():
            leading_to[after].add(number)
    for number in list(rows):
        row = rows.pop(number)
        row.pop(number, None)
        yield number, row
        for before in leading_to.pop(number, set()) & rows.keys():
            spend(len(row) + len(rows[before]))
            rows[before] = _bypass(rows[before], number, row)
            for after in row.keys() & rows.keys():
                leading_to[after].add(before)


def _bypass(weights: Weights, skipped: int, its_weights: Weights) -> Weights:
    """A row that leads straight to where one of its outcomes leads."""
    through, its_total = weights.pop(skipped), sum(its_weights.values())
    merged = {after: weight * its_total for after, weight in weights.items()}
    for after, weight in its_weights.items():
        merged[after] = merged.get(after, 0) + through * weight
    common = math.gcd(*merged.values())
    return {after: weight // common for after, weight in merged.items()}
