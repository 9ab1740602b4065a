"""The compiled loops. They know how words are drawn; every chance, prize and move comes in tables.

A kernel that draws plays whole rounds from `done` on, until all are played or the words run short. It gives
the rounds done and the words used. One with a `trace` also records each move there, unless that has no rows.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from sapper_engine.games.ladder.game import TARGETS
from sapper_engine.simulation.streams import WordArray

_Function = TypeVar("_Function", bound=Callable[..., Any])
Masks = NDArray[np.uint64]
Integers = NDArray[np.int64]

# Numba checks each signed index for a negative value, and mixes signed with unsigned into floats.
_index = np.uint64
_ONE = np.uint64(1)
_RAN_OUT = -1
# The steps after which it can rain. A constant, so that the loop over them is unrolled.
_DRY_STEPS = len(TARGETS) - 1

# The columns of a climb's table of nodes. One more follows for each outcome of a success, the dry one first.
THRESHOLD, MAY_RAIN, IS_TOP, FOLLOWING = range(4)


def _compiled(function: _Function) -> _Function:
    return cast(_Function, numba.njit(nogil=True)(function))


@_compiled
def _below(words: WordArray, at: int, n: int) -> tuple[int, int]:
    """An unbiased choice among `n`, and where the next word is."""
    while at < len(words):
        product = int(words[_index(at)]) * n
        at += 1
        low = product & 0xFFFFFFFF
        # The remainder is less than n, so nearly every word is kept without a division.
        if low >= n or low >= (1 << 32) % n:
            return product >> 32, at
    return _RAN_OUT, at


@_compiled
def _size(mask: Any) -> int:
    """How many cells a mask holds. The compiler turns this into one instruction."""
    size = 0
    while mask:
        mask &= mask - _ONE
        size += 1
    return size


@_compiled
def _entry(mask: Any, place: int) -> int:
    """Entry `place` of a mask's cells, by halving and without branches."""
    cell = 0
    for width in (32, 16, 8, 4, 2, 1):
        lower = _size(mask >> _index(cell) & (_ONE << _index(width)) - _ONE)
        beyond = place >= lower
        place -= lower * beyond
        cell += width * beyond
    return cell


@_compiled
def deal_listed(words: WordArray, done: int, listed: Masks, boards: Masks) -> tuple[int, int]:
    """Draw each board from a list."""
    used = 0
    while done < len(boards):
        place, at = _below(words, used, len(listed))
        if place == _RAN_OUT:
            break
        boards[_index(done)] = listed[_index(place)]
        done, used = done + 1, at
    return done, used


@_compiled
def deal_scattered(words: WordArray, done: int, cells: int, mines: int, boards: Masks) -> tuple[int, int]:
    """Draw each board's mines one by one, from the cells that are left."""
    used = 0
    while done < len(boards):
        board, at = np.uint64(0), used
        for laid in range(mines):
            place, at = _below(words, at, cells - laid)
            if place == _RAN_OUT:
                return done, used
            board |= _ONE << _index(_entry(~board, place))
        boards[_index(done)] = board
        done, used = done + 1, at
    return done, used


@_compiled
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
    """Play each board with random picks. The tables are indexed by the revealed cells, or by their count."""
    used = 0
    while done < len(boards):
        revealed, steps, at = np.uint64(0), 0, used
        while not revealed & boards[done]:
            key = _index(steps) if by_size else revealed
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
            revealed |= _ONE << _index(cell)
            steps += 1
        done, used = done + 1, at
    return done, used


@_compiled
def _dry_steps(words: WordArray, at: Any, thresholds: Any, rain_bound: Any) -> Any:
    """How many steps from the start succeed without Rain.

    Most climbs are nothing else. A branch on each step would be mispredicted once in every round.
    """
    steps, going = _index(0), True
    for step in range(_DRY_STEPS):
        attempt = at + _index(2 * step)
        going &= (words[attempt] < thresholds[step]) & (words[attempt + _ONE] >= rain_bound)
        steps += _index(going)
    return steps


@_compiled
def climb(
    words: WordArray, done: int, rounds: int, nodes: Any, rain: Any, taken: Integers, trace: Integers
) -> tuple[int, int]:
    """Climb from node 0, and count each edge taken. `rain` is the Rain bound, and then each tier's."""
    dry = np.zeros(_DRY_STEPS + 1, np.uint64)
    thresholds = np.zeros(_DRY_STEPS, np.uint64)
    for rung in range(_DRY_STEPS):
        thresholds[rung], dry[rung + 1] = nodes[dry[rung], THRESHOLD], nodes[dry[rung], FOLLOWING]
    dry_starts = np.zeros(_DRY_STEPS + 1, np.int64)
    rain_bound, tracing = rain[0], len(trace) > 0
    # A step takes three words at most.
    at, last_start = _index(0), _index(len(words) - 3 * (_DRY_STEPS + 1))
    while done < rounds and at <= last_start:
        step = _dry_steps(words, at, thresholds, rain_bound)
        dry_starts[step] += 1
        node, at = dry[step], at + step + step
        for rung in range(step if tracing else 0):
            trace[done, rung] = dry[rung + 1]
        while not nodes[node, IS_TOP]:
            at += _ONE
            if words[at - _ONE] >= nodes[node, THRESHOLD]:
                break
            outcome = _index(0)
            if nodes[node, MAY_RAIN]:
                outcome = _index(words[at] < rain_bound)
                at += _ONE + outcome
                while outcome and words[at - _ONE] >= rain[outcome]:
                    outcome += _ONE
            taken[node, outcome] += 1
            node = nodes[node, _index(FOLLOWING) + outcome]
            if tracing:
                trace[done, step] = node
            step += _ONE
        done += 1
    for length in range(_DRY_STEPS + 1):
        for rung in range(length):
            taken[dry[rung], 0] += dry_starts[length]
    return done, int(at)
