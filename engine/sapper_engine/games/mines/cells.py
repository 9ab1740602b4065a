"""Sets of up to 64 cells, held as integers: bit `i` stands for cell `i`."""

from collections.abc import Iterable

_BY_BYTE = [
    [tuple(8 * place + bit for bit in range(8) if byte >> bit & 1) for byte in range(256)]
    for place in range(8)
]
_LOW, _HIGH = _BY_BYTE[:2]


def cells_of(mask: int) -> tuple[int, ...]:
    """The cells of a mask, ascending."""
    if mask < 1 << 16:
        return _LOW[mask & 255] + _HIGH[mask >> 8]
    cells: tuple[int, ...] = ()
    for table in _BY_BYTE:
        cells += table[mask & 255]
        if not (mask := mask >> 8):
            break
    return cells


def mask_of(cells: Iterable[int]) -> int:
    return sum(1 << cell for cell in set(cells))
