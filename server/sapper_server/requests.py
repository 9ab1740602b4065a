"""The requests of the wire protocol. A field that isn't here, or has another type, is refused."""

import unicodedata
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from sapper_engine.rules.money import AMOUNT_LIMIT

RequestId = (
    Annotated[int, Meta(gt=-AMOUNT_LIMIT, lt=AMOUNT_LIMIT)] | Annotated[str, Meta(max_length=64)] | None
)
_Text = Annotated[str, Meta(max_length=64)]
_NAME_LENGTH = 32
_Name = Annotated[str, Meta(max_length=4 * _NAME_LENGTH)]
_Options = Annotated[dict[_Text, int], Meta(max_length=8)]
_Page = Annotated[int, Meta(ge=1, le=100)]

# Joiners belong to many scripts and to emoji; these others would reorder or break the text around a name.
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def _tidy(name: str, what: str) -> str:
    if any(unicodedata.category(letter) in ("Cc", "Zl", "Zp") or letter in _REORDERING for letter in name):
        raise ValueError(f"{what} can't hold control characters")
    name = unicodedata.normalize("NFC", name.strip())
    if len(name) > _NAME_LENGTH:
        raise ValueError(f"{what} has {_NAME_LENGTH} characters at most")
    return name


class Request(Struct, tag_field="op", tag=str.lower, kw_only=True, forbid_unknown_fields=True, gc=False):
    id: RequestId = None


class Hello(Request):
    token: Annotated[str, Meta(max_length=256)] | None = None
    name: _Name | None = None

    def __post_init__(self) -> None:
        self.name = _tidy(self.name or "", "`name`")


class Games(Request):
    pass


class Start(Request):
    game: _Text
    stake: int
    options: _Options = {}
    client_seed: _Text = ""
    commitment: str | None = None


class Reveal(Request):
    cell: int | None = None


class Move(Request):
    move: _Text | int


class Bank(Request):
    pass


class Odds(Request):
    pass


class Balance(Request):
    pass


class Refill(Request):
    pass


class History(Request):
    limit: _Page = 20
    before: _Text | None = None
    outlook: bool = False


class Guide(Request):
    game: _Text
    stake: int
    options: _Options = {}
    target: Annotated[int, Meta(gt=0, lt=AMOUNT_LIMIT)] | None = None


class Feed(Request):
    on: bool = True


class Leaderboard(Request):
    period: Literal["day", "all"] = "all"
    limit: _Page = 20


class Tables(Request):
    pass


class Sit(Request):
    table: _Name
    game: _Text = "pattern"
    options: _Options = {}

    def __post_init__(self) -> None:
        self.table = _tidy(self.table, "`table`")
        if not self.table:
            raise ValueError("`table` must be a name of 1 to 32 characters")


class Watch(Sit):
    pass


class Enter(Request):
    stake: int
    client_seed: _Text = ""
    commitment: str | None = None


class Stay(Request):
    pass


class Stand(Request):
    pass


AnyRequest = (
    Hello | Games | Start | Reveal | Move | Bank | Odds | Balance | Refill | History | Guide | Feed
    | Leaderboard | Tables | Sit | Watch | Enter | Stay | Stand
)  # fmt: skip
OPERATIONS: dict[str, type[Request]] = {kind.__name__.lower(): kind for kind in get_args(AnyRequest)}
