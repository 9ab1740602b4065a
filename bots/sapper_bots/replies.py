"""What the server says, typed. Amounts are micros. Fields that a later server adds are ignored."""

from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from sapper_bots.errors import BadReply, ConnectionLost, excerpt
from sapper_engine.errors import Refused
from sapper_engine.rules.contract import Fields

_Shape = TypeVar("_Shape")


class Player(Struct, frozen=True):
    id: str
    name: str | None = None


class OptionInfo(Struct, frozen=True):
    values: tuple[int, ...]
    default: int
    labels: tuple[str, ...] | None = None


class StakeLimits(Struct, frozen=True):
    min: int
    max: int
    step: int


class GameInfo(Struct, frozen=True):
    name: str
    options: dict[str, OptionInfo]
    stake: StakeLimits
    settings: dict[str, Any]
    tables: bool = False
    about: str = ""
    moves: tuple[str | int, ...] = ()
    source: str | None = None


class Proof(Struct, frozen=True):
    server_seed: str
    client_seed: str
    nonce: int
    commitment: str


class Round(Struct, frozen=True, repr_omit_defaults=True):
    """A field that the game or the round's status doesn't have is None, or empty."""

    id: str
    game: str
    options: dict[str, int]
    stake: int
    status: Literal["open", "banked", "lost", "forfeited", "voided", "withdrawn"]
    quote: int | None = None
    can_bank: bool = False
    revealed: tuple[int, ...] = ()
    eligible: tuple[int, ...] = ()
    support: int | None = None
    step: int | None = None
    rain: int | None = None
    stages: tuple[dict[str, Any], ...] = ()
    payout: int | None = None
    mines: tuple[int, ...] = ()
    hit: int | None = None
    settings: dict[str, Any] | None = None
    proof: Proof | None = None
    moves: tuple[int, ...] = ()
    draws: tuple[int, ...] = ()
    shown: dict[str, Any] | None = None
    source: str | None = None

    @property
    def is_open(self) -> bool:
        return self.status == "open"


class Odds(Struct, frozen=True):
    chance: float
    quote: int
    cell: int | None = None


class Seat(Struct, frozen=True, repr_omit_defaults=True):
    id: str
    status: str
    name: str | None = None
    stake: int | None = None
    quote: int | None = None
    payout: int | None = None
    decided: bool = False


class Table(Struct, frozen=True, repr_omit_defaults=True):
    name: str
    game: str
    options: dict[str, int]
    phase: Literal["staking", "picking", "deciding"]
    commitment: str
    seats: tuple[Seat, ...] = ()
    picker: str | None = None
    revealed: tuple[int, ...] = ()
    eligible: tuple[int, ...] = ()
    seconds_left: float | None = None
    last: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None
    client_seed: str | None = None


class TableInfo(Struct, frozen=True):
    name: str
    game: str
    options: dict[str, int]
    players: int
    capacity: int
    watchers: int


class Leader(Struct, frozen=True):
    id: str
    name: str
    profit: int
    rounds: int


class Event(Struct, frozen=True, repr_omit_defaults=True):
    """`event` names the kind. `fields` is the whole message, for what has no attribute here."""

    event: str
    fields: dict[str, Any]
    table: Table | None = None
    round: Round | None = None
    balance: int | None = None


class _Error(Struct):
    code: str
    message: str = ""
    retry_after: float | None = None


def typed(value: object, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise BadReply(f"the server's reply breaks the protocol: {excerpt(error)}") from None


def accepted(reply: Fields) -> Fields:
    """The reply, unless it is an error, which is raised."""
    if reply.get("ok") is True:
        return reply
    error = typed(reply.get("error"), _Error)
    if error.code == "unavailable":
        # Not a refusal: the request may have changed something.
        raise ConnectionLost(excerpt(error.message))
    raise Refused(error.code, excerpt(error.message), error.retry_after)
