"""A board as text."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from sapper_engine.rules.contract import Fields
from sapper_engine.rules.picture import Line, Span, grid, offer, plain, prize


def bare_board(cells: int, shown: Fields) -> list[str]:
    """Each cell shows its number, a dot once it is revealed, or a star for a mine."""
    mines = shown.get("mines", [shown["hit"]] if "hit" in shown else [])
    marks = dict.fromkeys(shown["revealed"], ".") | dict.fromkeys(mines, "*")
    rows = grid([(f"{marks.get(cell, cell):>2}", "plain") for cell in range(cells)], math.isqrt(cells), " ")
    listed = [f"mines: {', '.join(map(str, mines))}", ""] if "mines" in shown else []
    return [*listed, *map(plain, rows)]


def ended_board(cells: int, shown: Fields) -> Iterator[Line]:
    marks: dict[int, Span] = dict.fromkeys(shown["mines"], ("  *", "mine"))
    marks |= dict.fromkeys(shown["revealed"], (" ok", "safe"))
    if "hit" in shown:
        marks[shown["hit"]] = "HIT", "hit"
    yield from grid([marks.get(cell, ("  ·", "faint")) for cell in range(cells)], math.isqrt(cells), "  ")


def open_board(
    cells: int, shown: Fields, odds: Sequence[Fields], why_not: Callable[[int], str]
) -> Iterator[Line]:
    """Unless all cells are alike, each has its chance and its prize below it."""
    alike = len({(row["chance"], row["quote"]) for row in odds}) == 1
    details = {row["cell"]: f"{row['chance']:.0%} {prize(row['quote'])}" for row in odds}
    shape, side, barred = ">3" if alike else "^12", math.isqrt(cells), defaultdict(list)
    labels: list[Span] = []
    for cell in range(cells):
        if cell in details:
            labels.append((f"{cell:{shape}}", "strong"))
        elif cell in shown["revealed"]:
            labels.append((f"{'ok':{shape}}", "safe"))
        else:
            labels.append((f"{'x':{shape}}", "faint"))
            barred[why_not(cell)].append(str(cell))
    below = grid([(f"{details.get(cell, ''):{shape}}", "faint") for cell in range(cells)], side, "  ")
    for rows in zip(grid(labels, side, "  "), below, strict=True):
        yield from rows[: 1 if alike else 2]
    for reason, which in barred.items():
        yield [(f"x: {'cell' if len(which) == 1 else 'each of'} {', '.join(which)} {reason}.", "faint")]
    if "support" in shown:
        yield [(f"Boards still possible: {shown['support']:,}.", "faint")]
    if alike:
        yield [(f"Any cell: {offer(odds[0])}.", "plain")]
