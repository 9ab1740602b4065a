"""Lines of text in which a game draws its rounds. A terminal gives each tone a colour."""

from collections.abc import Iterable, Sequence
from typing import Literal

from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import CENT, COIN

Tone = Literal["plain", "strong", "faint", "safe", "mine", "hit", "win", "gain"]
Span = tuple[str, Tone]
Line = Sequence[Span]


def plain(line: Line) -> str:
    return "".join(text for text, _ in line)


def grid(cells: Sequence[Span], columns: int, gap: str) -> Iterable[Line]:
    for start in range(0, len(cells), columns):
        yield [span for cell in cells[start : start + columns] for span in ((gap, "plain"), cell)][1:]


def prize(micros: int) -> str:
    """To the cent, rounded down, so that it never promises more than is paid."""
    return f"{micros // COIN}.{micros % COIN // CENT:02d}"


def offer(odds: Fields) -> str:
    """One row of `odds`. Where a move leads to no quote, all that it wins is to go on."""
    gain = f"for {prize(odds['quote'])}" if odds["quote"] else "to go on"
    return f"{'about ' * ('estimated' in odds)}{odds['chance']:.1%} {gain}"
