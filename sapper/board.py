"""A square board as plain text."""

import math
from collections.abc import Mapping


def board_text(cells: int, marks: Mapping[int, str]) -> str:
    """Each cell shows its mark, or else its number."""
    side = math.isqrt(cells)
    shown = [f"{marks.get(cell, cell):>2}" for cell in range(cells)]
    return "\n".join(" ".join(shown[start : start + side]) for start in range(0, cells, side))
