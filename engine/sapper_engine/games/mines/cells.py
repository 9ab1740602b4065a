"""From cells to their mask, in which bit `i` stands for cell `i`."""

from collections.abc import Iterable


def mask_of(cells: Iterable[int]) -> int:
    return sum(1 << cell for cell in set(cells))
