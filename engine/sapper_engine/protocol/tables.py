"""A table as the protocol shows it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sapper_engine.protocol.shapes import Commitment, Ending, Micros, Proof, Round
from sapper_engine.rules.contract import Fields, Options

SEATS = 8
Phase = Annotated[
    Literal["staking", "picking", "deciding"],
    Meta(
        description="What the table waits for: stakes, the picker's move, or each player's `bank` or `stay`."
    ),
]
_Name = Annotated[str, Meta(description="The table's name.")]
_Game = Annotated[str, Meta(description="The name of its game.")]
_Options = Annotated[Options, Meta(description="The options that it was opened with.")]


class Seat(Struct, frozen=True, repr_omit_defaults=True):
    """A player at a table. An ended round stays on show until the next one begins."""

    id: Annotated[str, Meta(description="The player's id.")]
    status: Annotated[str, Meta(description="`waiting`, or the status of the seat's round.")]
    name: Annotated[str | None, Meta(description="The player's name, if they have one.")] = None
    stake: Annotated[int | None, Meta(description="The stake in micros, once the seat has entered.")] = None
    quote: Annotated[int | None, Meta(description="While it is open: what banking pays, in micros.")] = None
    payout: Annotated[int | None, Meta(description="Once it has ended: what it paid, in micros.")] = None
    decided: Annotated[
        bool, Meta(description="Whether it has chosen to bank or stay. The choice is secret.")
    ] = False
    late: Annotated[
        bool, Meta(description="Whether a deadline ended its round, or began one without it.")
    ] = False
    idle: Annotated[
        bool,
        Meta(description="Whether it has let two rounds pass, so that the table doesn't wait for it."),
    ] = False
    away: Annotated[
        bool, Meta(description="Whether its line has dropped. It is kept until it misses a deadline.")
    ] = False


class Table(Struct, frozen=True, repr_omit_defaults=True):
    """A table as everyone sees it. Its players share one round at a time, which is called a board."""

    name: _Name
    game: _Game
    options: _Options
    phase: Phase
    commitment: Commitment
    seats: Annotated[tuple[Seat, ...], Meta(description="In seat order.")] = ()
    picker: Annotated[
        str | None, Meta(description="The id of the player whose turn it is to move for all.")
    ] = None
    revealed: Annotated[
        tuple[int, ...], Meta(description="The numbers of the moves made on this board.")
    ] = ()
    eligible: Annotated[tuple[int, ...], Meta(description="The numbers of the moves on offer.")] = ()
    seconds_left: Annotated[
        float | None, Meta(description="The time until the deadline, if there is one.")
    ] = None
    last: Annotated[Fields | None, Meta(description="The previous board.")] = None
    settings: Annotated[Fields | None, Meta(description="The game's settings.")] = None
    client_seed: Annotated[
        str | None,
        Meta(description="Once begun: the SHA-256 of each entrant's seed, in seat order, joined by `|`."),
    ] = None
    round: Annotated[
        Round | None,
        Meta(description="Once the board has begun: the shared round, at the highest stake on it."),
    ] = None


class TableInfo(Struct, frozen=True):
    """An open table, as the lobby lists it."""

    name: _Name
    game: _Game
    options: _Options
    players: Annotated[int, Meta(description="The seats that are taken.")]
    capacity: Annotated[int, Meta(description="The seats that it has.")]
    watchers: Annotated[int, Meta(description="How many are looking on.")]


class SentSeat(Seat, frozen=True, omit_defaults=True, kw_only=True):
    status: Literal["waiting", "open", Ending]
    name: str | None
    stake: Micros | None
    decided: bool | None = None  # type: ignore[assignment]


class LastBoard(Struct, frozen=True, omit_defaults=True):
    """A table's previous board."""

    revealed: Annotated[tuple[int, ...], Meta(description="The numbers of the moves made, but for a `hit`.")]
    seats: Annotated[tuple[SentSeat, ...], Meta(description="The seats that played it, in seat order.")]
    proof: Proof
    round: Annotated[Round, Meta(description="The shared round, which anyone can verify. It is no wallet's.")]
    mines: Annotated[tuple[int, ...], Meta(description="In a game of mines: every mine.")] = ()
    hit: Annotated[int | None, Meta(description="In a game of mines: the mine that was revealed.")] = None


class SentTable(Table, frozen=True, kw_only=True):
    seats: tuple[SentSeat, ...]
    last: LastBoard | None  # type: ignore[assignment]
    settings: Fields
