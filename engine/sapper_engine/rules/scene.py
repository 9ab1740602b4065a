"""What a player sees of a state. It is data, not markup: the page and the terminal each draw it their way."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from sapper_engine.errors import inert, quoted

MAX_PARTS, MAX_TILES, MAX_TILE_TEXT, MAX_LINE = 16, 256, 12, 200

Tone = Annotated[Literal["good", "bad", "chosen", "dim"], Meta(description="A meaning, never a colour.")]
_Label = Annotated[str, Meta(max_length=40, description="What this part is called.")]
_Card = Annotated[str, Meta(min_length=1, max_length=4)]


class Tile(Struct, frozen=True, omit_defaults=True):
    """A place in a grid."""

    text: Annotated[str, Meta(max_length=MAX_TILE_TEXT, description="What is written on it.")] = ""
    tone: Tone | None = None
    move: Annotated[
        int | str | None, Meta(description="The move that it makes. On the wire, a number that is on offer.")
    ] = None


class Grid(Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="grid"):
    """A board, a set of reels or a layout to bet on."""

    tiles: Annotated[Sequence[Tile], Meta(description="Its tiles, row by row.")]
    columns: Annotated[int, Meta(ge=1, le=32, description="The tiles in a row.")]
    label: _Label = ""


class Cards(Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="cards"):
    """A hand of cards."""

    label: _Label
    cards: Annotated[
        Sequence[_Card | None],
        Meta(max_length=32, description='Each a rank and a suit, as in "10♥", or null if it lies face down.'),
    ]
    tone: Tone | None = None


class Text(Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="text"):
    """A line, such as a total or why the round paid."""

    text: Annotated[str, Meta(max_length=MAX_LINE, description="The words.")]
    tone: Tone | None = None


Part = Grid | Cards | Text
Scene = tuple[Part, ...]

_decode = msgspec.msgpack.Decoder(Annotated[Scene, Meta(max_length=MAX_PARTS)]).decode
# A generator or a range stands for its items.
_encode = msgspec.msgpack.Encoder(enc_hook=list).encode


def read_scene(parts: Iterable[Part], numbers: Mapping[object, int], offered: Collection[int]) -> Scene:
    """A game's answer, checked, with only the moves on offer. Raises `ValueError` in its author's words."""
    try:
        scene: Scene = _decode(_encode(parts))
    except (TypeError, OverflowError, msgspec.MsgspecError) as error:
        raise ValueError(f"scene() must return a list of Grid, Cards and Text ({error})") from None
    if sum(len(part.tiles) for part in scene if isinstance(part, Grid)) > MAX_TILES:
        raise ValueError(f"a scene can have {MAX_TILES} tiles at most")

    def numbered(tile: Tile) -> Tile:
        if tile.move is None:
            return tile
        if (number := numbers.get(tile.move)) is None:
            raise ValueError(
                f"a Tile has the move {quoted(tile.move)}, which is not among the game's `moves`"
            )
        return Tile(tile.text, tile.tone, number if number in offered else None)

    return tuple(
        replace(part, tiles=[*map(numbered, part.tiles)]) if isinstance(part, Grid) else part
        for part in scene
    )


def size_of(scene: Scene) -> int:
    """In tiles, cards and lines."""
    return sum(
        1 + len(part.tiles if isinstance(part, Grid) else part.cards if isinstance(part, Cards) else ())
        for part in scene
    )


def default_scene(shown: Mapping[str, Any]) -> Scene:
    """A line for each value that a game shows."""
    lines = [
        inert(f"{name.replace('_', ' ').capitalize()}: {_in_words(value)}")
        for name, value in shown.items()
        if value not in (None, "", [], {})
    ]
    if len(lines) > MAX_PARTS:
        lines[MAX_PARTS - 1 :] = ["; ".join(lines[MAX_PARTS - 1 :])]
    return tuple(Text(line if len(line) <= MAX_LINE else f"{line[: MAX_LINE - 1]}…") for line in lines)


def _in_words(value: object, brackets: str = "{}") -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case None:
            return "none"
        case list():
            return brackets.format(", ".join(_in_words(item, "({})") for item in value))
        case dict():
            return brackets.format(
                ", ".join(f"{key} {_in_words(item, '({})')}" for key, item in value.items())
            )
    return str(value)
