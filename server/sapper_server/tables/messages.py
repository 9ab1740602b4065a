"""What a table's owner and its members' workers say to each other.

None of it moves money: a seat is settled from the board's record, so a lost message only delays that.
"""

from msgspec import Struct

from sapper_engine.rules.contract import Fields, Options
from sapper_server.tables.table import Leaving


class Join(Struct, tag=True):
    player: str
    name: str
    seated: bool
    # For a table that doesn't exist yet.
    game: str
    options: Options


class Enter(Struct, tag=True):
    board: str
    round_id: str
    stake: int
    client_seed: str


class Recheck(Struct, tag=True):
    """The board's record is closed, which its owner may not know."""


class Reveal(Struct, tag=True):
    cell: int | None


class Decide(Struct, tag=True):
    bank: bool


class Leave(Struct, tag=True):
    how: Leaving
    # The entry in hand, in case it never arrived.
    offer: Enter | None = None


Move = Join | Enter | Recheck | Reveal | Decide | Leave


class Command(Struct):
    table: str
    member: str  # its connection, as `worker/number`
    number: int
    move: Move


class Answer(Struct):
    """Follows the update that its command caused."""

    table: str
    member: str
    number: int
    refusal: tuple[str, str] | None = None


class Update(Struct):
    table: str
    owner: str
    # Changes whenever there is something new to tell.
    version: str
    board: str
    playing: list[str]  # the ids of the rounds that have no outcome yet
    shown: Fields


class Presence(Struct):
    """A worker's members, by table. It is sent on a beat, and answered with updates."""

    worker: str
    members: dict[str, list[str]]


class Gone(Struct):
    """The table is no more, for the members named or else for all."""

    table: str
    owner: str
    members: list[str] | None = None
