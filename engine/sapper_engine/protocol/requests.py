"""What a client may ask. A field that isn't here, or has another type, is refused."""

import unicodedata
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from sapper_engine.protocol import MAX_CHAIN
from sapper_engine.protocol.shapes import about
from sapper_engine.rules.money import AMOUNT_LIMIT
from sapper_engine.rules.rules import MAX_MOVES

RequestId = (
    Annotated[int, Meta(gt=-AMOUNT_LIMIT, lt=AMOUNT_LIMIT)] | Annotated[str, Meta(max_length=64)] | None
)
_Text = Annotated[str, Meta(max_length=64)]
_NAME_LENGTH = 32
_Name = Annotated[str, Meta(max_length=4 * _NAME_LENGTH)]
_Options = Annotated[dict[_Text, int], Meta(max_length=8), about("The game's options, by name.")]
_Page = Annotated[int, Meta(ge=1, le=100), about("The most rows to give.")]
_Game = Annotated[_Text, about("The game's name.")]
_Stake = Annotated[int, about("The stake, in micros: a coin is 1,000,000.")]
_ClientSeed = Annotated[_Text, about("Your part of the draw. Make it after you have seen the commitment.")]
_Commitment = Annotated[str | None, about("The commitment that you have seen. Any other is refused.")]
OnDrop = Literal["wait", "forfeit", "bank"]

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
    id: Annotated[RequestId, about("Anything that you like. It comes back in the reply.")] = None


class Hello(Request):
    """Open a wallet, or come back to one. This comes first on a connection, and only once."""

    token: Annotated[
        Annotated[str, Meta(max_length=256)] | None,
        about("The wallet's key. Without it, a new one is opened."),
    ] = None
    name: Annotated[_Name | None, about("Up to 32 characters. It puts the wallet on the leaderboard.")] = None
    forget_name: Annotated[bool, about("Remove the name that the wallet had.")] = False
    on_drop: Annotated[
        OnDrop,
        about(
            "What becomes of an open round if this connection is lost or replaced: it waits, is forfeited, "
            "or is banked where that is allowed and otherwise forfeited."
        ),
    ] = "wait"
    replace: Annotated[
        bool | _Text, about("Which live connection may be pushed out: any, none, or the `connection` named.")
    ] = True
    resume: Annotated[bool, about("Go on with the round that is waiting. Otherwise it is ended.")] = False
    receipts: Annotated[bool, about("Sign each message that has a commitment, a round or a balance.")] = False
    scenes: Annotated[bool, about("Add a `scene` and its `lead_up` to each round that is played.")] = False

    def __post_init__(self) -> None:
        self.name = tidy_name(self.name or "", "`name`")


class Games(Request):
    """List the games. Only this may come before `hello`."""


class Start(Request):
    """Stake on a solo round."""

    game: _Game
    stake: _Stake
    options: _Options = {}
    client_seed: _ClientSeed = ""
    commitment: _Commitment = None
    moves: Annotated[
        tuple[_Text | int, ...],
        Meta(max_length=MAX_MOVES + 1),
        about('Moves to make in order, while the round allows them and you can pay. The last may be "bank".'),
    ] = ()


class Repeat(Start, kw_only=True):
    """Play the next links of the chain, all with the same stake, options, moves and client seed.

    It stops early when the balance can't pay the next stake, or at a round that stays open.
    """

    rounds: Annotated[
        int, Meta(ge=1, le=MAX_CHAIN), about("How many. The chain must have so many links left.")
    ]


class Chain(Request):
    """Fix the server seeds of the next rounds. The commitment to each is the seed of the one before."""

    rounds: Annotated[int, Meta(ge=1, le=MAX_CHAIN), about("The number of links.")]


class Reveal(Request):
    """Make a move by its number."""

    cell: Annotated[int | None, about("The number, which on a board is a cell. `ladder` takes none.")] = None


class Move(Request):
    """Make a move. One that costs more than the balance is refused, and the round stays open."""

    move: Annotated[_Text | int, about("Its name or its number.")]


class Bank(Request):
    """End the round and take its quote. At a table, that happens once all have chosen."""


class Odds(Request):
    """Ask what each move on offer could do."""


class Balance(Request):
    """Ask for the balance."""


class Refill(Request):
    """Top up a wallet that holds under 10 coins."""


class History(Request):
    """List ended rounds, newest first."""

    limit: _Page = 20
    before: Annotated[_Text | None, about("A round's id. Only older rounds are listed.")] = None
    outlook: Annotated[bool, about("Add what the maths expected of each round.")] = False
    scenes: Annotated[bool, about("Add each round's `scene`, and those before it as `lead_up`.")] = False


class Guide(Request):
    """Ask what a game can pay, how its prize grows, and for the likeliest way to a payout."""

    game: _Game
    stake: _Stake
    options: _Options = {}
    target: Annotated[
        Annotated[int, Meta(gt=0, lt=AMOUNT_LIMIT)] | None, about("The payout to aim for, in micros.")
    ] = None


class Preview(Request):
    """Ask what a game looks like before a round."""

    game: _Game
    options: _Options = {}


class Feed(Request):
    """Start or stop the `feed` events."""

    on: Annotated[bool, about("Whether to send them.")] = True


class Leaderboard(Request):
    """Rank the named wallets by their profit."""

    period: Annotated[Literal["day", "all"], about("The day in UTC, or all time.")] = "all"
    limit: _Page = 20


class Tables(Request):
    """List the open tables."""


class Sit(Request):
    """Take a seat. `game` and `options` count only if the table is new."""

    table: Annotated[_Name, about("The table's name, of up to 32 characters.")]
    game: _Game = "pattern"
    options: _Options = {}

    def __post_init__(self) -> None:
        self.table = tidy_name(self.table, "`table`")
        if not self.table:
            raise ValueError("`table` must be a name of 1 to 32 characters")


class Watch(Sit):
    """Look on at a table."""

    create: Annotated[bool, about("Open the table, with `game` and `options`, if it isn't open.")] = True


class Enter(Request):
    """Stake on the table's coming round."""

    stake: _Stake
    client_seed: _ClientSeed = ""
    commitment: _Commitment = None


class Stay(Request):
    """At a table, stay in the round instead of banking. From an `idle` seat, ask to be waited for again."""


class Stand(Request):
    """Leave the table. This banks your round where it can, or withdraws it if no draw has been shown."""


AnyRequest = (
    Hello | Games | Start | Repeat | Chain | Reveal | Move | Bank | Odds | Balance | Refill | History | Guide
    | Preview | Feed | Leaderboard | Tables | Sit | Watch | Enter | Stay | Stand
)  # fmt: skip
OPERATIONS: dict[str, type[AnyRequest]] = {kind.__name__.lower(): kind for kind in get_args(AnyRequest)}
