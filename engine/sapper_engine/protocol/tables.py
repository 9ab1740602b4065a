"""A table as the protocol shows it."""

from typing import Literal

from msgspec import Struct

from sapper_engine.protocol.shapes import Commitment, Ending, Micros, Proof
from sapper_engine.rules.contract import Fields, Options

Phase = Literal["staking", "picking", "deciding"]


class Seat(Struct, frozen=True, repr_omit_defaults=True):
    """A player at a table. `status` is `waiting`, or that of the seat's round. An open round adds its
    `quote`, and whether the player has `decided` to bank or stay. An ended one adds its `payout`.

    A seat is `late` if a deadline ended its round, or began one without it. It is `idle` once it has let two
    rounds pass: it isn't waited for, and gives way when the table is full.
    """

    id: str
    status: str
    name: str | None = None
    stake: Micros | None = None
    quote: Micros | None = None
    payout: Micros | None = None
    decided: bool = False
    late: bool = False
    idle: bool = False


class Table(Struct, frozen=True, repr_omit_defaults=True):
    """A table as everyone sees it. `picker` is the id of the player whose turn it is, and `last` the previous
    board. `client_seed` is this board's, from the moment that picking begins.
    """

    name: str
    game: str
    options: Options
    phase: Phase
    commitment: Commitment
    seats: tuple[Seat, ...] = ()
    picker: str | None = None
    revealed: tuple[int, ...] = ()
    eligible: tuple[int, ...] = ()
    seconds_left: float | None = None
    last: Fields | None = None
    settings: Fields | None = None
    client_seed: str | None = None


class TableInfo(Struct, frozen=True):
    """An open table, as the lobby lists it."""

    name: str
    game: str
    options: Options
    players: int
    capacity: int
    watchers: int


class SentSeat(Seat, frozen=True, omit_defaults=True, kw_only=True):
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


class SentTable(Table, frozen=True, kw_only=True):
    seats: tuple[SentSeat, ...]
    last: LastBoard | None  # type: ignore[assignment]
    settings: Fields
