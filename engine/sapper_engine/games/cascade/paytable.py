"""A paytable: all that is ours to design in `cascade`, read from TOML and checked."""

import hashlib
import tomllib
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import prod
from typing import Annotated

import msgspec
from msgspec import Meta

from sapper_engine.errors import SapperError

REELS, ROWS, LINES = 5, 3, 20
SHORTEST_WIN = 3
BAGS_NEEDED, FREE_SEQUENCES = 3, 8
MAX_STAGES = 64
CEILING = 5_000  # stakes
WILD, BAG = "wild", "bag"

_Name = Annotated[str, Meta(min_length=1, max_length=32)]
_Weight = Annotated[int, Meta(ge=0, le=10_000)]
_Pay = Annotated[int, Meta(ge=1, le=CEILING)]
_Row = Annotated[int, Meta(ge=0, lt=ROWS)]
_Line = Annotated[tuple[_Row, ...], Meta(min_length=REELS, max_length=REELS)]
_Ladder = Annotated[tuple[Annotated[int, Meta(ge=1, le=100)], ...], Meta(min_length=1, max_length=MAX_STAGES)]


class Symbol(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: _Name
    weights: Annotated[tuple[_Weight, ...], Meta(min_length=REELS, max_length=REELS)]
    # For three, four and five on a line, in line stakes: twentieths of the stake.
    pays: tuple[_Pay, ...] = ()


class Ladders(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    base: _Ladder
    free: _Ladder


class Design(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The file's contents."""

    name: _Name
    symbols: Annotated[tuple[Symbol, ...], Meta(min_length=3, max_length=16)]
    lines: Annotated[tuple[_Line, ...], Meta(min_length=LINES, max_length=LINES)]
    ladders: Ladders


class Paytable:
    """A checked design. `origin` names the text in the error that a bad one raises."""

    def __init__(self, text: str, origin: str = "the text") -> None:
        # A checkout that changes line ends must not change the hash.
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.sha256 = hashlib.sha256(self.text.encode()).hexdigest()
        try:
            if not self.text.strip():
                raise ValueError("it is empty")
            self.design = design = msgspec.convert(tomllib.loads(self.text), Design)
            _check_symbols(design)
            _check_unique("lines", design.lines)
        except (msgspec.ValidationError, ValueError, RecursionError) as error:
            # The message may repeat one of the file's own keys.
            cause = repr(str(error).replace("`$.", "`"))[1:-1][:200]
            raise SapperError(f"{origin} is not a valid paytable: {cause}") from None
        self.name, self.symbols, self.ladders = design.name, design.symbols, design.ladders
        names = [symbol.name for symbol in design.symbols]
        self.wild, self.bag = names.index(WILD), names.index(BAG)
        # Each line's cells. Like every board's, they are numbered row by row.
        self.lines = [tuple(row * REELS + reel for reel, row in enumerate(line)) for line in design.lines]
        # For each reel, the symbols' running weights.
        self.bounds = [list(accumulate(s.weights[reel] for s in design.symbols)) for reel in range(REELS)]

    def chance(self, symbol: int, reel: int) -> Fraction:
        return Fraction(self.symbols[symbol].weights[reel], self.bounds[reel][-1])

    @cached_property
    def first_board(self) -> Fraction:
        """The exact return of a round's first board, the one part of the RTP that has a closed form.

        Cells are independent, so every line has the same mean, and means add up however lines overlap.
        """
        mean = Fraction(0)
        for index, symbol in enumerate(self.symbols):
            # Nothing follows the last reel, so a run of five ends for certain.
            fits = [self.chance(index, reel) + self.chance(self.wild, reel) for reel in range(REELS)] + [0]
            for count, pay in enumerate(symbol.pays, SHORTEST_WIN):
                mean += pay * prod(fits[:count]) * (1 - fits[count])
        return mean * self.ladders.base[0]


def _check_symbols(design: Design) -> None:
    names = [symbol.name for symbol in design.symbols]
    _check_unique("symbols", names)
    for name in (WILD, BAG):
        if name not in names:
            raise ValueError(f"`symbols` needs one named {name}; weights of 0 keep it off the board")
    for index, symbol in enumerate(design.symbols):
        field = f"symbols[{index}]"
        if symbol.name in (WILD, BAG):
            if symbol.pays:
                raise ValueError(f"`{field}.pays` must be left out: a {symbol.name} pays nothing itself")
        elif len(symbol.pays) != REELS - SHORTEST_WIN + 1:
            raise ValueError(f"`{field}.pays` needs three amounts, for 3, 4 and 5 of {symbol.name}")
        elif max(symbol.pays) * design.ladders.base[0] > CEILING:
            raise ValueError(f"`{field}.pays` × `ladders.base[0]` lets one board pass the {CEILING}× ceiling")
        if symbol.name == WILD and symbol.weights[0]:
            raise ValueError(f"`{field}.weights[0]` must be 0: a line's first symbol is never a wild")
    for reel in range(REELS):
        if not any(symbol.weights[reel] for symbol in design.symbols):
            raise ValueError(f"`weights[{reel}]` is 0 for every symbol, which leaves that reel empty")


def _check_unique(field: str, values: Sequence[object]) -> None:
    for index, value in enumerate(values):
        if values.index(value) < index:
            raise ValueError(f"`{field}[{index}]` repeats `{field}[{values.index(value)}]`")
