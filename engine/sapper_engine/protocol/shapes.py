"""What replies and events are made of, as a client reads it. Most of these are public, from `sapper`.

They read any release of the server: an unknown field is ignored, and an absent one gets its default.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, json

from sapper_engine.rules.contract import Fields, Options

Micros = Annotated[int, Meta(description="In micros: a coin is 1,000,000.")]
Commitment = Annotated[str, Meta(description="The SHA-256 of a server seed, in hex.")]
Ending = Literal["banked", "lost", "forfeited", "voided", "withdrawn"]
Phase = Literal["staking", "picking", "deciding"]


class Player(Struct, frozen=True):
    """A wallet's public id, and its name if it has one."""

    id: str
    name: str | None = None


class OptionInfo(Struct, frozen=True):
    """The values that an option takes. `labels` names them, in order."""

    values: tuple[int, ...]
    default: int
    labels: tuple[str, ...] | None = None


class StakeLimits(Struct, frozen=True):
    """A stake is a multiple of `step`, from `min` to `max`."""

    min: Micros
    max: Micros
    step: Micros


class GameInfo(Struct, frozen=True):
    """A game on offer. `about` has its rules, and `settings` whatever fixes its maths. `tables` says whether
    it can be played at a table. `source` is the SHA-256 of its file, if it is the operator's own.
    """

    name: str
    options: dict[str, OptionInfo]
    stake: StakeLimits
    settings: Fields
    tables: bool = False
    about: str = ""
    moves: tuple[str | int, ...] = ()
    source: str | None = None


class Proof(Struct, frozen=True):
    """All that is needed to derive an ended round's draws."""

    server_seed: str
    client_seed: str
    nonce: int
    commitment: Commitment


class Round(Struct, frozen=True, repr_omit_defaults=True):
    """A round of any game. A field that the game or the round's status doesn't have is None, or empty."""

    id: str
    game: str
    options: Options
    stake: Micros
    status: Literal["open", Ending]
    quote: Micros | None = None
    can_bank: bool = False
    revealed: Annotated[tuple[int, ...], Meta(description="On a board: the safe cells, as played.")] = ()
    eligible: Annotated[tuple[int, ...], Meta(description="The numbers of the moves on offer.")] = ()
    support: Annotated[int | None, Meta(description="In `pattern`: the boards still possible.")] = None
    step: Annotated[int | None, Meta(description="In `ladder`: the steps climbed.")] = None
    rain: Annotated[int | None, Meta(description="In `ladder`: Rain, in hundredths of the stake.")] = None
    stages: Annotated[tuple[Fields, ...], Meta(description="In `cascade`: each board and its wins.")] = ()
    payout: Micros | None = None
    mines: Annotated[tuple[int, ...], Meta(description="On a board, once ended: every mine.")] = ()
    hit: Annotated[int | None, Meta(description="On a board: the mine that was revealed.")] = None
    settings: Fields | None = None
    proof: Proof | None = None
    moves: Annotated[tuple[int, ...], Meta(description="The numbers of the moves made.")] = ()
    draws: Annotated[tuple[int, ...], Meta(description="Every draw so far.")] = ()
    shown: Annotated[Fields | None, Meta(description="What the game shows of its state.")] = None
    source: Annotated[str | None, Meta(description="The SHA-256 of the game's file.")] = None
    totals: Annotated[tuple[int, ...], Meta(description="What each draw was made below.")] = ()
    names: Annotated[tuple[str | int, ...], Meta(description="Its moves, where `games` has others.")] = ()
    ended_at: Annotated[int | None, Meta(description="In `history`: Unix time, in milliseconds.")] = None

    @property
    def is_open(self) -> bool:
        return self.status == "open"

    def to_dict(self) -> Fields:
        """Every field as plain JSON values, in a form that `sapper verify` reads."""
        return json.decode(json.encode(self), type=Fields)

    def __eq__(self, other: object) -> bool:
        """A round in `history` is the round that was played, though only there does it have `ended_at`."""
        return isinstance(other, Round) and all(
            getattr(self, name) == getattr(other, name)
            for name in self.__struct_fields__
            if name != "ended_at"
        )

    def __ne__(self, other: object) -> bool:
        return not self == other


class Odds(Struct, frozen=True):
    """The chance that move number `cell` doesn't lose before the next choice, and the quote after it."""

    chance: float
    quote: Micros
    cell: int | None = None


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


class Leader(Struct, frozen=True):
    """A named wallet's payouts less its stakes."""

    id: str
    name: str
    profit: Micros
    rounds: int


class RankedLeader(Leader, frozen=True):
    """A leader, whose `rank` counts from 1."""

    rank: int


class FeedRound(Struct, frozen=True):
    """Somebody's ended round. `id` is the player's, if they have a name."""

    name: str | None
    game: str
    options: Options
    stake: Micros
    status: Ending
    payout: Micros
    id: str | None = None


class Step(Struct, frozen=True):
    """Banking after so many moves: the `chance` of the last, the `compound` chance of all, and the return."""

    step: int
    quote: Micros
    multiplier: float
    chance: float
    compound: float
    rtp: float


class Way(Struct, frozen=True):
    """The likeliest way to be paid `multiplier` stakes."""

    multiplier: float
    chance: float
    options: Options
    policy: str
