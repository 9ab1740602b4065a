"""What the server says: one reply to each request, and events. A field that is `UNSET` is absent."""

from collections.abc import Sequence
from typing import Literal, Self

from msgspec import UNSET, Struct, UnsetType

from sapper_engine.errors import Refused
from sapper_engine.protocol import shapes
from sapper_engine.protocol.errors import Error
from sapper_engine.protocol.requests import RequestId
from sapper_engine.protocol.sent import EndedRound, PastRound
from sapper_engine.protocol.shapes import Commitment, Micros


class Reply(Struct, kw_only=True, gc=False):
    """The request was done."""

    id: RequestId = None
    ok: bool = True


class Refusal(Reply, kw_only=True):
    """The request changed nothing. After `hello`, `store_full` adds the `balance` and `commitment`."""

    ok: bool = False
    error: Error
    balance: Micros | UnsetType = UNSET
    commitment: Commitment | UnsetType = UNSET

    @classmethod
    def of(cls, error: Refused) -> Self:
        wait = None if error.retry_after is None else round(error.retry_after + 0.0005, 3)
        return cls(error=Error(error.code, error.message, wait))


class HelloReply(Reply):
    """The wallet. `token` is its only key, and `commitment` is to the next round's server seed.

    `connection` names this connection, for the `replace` of a later `hello`.
    """

    protocol: int
    player: shapes.Player
    token: str
    balance: Micros
    commitment: Commitment
    connection: str = ""


class GamesReply(Reply):
    """The games on offer, and the server's `version`."""

    games: Sequence[shapes.GameInfo]
    version: str


class RoundReply(Reply):
    """A solo round. Once it has ended, `commitment` is to the next round's server seed."""

    round: shapes.Round
    balance: Micros
    commitment: Commitment | UnsetType = UNSET


class ChainReply(Reply):
    """The commitment to the chain's first server seed."""

    commitment: Commitment


class OddsReply(Reply):
    """A row for each eligible move. One that is `estimated` comes from a sample."""

    odds: Sequence[shapes.Odds]


class BalanceReply(Reply):
    """The balance, without the stake of an open round."""

    balance: Micros


class HistoryReply(Reply):
    """Ended rounds, newest first. A page may be short, to fit its frame.

    `dropped` counts the oldest rounds, which are no longer kept, but for any that were refunded.
    """

    rounds: Sequence[PastRound]
    dropped: int


class GuideReply(Reply):
    """Exact figures as floats, for display. What is out of reach or too large to solve is left empty."""

    progression: Sequence[shapes.Step]
    target: shapes.Way | None


class LeaderboardReply(Reply):
    """Named wallets, best first, and your own if it is ranked."""

    leaders: Sequence[shapes.Leader]
    you: shapes.RankedLeader | UnsetType = UNSET


class TablesReply(Reply):
    """The open tables, fullest first."""

    tables: Sequence[shapes.TableInfo]


class TableReply(Reply):
    """The table after the request, and your `round` if the request ended it."""

    table: shapes.Table
    balance: Micros
    round: EndedRound | UnsetType = UNSET


class TableEvent(Struct, tag_field="event", tag="table"):
    """The table has changed. A watcher that is behind with its reading misses changes."""

    table: shapes.Table


class RoundEvent(Struct, tag_field="event", tag="round"):
    """Your round at a table has ended. This comes before the `table` event that shows it."""

    round: EndedRound
    balance: Micros


class TableClosedEvent(Struct, tag_field="event", tag="table_closed"):
    """You are no longer at the table: after a fault or a shutdown, or because your seat was `idle`."""

    name: str
    reason: Literal["idle"] | UnsetType = UNSET


class FeedEvent(Struct, tag_field="event", tag="feed"):
    """Up to ten ended rounds, twice a second at most."""

    rounds: Sequence[shapes.FeedRound]


AnyEvent = TableEvent | RoundEvent | TableClosedEvent | FeedEvent

# The ops that each reply answers. A `Refusal` can answer any.
ANSWERS: dict[type[Reply], tuple[str, ...]] = {
    HelloReply: ("hello",),
    GamesReply: ("games",),
    RoundReply: ("start", "reveal", "move", "bank"),
    ChainReply: ("chain",),
    OddsReply: ("odds",),
    BalanceReply: ("balance", "refill"),
    HistoryReply: ("history",),
    GuideReply: ("guide",),
    Reply: ("feed",),
    LeaderboardReply: ("leaderboard",),
    TablesReply: ("tables",),
    TableReply: ("sit", "watch", "enter", "reveal", "move", "bank", "stay", "stand"),
}
