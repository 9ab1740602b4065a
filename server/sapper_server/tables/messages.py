"""What a table's host and its members' workers say to each other.

None of it moves money: a seat is settled from the board's record, so a lost message only delays that.
"""

from msgspec import Struct

from sapper_engine.errors import Refused
from sapper_engine.protocol.shapes import Reason
from sapper_engine.protocol.tables import SentTable
from sapper_engine.rules.contract import Options


class Enter(Struct, tag=True):
    board: str
    round_id: str
    stake: int
    client_seed: str


class Join(Struct, tag=True):
    player: str
    name: str
    seated: bool
    scenes: bool
    # For a table that doesn't exist yet.
    game: str
    options: Options


class Rejoin(Struct, tag=True):
    """Take up the seat that was kept for this entry."""

    entry: Enter
    scenes: bool


class Pick(Struct, tag=True):
    move: int


class Decide(Struct, tag=True):
    bank: bool


class Leave(Struct, tag=True):
    """Once this is answered, the entry has an outcome, even if it never arrived."""

    reason: Reason
    entry: Enter | None


class Drop(Struct, tag=True):
    """The line has dropped."""


Move = Join | Rejoin | Enter | Pick | Decide | Leave | Drop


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
    host: str
    # Changes whenever there is something new to tell.
    news: str
    game_version: str
    board: str
    playing: list[str]  # the ids of the rounds that have no outcome yet
    shown: SentTable
    # The same, while any member has asked for scenes.
    with_scenes: SentTable | None


class Presence(Struct):
    """A worker's members, by table. It is sent on a beat, and answered with updates."""

    worker: str
    members: dict[str, list[str]]


class Gone(Struct):
    """The table is no more."""

    table: str
    host: str


class Unseated(Struct):
    """The table goes on without these members."""

    table: str
    members: list[str]
    # Whether a newcomer has taken the seat.
    idle: bool = False
