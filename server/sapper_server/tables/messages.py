"""What a table's host and its members' workers say to each other.

None of it moves money: a seat is settled from the board's record, so a lost message only delays that.
"""

from msgspec import Struct, field

from sapper_engine.errors import Refused
from sapper_engine.protocol.sent import SentTable
from sapper_engine.rules.contract import Options
from sapper_server.tables.rules import Leaving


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
    """The board's record is closed, which its host may not know."""


class Reveal(Struct, tag=True):
    cell: int | None


class Decide(Struct, tag=True):
    bank: bool


class Leave(Struct, tag=True):
    how: Leaving
    # The entry in hand, in case it never arrived.
    offer: Enter | None = None


Move = Join | Enter | Recheck | Reveal | Decide | Leave


class Answer(Struct):
    """Follows the update that its command caused."""

    table: str
    member: str
    number: int
    refusal: tuple[str, str] | None = None


class Command(Struct):
    table: str
    member: str  # its connection, as `worker/number`
    number: int
    move: Move

    def answer(self, error: Refused | None) -> Answer:
        return Answer(self.table, self.member, self.number, (error.code, error.message) if error else None)


class Update(Struct):
    table: str
    host: str = field(name="owner")
    # Changes whenever there is something new to tell.
    version: str
    board: str
    playing: list[str]  # the ids of the rounds that have no outcome yet
    shown: SentTable


class Presence(Struct):
    """A worker's members, by table. It is sent on a beat, and answered with updates."""

    worker: str
    members: dict[str, list[str]]


class Gone(Struct):
    """The table is no more, for the members named or else for all."""

    table: str
    host: str = field(name="owner")
    members: list[str] | None = None
    # For an idle seat that gave way: the board of that moment, for which no entry of its was taken.
    idle_at: str | None = None
