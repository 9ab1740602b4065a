"""The mines games' compiled loops. Their proofs deal the whole board first, which the walker doesn't do.

A loop plays whole rounds from `done` on, until all are played or the words run short. It gives the rounds
done and the words used.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapper_engine.simulation.compiling import ONE, Integers, compiled, unsigned
from sapper_engine.simulation.streams import AHEAD, Source, WordArray

Masks = NDArray[np.uint64]

_RAN_OUT = -1


def feed(source: Source, loop: Callable[..., tuple[int, int]], boards: Masks, *more: object) -> None:
    """Give a loop words until it has been through all the boards."""
    done = 0
    while done < len(boards):
        done, used = loop(source.peek(AHEAD), done, boards, *more)
        source.consume(used)


@compiled
def _below(words: WordArray, at: int, n: int) -> tuple[int, int]:
    """An unbiased choice among `n`, and where the next word is."""
    while at < len(words):
        product = int(words[unsigned(at)]) * n
        at += 1
        low = product & 0xFFFFFFFF
        # The remainder is less than n, so nearly every word is kept without a division.
        if low >= n or low >= (1 << 32) % n:
            return product >> 32, at
    return _RAN_OUT, at


@compiled
def _size(mask: Any) -> int:
    """How many cells a mask holds. The compiler turns this into one instruction."""
    size = 0
    while mask:
        mask &= mask - ONE
        size += 1
    return size


@compiled
def _entry(mask: Any, place: int) -> int:
    """Entry `place` of a mask's cells, by halving and without branches."""
    cell = 0
    for width in (32, 16, 8, 4, 2, 1):
        lower = _size(mask >> unsigned(cell) & (ONE << unsigned(width)) - ONE)
        beyond = place >= lower
        place -= lower * beyond
        cell += width * beyond
    return cell


@compiled
def deal_listed(words: WordArray, done: int, boards: Masks, listed: Masks) -> tuple[int, int]:
    """Draw each board from a list."""
    used = 0
    while done < len(boards):
        place, at = _below(words, used, len(listed))
        if place == _RAN_OUT:
            break
        boards[unsigned(done)] = listed[unsigned(place)]
        done, used = done + 1, at
    return done, used


@compiled
def deal_scattered(words: WordArray, done: int, boards: Masks, cells: int, mines: int) -> tuple[int, int]:
    """Draw each board's mines one by one, from the cells that are left."""
    used = 0
    while done < len(boards):
        board, at = unsigned(0), used
        for laid in range(mines):
            place, at = _below(words, at, cells - laid)
            if place == _RAN_OUT:
                return done, used
            board |= ONE << unsigned(_entry(~board, place))
        boards[unsigned(done)] = board
        done, used = done + 1, at
    return done, used


@compiled
def pick_cells(
    words: WordArray,
    done: int,
    boards: Masks,
    choices: Masks,
    by_size: bool,
    counted_as: Integers,
    paid: Integers,
    trace: Integers,
) -> tuple[int, int]:
    """Play each board with random picks. The tables are indexed by the revealed cells, or by their count.

    Each move is noted in `trace`, unless that has no rows.
    """
    used = 0
    while done < len(boards):
        revealed, steps, at = unsigned(0), 0, used
        while not revealed & boards[done]:
            key = unsigned(steps) if by_size else revealed
            offered = choices[key] & ~revealed
            if not offered:
                paid[counted_as[key]] += 1
                break
            place = 0
            if _size(offered) > 1:
                place, at = _below(words, at, _size(offered))
                if place == _RAN_OUT:
                    return done, used
            cell = _entry(offered, place)
            if len(trace):
                trace[done, steps] = cell
            revealed |= ONE << unsigned(cell)
            steps += 1
        done, used = done + 1, at
    return done, used
