"""What the server says: one reply to each request, and events. A field that is `UNSET` is absent."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from msgspec import UNSET, Struct, UnsetType

from sapper_engine.errors import Refused
from sapper_engine.protocol import shapes
from sapper_engine.protocol.errors import Error
from sapper_engine.protocol.requests import RequestId
from sapper_engine.protocol.shapes import Commitment, EndedRound, Micros, PastRound, Round, about
from sapper_engine.protocol.tables import SentTable, TableInfo
from sapper_engine.rules.contract import Fields, Options
from sapper_engine.rules.scene import Scene

_Receipt = Annotated[str, about("If `hello` asked for `receipts`: this message, signed as a compact JWS.")]
_Balance = Annotated[int, about("The wallet's balance in micros, without what an open round has taken.")]
_Next = Annotated[str, about("The SHA-256 of the server seed of the open round, or else of the next one.")]


class Reply(Struct, kw_only=True, gc=False):
    """The request was done."""

    id: Annotated[RequestId, about("The request's `id`.")] = None
    ok: Annotated[bool, about("Whether the request was done.")] = True


class Signed(Reply, kw_only=True):
    """A reply that carries a commitment, a round or a balance."""

    receipt: _Receipt | UnsetType = UNSET

    @property
    def needs_receipt(self) -> bool:
        return True


class Refusal(Signed, kw_only=True):
    """The request changed nothing. After `hello`, `store_full` adds the `balance` and `commitment`."""

    ok: Annotated[bool, about("Whether the request was done.")] = False
    error: Annotated[Error, about("Why it was refused.")]
    balance: _Balance | UnsetType = UNSET
    commitment: _Next | UnsetType = UNSET

    @property
    def needs_receipt(self) -> bool:
        return self.balance is not UNSET

    @classmethod
    def of(cls, error: Refused) -> Self:
        wait = None if error.retry_after is None else round(error.retry_after + 0.0005, 3)
        return cls(error=Error(error.code, error.message, wait))


class HelloReply(Signed):
    """The wallet, and the round that was waiting in it, if any."""

    protocol: Annotated[int, about("The version of the protocol.")]
    player: Annotated[shapes.Player, about("The wallet's id and name.")]
    token: Annotated[str, about("The wallet's only key. Keep it secret.")]
    balance: _Balance
    commitment: _Next
    connection: Annotated[str, about("This connection's name, for the `replace` of a later `hello`.")] = ""
    key: Annotated[str, about("The RFC 7638 thumbprint of the key that signs receipts.")] = ""
    round: (
        Annotated[
            Round, about("The round that was waiting: open if it is resumed, and otherwise as it ended.")
        ]
        | UnsetType
    ) = UNSET
    table: Annotated[SentTable, about("The table at which you have your seat back.")] | UnsetType = UNSET


class GamesReply(Reply):
    """The games on offer."""

    games: Sequence[shapes.GameInfo]
    version: Annotated[str, about("The server's version.")]
    opens_on: Annotated[str, about("The name of the game that a client should show first.")] = ""


class RoundReply(Signed):
    """A solo round."""

    round: Annotated[Round, about("The round after the request.")]
    balance: _Balance
    commitment: Annotated[str, about("Once it has ended: to the next round's server seed.")] | UnsetType = (
        UNSET
    )


class RepeatReply(Signed):
    """Many solo rounds. With the request, it has all that is needed to replay each of them."""

    payouts: Annotated[
        Sequence[int], about("What each ended round paid, in micros and in the order of play.")
    ]
    server_seed: Annotated[
        str | None, about("That of the last of them, if any. Each seed's SHA-256 is the seed before it.")
    ]
    series: Annotated[str, about("Their ids are this text, a full stop, and their place counting from 1.")]
    options: Annotated[Options, about("Their options, with the defaults filled in.")]
    settings: Annotated[Fields, about("The settings that they were played under.")]
    balance: _Balance
    commitment: _Next
    source: Annotated[str, about("The SHA-256 of a user's own game.")] | UnsetType = UNSET
    staked: Annotated[int, about("If the game's moves can cost: all that they took.")] | UnsetType = UNSET
    round: (
        Annotated[Round, about("One more round, which stayed open or met a mistake in the game.")] | UnsetType
    ) = UNSET


class ChainReply(Signed):
    """The commitment to the chain's first server seed."""

    commitment: Commitment


class OddsReply(Reply):
    """A row for each move on offer."""

    odds: Sequence[shapes.Odds]


class BalanceReply(Signed):
    """The balance."""

    balance: _Balance


class HistoryReply(Signed):
    """A page of history, which may be short to fit its frame."""

    rounds: Annotated[Sequence[PastRound], about("Ended rounds, newest first.")]
    dropped: Annotated[int, about("How many older rounds are not kept any more, refunded ones aside.")]


class GuideReply(Reply):
    """Exact figures as floats, for display. What is out of reach or too large to solve is left empty."""

    progression: Annotated[
        Sequence[shapes.Step], about("A row for each move of a player who always takes the first on offer.")
    ]
    target: Annotated[shapes.Way | None, about("The likeliest way to the payout that was asked for.")]
    prizes: Annotated[Sequence[shapes.Prize], about("What a round can pay, least first.")] = ()
    prizes_policy: Annotated[str | None, about("In a game with choices: the play that those assume.")] = None


class PreviewReply(Reply):
    """A game before its first draw."""

    scene: Annotated[Scene, about("What the player sees of its first state.")]


class LeaderboardReply(Reply):
    """The leaderboard."""

    leaders: Annotated[Sequence[shapes.Leader], about("Named wallets, best first.")]
    you: Annotated[shapes.RankedLeader, about("Your own row, if you are ranked.")] | UnsetType = UNSET


class TablesReply(Reply):
    """The open tables, fullest first."""

    tables: Sequence[TableInfo]


class TableReply(Signed):
    """A table."""

    table: Annotated[SentTable, about("The table after the request.")]
    balance: _Balance
    round: Annotated[EndedRound, about("Your round, if the request ended it.")] | UnsetType = UNSET


class TableEvent(Struct, tag_field="event", tag="table"):
    """The table has changed. A watcher that is behind with its reading misses changes."""

    table: SentTable
    receipt: _Receipt | UnsetType = UNSET


class RoundEvent(Struct, tag_field="event", tag="round"):
    """Your round at a table has ended. This comes before the `table` event that shows it."""

    round: EndedRound
    balance: Micros
    receipt: _Receipt | UnsetType = UNSET


class TableClosedEvent(Struct, tag_field="event", tag="table_closed"):
    """You are no longer at the table: after a fault or a shutdown, or because your seat was `idle`."""

    name: Annotated[str, about("The table's name.")]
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
    RepeatReply: ("repeat",),
    ChainReply: ("chain",),
    OddsReply: ("odds",),
    BalanceReply: ("balance", "refill"),
    HistoryReply: ("history",),
    GuideReply: ("guide",),
    PreviewReply: ("preview",),
    Reply: ("feed",),
    LeaderboardReply: ("leaderboard",),
    TablesReply: ("tables",),
    TableReply: ("sit", "watch", "enter", "reveal", "move", "bank", "stay", "stand"),
}
