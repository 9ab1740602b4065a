"""`pattern`'s support, tabulated over all 65,536 sets of revealed cells, so that a reveal is a look-up."""

from array import array
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

SIDE = 4
CELLS = SIDE * SIDE

_Table = NDArray[np.uint16]
_MASKS: _Table = np.arange(1 << CELLS, dtype=np.uint16)
_SQUARES = [0b110011 << (SIDE * row + column) for row in range(SIDE - 1) for column in range(SIDE - 1)]
_GRID = np.arange(CELLS).reshape(SIDE, SIDE)
# Where each turn or mirror image takes each cell. The first leaves them in place.
SYMMETRIES: list[list[int]] = [
    np.rot90(side, turns).ravel().tolist() for side in (_GRID, _GRID.T) for turns in range(4)
]


@cache
def legal_boards(mines: int) -> Sequence[int]:
    """The boards on which no 2×2 square holds exactly three mines, ascending."""
    boards = _MASKS[np.bitwise_count(_MASKS) == mines]
    for square in _SQUARES:
        boards = boards[np.bitwise_count(boards & square) != 3]
    return _compact(boards)


@cache
def support_sizes(mines: int) -> Sequence[int]:
    """For each set of revealed cells, how many legal boards have no mine in it."""
    # A board counts for every subset of its safe cells: a sum over supersets, one cell at a time.
    sizes = np.zeros_like(_MASKS)
    sizes[~np.asarray(legal_boards(mines))] = 1
    for cell in range(CELLS):
        halves = sizes.reshape(-1, 2, 1 << cell)
        halves[:, 0] += halves[:, 1]
    return _compact(sizes)


@lru_cache(maxsize=24)
def eligible_masks(mines: int, least_support: int) -> Sequence[int]:
    """For each set of revealed cells, the further cells that leave at least `least_support` boards."""
    enough = np.asarray(support_sizes(mines)) >= least_support
    masks = np.zeros_like(_MASKS)
    for cell in range(CELLS):
        masks.reshape(-1, 2, 1 << cell)[:, 0] |= enough.reshape(-1, 2, 1 << cell)[:, 1] * np.uint16(1 << cell)
    return _compact(masks)


@cache
def canonical_masks() -> tuple[Sequence[int], Sequence[int]]:
    """For each set of cells, the least of its eight images, and the first of `SYMMETRIES` that gives it."""
    images = np.zeros((len(SYMMETRIES), len(_MASKS)), np.uint16)
    for image, symmetry in zip(images, SYMMETRIES, strict=True):
        for cell, target in enumerate(symmetry):
            image |= (_MASKS >> cell & 1) << target
    return _compact(images.min(axis=0)), _compact(images.argmin(axis=0).astype(np.uint16))


def _compact(table: _Table) -> Sequence[int]:
    # An array is as small as numpy's, and indexing it gives a plain int several times sooner.
    return array("H", table.tobytes())
