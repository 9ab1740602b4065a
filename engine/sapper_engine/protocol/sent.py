"""The exact forms in which the server sends a shape, where it has fields that may be absent.

In these, a field with a default is left out while it has that default, and all others are always there.
`SentX` is the one form of shape X, and a shape with no form here is sent whole.
"""

from typing import Literal

from msgspec import Struct

from sapper_engine.protocol import shapes
from sapper_engine.protocol.shapes import Ending, Micros, Proof
from sapper_engine.rules.contract import Fields


class OpenRound(shapes.Round, frozen=True, omit_defaults=True, kw_only=True):
    """A round in play. `quote` is what banking pays."""

    status: Literal["open"]
    quote: Micros
    can_bank: bool


class EndedRound(shapes.Round, frozen=True, omit_defaults=True, kw_only=True):
    """A round that has ended. At a table it has no `proof` or `mines` while others play on."""

    status: Ending
    payout: Micros
    settings: Fields


class Outlook(Struct, frozen=True):
    """What the maths expected of a round's moves: the payout's mean and variance, in stakes."""

    mean: float
    variance: float
    chances: list[float]


class PastRound(EndedRound, frozen=True, kw_only=True):
    """A round in `history`. `ended_at` is in Unix milliseconds. If its game is no longer offered with the
    same settings, `published` has the fields of its own that the game then had in `games`.
    """

    ended_at: int
    outlook: Outlook | None = None
    published: Fields | None = None


class SentOptionInfo(shapes.OptionInfo, frozen=True, omit_defaults=True):
    pass


class SentGameInfo(shapes.GameInfo, frozen=True, omit_defaults=True, kw_only=True):
    options: dict[str, SentOptionInfo]  # type: ignore[assignment]
    tables: bool
    about: str
    moves: tuple[str | int, ...]
    # A shipped game's own:
    ladder: Fields | None = None
    paytable: Fields | None = None
    estimate: Fields | None = None


class SentOdds(shapes.Odds, frozen=True, omit_defaults=True, kw_only=True):
    cell: int | None
    estimated: bool = False


class SentSeat(shapes.Seat, frozen=True, omit_defaults=True, kw_only=True):
    status: Literal["waiting", "open", Ending]
    name: str | None
    stake: Micros | None
    decided: bool | None = None  # type: ignore[assignment]


class LastBoard(Struct, frozen=True, omit_defaults=True):
    """A table's previous board, with the seats that played it. `hit` is the mine that was revealed."""

    revealed: tuple[int, ...]
    mines: tuple[int, ...]
    seats: tuple[SentSeat, ...]
    proof: Proof
    hit: int | None = None


class SentTable(shapes.Table, frozen=True, kw_only=True):
    seats: tuple[SentSeat, ...]
    last: LastBoard | None  # type: ignore[assignment]
    settings: Fields
