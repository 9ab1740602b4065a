"""Sets of up to 64 moves or cells, held as integers: bit `i` stands for number `i`."""

MAX_BITS = 64

_BY_BYTE = [
    [tuple(8 * place + bit for bit in range(8) if byte >> bit & 1) for byte in range(256)]
    for place in range(MAX_BITS // 8)
]
_FIRST, _SECOND, _THIRD, _FOURTH, *_HIGHER = _BY_BYTE


def cells_of(mask: int) -> tuple[int, ...]:
    """The numbers in a mask, ascending."""
    cells = _FIRST[mask & 255] + _SECOND[mask >> 8 & 255]
    if mask := mask >> 16:
        cells += _THIRD[mask & 255] + _FOURTH[mask >> 8 & 255]
        if mask := mask >> 16:
            for table, byte in zip(_HIGHER, mask.to_bytes(4, "little"), strict=True):
                cells += table[byte]
    return cells
