"""What a client may ask. A field that isn't here, or has another type, is refused."""

import unicodedata
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from sapper_engine.protocol import MAX_CHAIN
from sapper_engine.protocol.shapes import Commitment, Micros
from sapper_engine.rules.money import AMOUNT_LIMIT
from sapper_engine.rules.rules import MAX_MOVES

RequestId = (
    Annotated[int, Meta(gt=-AMOUNT_LIMIT, lt=AMOUNT_LIMIT)] | Annotated[str, Meta(max_length=64)] | None
)
_Text = Annotated[str, Meta(max_length=64)]
_NAME_LENGTH = 32
_Name = Annotated[str, Meta(max_length=4 * _NAME_LENGTH)]
_Options = Annotated[dict[_Text, int], Meta(max_length=8)]
_Page = Annotated[int, Meta(ge=1, le=100)]
OnDrop = Literal["forfeit", "bank"]

# Joiners belong to many scripts and to emoji; these others would reorder or break the text around a name.
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def tidy_name(name: str, what: str) -> str:
    if any(
        unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") or letter in _REORDERING for letter in name
    ):
        raise ValueError(f"{what} can't hold control characters")
    name = unicodedata.normalize("NFC", name.strip())
    if len(name) > _NAME_LENGTH:
        raise ValueError(f"{what} has {_NAME_LENGTH} characters at most")
    return name


class Request(Struct, tag_field="op", tag=str.lower, kw_only=True, forbid_unknown_fields=True, gc=False):
    id: RequestId = None


class Hello(Request):
    """Open a wallet, or come back to one with its `token`. A `name` puts it on the leaderboard.

    `forget_name` removes the name that it had. `on_drop` is for a round whose connection is replaced, or ends
    without a close frame. `replace` says which live connection may be pushed out: any, none, or this one.
    """

    token: Annotated[str, Meta(max_length=256)] | None = None
    name: _Name | None = None
    forget_name: bool = False
    on_drop: OnDrop = "forfeit"
    replace: bool | _Text = True

    def __post_init__(self) -> None:
        self.name = tidy_name(self.name or "", "`name`")


class Games(Request):
    """List the games. Only this may come before `hello`."""


class Start(Request):
    """Stake on a solo round. Make the `client_seed` after you have seen the `commitment`, and send both.

    `moves`, of which the last may be "bank", are made in order while the round lasts and allows them.
    """

    game: _Text
    stake: Micros
    options: _Options = {}
    client_seed: _Text = ""
    commitment: Commitment | None = None
    moves: Annotated[tuple[_Text | int, ...], Meta(max_length=MAX_MOVES + 1)] = ()


class Chain(Request):
    """Fix the server seeds of the next `rounds`. The commitment to each is the seed of the one before."""

    rounds: Annotated[int, Meta(ge=1, le=MAX_CHAIN)]


class Reveal(Request):
    """Make a move by its number, which on a board is a cell. In `ladder` it takes none."""

    cell: int | None = None


class Move(Request):
    """Make a move by its name or its number."""

    move: _Text | int


class Bank(Request):
    """End the round and take its quote. At a table, that happens once all have chosen."""


class Odds(Request):
    """Ask what each eligible move could do."""


class Balance(Request):
    """Ask for the balance."""


class Refill(Request):
    """Top up a wallet that holds under 10 coins."""


class History(Request):
    """List ended rounds, from `before` a round's id. `outlook` adds what the maths expected of each."""

    limit: _Page = 20
    before: _Text | None = None
    outlook: bool = False


class Guide(Request):
    """Ask how a game's prize grows, and for the likeliest way to a payout of `target`."""

    game: _Text
    stake: Micros
    options: _Options = {}
    target: Annotated[int, Meta(gt=0, lt=AMOUNT_LIMIT)] | None = None


class Feed(Request):
    """Start or stop the `feed` events."""

    on: bool = True


class Leaderboard(Request):
    """Rank the named wallets, for the UTC day or for all time."""

    period: Literal["day", "all"] = "all"
    limit: _Page = 20


class Tables(Request):
    """List the open tables."""


class Sit(Request):
    """Take a seat. `game` and `options` count only if the table is new."""

    table: _Name
    game: _Text = "pattern"
    options: _Options = {}

    def __post_init__(self) -> None:
        self.table = tidy_name(self.table, "`table`")
        if not self.table:
            raise ValueError("`table` must be a name of 1 to 32 characters")


class Watch(Sit):
    """Look on at a table. One that isn't open is opened, with `game` and `options`, if `create` allows."""

    create: bool = True


class Enter(Request):
    """Stake on the table's coming round, whose `commitment` you have seen."""

    stake: Micros
    client_seed: _Text = ""
    commitment: Commitment | None = None


class Stay(Request):
    """After a safe reveal at a table, stay in the round. From an `idle` seat, ask to be waited for again."""


class Stand(Request):
    """Leave the table. This banks your round, or withdraws it before the first reveal."""


AnyRequest = (
    Hello | Games | Start | Reveal | Move | Bank | Odds | Balance | Refill | History | Guide | Feed
    | Leaderboard | Tables | Sit | Watch | Enter | Stay | Stand | Chain
)  # fmt: skip
OPERATIONS: dict[str, type[AnyRequest]] = {kind.__name__.lower(): kind for kind in get_args(AnyRequest)}
