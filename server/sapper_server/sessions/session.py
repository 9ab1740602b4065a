"""A connection's place in the house, and what each of its requests does."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import TypeVar, assert_never

from msgspec import UNSET

from sapper_engine import protocol
from sapper_engine.errors import Refused
from sapper_engine.protocol import replies, requests
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import Reply
from sapper_engine.protocol.shapes import Player
from sapper_server.errors import Replaced, Unavailable
from sapper_server.play.cashier import Cashier
from sapper_server.play.guides import guide_reply
from sapper_server.play.history import history_page, read_history
from sapper_server.play.offer import Offer
from sapper_server.play.ownership import Ownership
from sapper_server.play.peer import Peer
from sapper_server.play.results import Results
from sapper_server.play.solo import Solo
from sapper_server.scheduler import Scheduler, Share
from sapper_server.sessions.rate import Bucket
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.wallets import Wallet
from sapper_server.tables.lobby import Lobby
from sapper_server.tables.member import Member
from sapper_server.tasks import within

_T = TypeVar("_T")
_VERSION = version("sapper")

# The work of a request that must wait. It is begun once Redis has what the requests before it changed.
Later = Callable[[], Awaitable[Reply]]


def not_run() -> Refused:
    return Refused("unavailable", "the connection is closing, and this request was not run")


@dataclass
class Services:
    """The parts that answer requests."""

    settings: Settings
    store: Store
    ownership: Ownership
    offer: Offer
    results: Results
    scheduler: Scheduler
    lobby: Lobby
    new_seed: Callable[[], str]


class Session:
    __slots__ = (
        "_allow_new_wallet", "_banks_on_drop", "_owner", "bucket", "cashier", "member", "peer", "services",
        "share", "solo",
    )  # fmt: skip

    def __init__(
        self,
        services: Services,
        peer: Peer,
        share: Share,
        bucket: Bucket | None,
        allow_new_wallet: Callable[[], None],
    ) -> None:
        self.services = services
        self.peer = peer
        self.share = share
        self.bucket = bucket
        self._allow_new_wallet = allow_new_wallet
        self._banks_on_drop = False
        self._owner = services.ownership.register(peer)
        # Until `hello` there is no cashier, and no `solo`.
        self.cashier: Cashier | None = None
        self.solo: Solo
        self.member: Member | None = None

    def run(self, request: requests.AnyRequest) -> Reply | Later:
        if self.cashier is None:
            return self._run_as_stranger(request)
        member = self.member
        if member and member.seated and (answer := self._run_seated(member, request)):
            return answer
        services, cashier = self.services, self.cashier
        match request:
            case requests.Reveal():
                return self.solo.reveal(request.cell)
            case requests.Start():
                return self.solo.start(request)
            case requests.Bank():
                return self.solo.bank()
            case requests.Move():
                return self.solo.move(request.move)
            case requests.Odds():
                return self.solo.odds()
            case requests.Chain():
                return self.solo.chain(request.rounds)
            case requests.Balance():
                return replies.BalanceReply(cashier.wallet.balance)
            case requests.Refill():
                cashier.refill()
                return replies.BalanceReply(cashier.wallet.balance)
            case requests.History():
                return self._reading(partial(self._history, cashier.wallet, request))
            case requests.Games():
                return replies.GamesReply(services.offer.published, _VERSION)
            case requests.Guide():
                return self._reading(
                    partial(services.scheduler.reading.call, guide_reply, services.offer, request)
                )
            case requests.Feed():
                listeners = services.results.feed.listeners
                (listeners.add if request.on else listeners.discard)(self.peer)
                return Reply()
            case requests.Leaderboard():
                return self._reading(self.patiently(partial(self._leaderboard, cashier.wallet, request)))
            case requests.Tables():
                return self._reading(self.patiently(services.lobby.tables))
            case requests.Sit() if member:
                raise Refused("at_table", "you are at a table already: `stand` first")
            case requests.Sit():
                return partial(services.lobby.join, self.peer, cashier, request, self._seat)
            case requests.Stand() if member:
                return self.patiently(member.stand)
            case requests.Stand() | requests.Enter() | requests.Stay():
                raise Refused("no_table", "you have no seat at a table: `sit` at one first")
            case requests.Preview():
                raise Refused("unknown_op", "not yet")
            case requests.Hello():
                raise Refused("bad_request", "`hello` comes only once on a connection")
            case _:
                assert_never(request)

    def patiently(self, work: Callable[[], Awaitable[_T]]) -> Callable[[], Awaitable[_T]]:
        return lambda: within(self.services.settings.patience_seconds, work())

    async def end(self, why: CloseCode, *, said_goodbye: bool) -> None:
        """The connection is over, and no frame is running: end its round, and give its wallet up."""
        services, cashier = self.services, self.cashier
        services.results.feed.listeners.discard(self.peer)
        banks = self._banks_on_drop and not said_goodbye
        try:
            if member := self.member:
                await member.depart(why, banks=banks)
            if cashier is None:
                await services.store.leases.release(self._owner)
                return
            self.solo.abandon(why, banks=banks)
            # Writes keep their order, so even an empty one waits for any that the player gave up on.
            with suppress(Replaced, Unavailable):
                await cashier.commit("evict")
            await services.ownership.let_go(self._owner, cashier.wallet.id)
        finally:
            del services.ownership.owners[self._owner]

    def _run_as_stranger(self, request: requests.AnyRequest) -> Reply | Later:
        match request:
            case requests.Hello():
                return partial(self._hello, request)
            case requests.Games():
                return replies.GamesReply(self.services.offer.published, _VERSION)
        raise Refused("hello_first", "say `hello` first: only `games` may come before it")

    def _run_seated(self, member: Member, request: requests.AnyRequest) -> Reply | Later | None:
        """None for a request that means the same with a seat as without."""
        match request:
            case requests.Enter():
                return self.patiently(partial(member.enter, request))
            case requests.Reveal(cell=cell) | requests.Move(move=int(cell)):
                return self.patiently(partial(member.reveal, cell))
            case requests.Bank() | requests.Stay():
                return self.patiently(partial(member.decide, bank=type(request) is requests.Bank))
            case requests.Odds():
                return member.odds()
            case requests.Move():
                raise Refused("bad_cell", "a table's moves are its cells, by number")
            case requests.Start() | requests.Chain():
                raise Refused(
                    "at_table", "you have a seat at a table: `enter` there, or `stand` to play alone"
                )
        return None

    def _seat(self, member: Member | None) -> None:
        self.member = member

    def _reading(self, read: Later) -> Later:
        async def in_turn() -> Reply:
            async with self.share.reads:
                if self.peer.closing or self.peer.is_gone:
                    raise not_run()
                return await read()

        return in_turn

    async def _history(self, wallet: Wallet, request: requests.History) -> Reply:
        services = self.services
        stored, dropped = await within(
            services.settings.patience_seconds, read_history(services.store, wallet, request)
        )
        rounds = await services.scheduler.reading.call(history_page, services.offer, stored, request.outlook)
        return replies.HistoryReply(rounds, dropped)

    async def _leaderboard(self, wallet: Wallet, request: requests.Leaderboard) -> Reply:
        leaderboard = self.services.store.leaderboard
        leaders, own = await leaderboard.top(request.limit, wallet, today=request.period == "day")
        return replies.LeaderboardReply(leaders, own or UNSET)

    async def _hello(self, request: requests.Hello) -> Reply:
        services, settings, token = self.services, self.services.settings, request.token
        if token is None:
            self._allow_new_wallet()
            token = await services.ownership.open_wallet()
        taking = services.ownership.take_over(self._owner, token, request)
        wallet = await within(settings.takeover_seconds, taking)
        self.cashier = Cashier(wallet, services.store.wallets, services.results)
        self.solo = Solo(self.cashier, services.offer, services.new_seed, settings.limits.round_seconds)
        self._banks_on_drop = request.on_drop == "bank"
        if wallet.name or request.forget_name:
            services.store.leaderboard.touch(wallet.id)
        player = Player(wallet.id, wallet.name or None)
        return replies.HelloReply(
            protocol.VERSION, player, token, wallet.balance, self.solo.commitment, wallet.connection_id
        )
