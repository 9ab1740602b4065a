"""A scene as lines of text. A terminal gives each tone a colour, and marks tell it without one."""

from collections.abc import Iterator, Mapping, Sequence
from unicodedata import category, east_asian_width

from sapper_engine.errors import inert
from sapper_engine.rules.scene import Cards, Grid, Scene, Text, Tile, Tone

Span = tuple[str, Tone | None]
Line = list[Span]

_MARKS: dict[Tone | None, str] = {"good": "[{}]", "bad": "!{}!", "chosen": "({})"}


def lines(scene: Scene, notes: Mapping[int, str] | None = None) -> list[Line]:
    """`notes` has words for some of the moves, such as a chance and a prize, to go under their tiles."""
    drawn: list[Line] = []
    for part in scene:
        match part:
            case Grid():
                drawn += _grid(part, notes or {})
            case Cards(label, cards, tone):
                hand = inert(" ".join(card or "??" for card in cards))
                drawn.append([(f"{inert(label)}: " if label else "", None), (_marked(hand, tone), tone)])
            case Text(text, tone):
                drawn.append([(inert(text), tone)])
    return drawn


def plain(scene: Scene, notes: Mapping[int, str] | None = None) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip() for line in lines(scene, notes))


def _grid(grid: Grid, notes: Mapping[int, str]) -> Iterator[Line]:
    if grid.label:
        yield [(inert(grid.label), None)]
    faces: Line = [(_face(tile), tile.tone) for tile in grid.tiles]
    below: Line = [
        (notes.get(tile.move, "") if isinstance(tile.move, int) else "", "dim") for tile in grid.tiles
    ]
    width = max((_width(text) for text, _ in faces + below), default=0)
    for first in range(0, len(faces), grid.columns):
        row = slice(first, first + grid.columns)
        yield _row(faces[row], width)
        if any(text for text, _ in below):
            yield _row(below[row], width)


def _face(tile: Tile) -> str:
    """A tile that makes a move shows its number, which is what a player types."""
    text, number = inert(tile.text), "" if tile.move is None else str(tile.move)
    face = f"{number}:{text}" if number and text not in ("", number) else text or number
    return _marked(face or "·", tile.tone)


def _marked(text: str, tone: Tone | None) -> str:
    return _MARKS.get(tone, "{}").format(text)


def _row(cells: Sequence[Span], width: int) -> Line:
    row: Line = []
    for text, tone in cells:
        right, odd = divmod(width - _width(text), 2)
        row += [(" " * (right + odd), None), (text, tone), (" " * (right + 2), None)]
    return row[:-1]


def _width(text: str) -> int:
    """In a terminal's columns, of which most emoji take two."""
    return sum(2 if east_asian_width(char) in "WF" else category(char) != "Mn" for char in text)
