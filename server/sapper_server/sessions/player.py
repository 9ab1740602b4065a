"""A connection that has a wallet, and what each of its requests does."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar, assert_never

from msgspec import UNSET

from sapper_engine.errors import GameError, Refused
from sapper_engine.games.catalogue import find
from sapper_engine.protocol import replies, requests
from sapper_engine.protocol.replies import Reply
from sapper_server.analysis.offer import Unchecked
from sapper_server.play.cashier import Cashier
from sapper_server.play.history import place_before, read_page
from sapper_server.play.odds import quick_odds, slow_odds
from sapper_server.play.past import page_of
from sapper_server.play.peer import Outlet, Peer
from sapper_server.play.repeating import check_repeat, repeat
from sapper_server.play.share import Share
from sapper_server.play.solo import MOVES_AT_ONCE, Solo
from sapper_server.sessions.services import Later, Services
from sapper_server.store.books.wallet import Wallet
from sapper_server.tables.member import Guest, Member
from sapper_server.tasks import within

_T = TypeVar("_T")
# A receipt is signed as Redis answers, where no clock runs for the share.
_SIGNING_SECONDS = 0.0001


def not_run() -> Refused:
    return Refused("unavailable", "the connection is closing, and this request was not run")


class Player:
    __slots__ = ("_peer", "_services", "_share", "cashier", "guest", "member", "on_drop", "outlet", "solo")

    def __init__(
        self, services: Services, peer: Peer, share: Share, wallet: Wallet, hello: requests.Hello
    ) -> None:
        self._services, self._peer, self._share = services, peer, share
        self.on_drop = hello.on_drop
        self.outlet = Outlet(peer, wallet, services.key if hello.receipts else None)
        self.cashier = Cashier(wallet, services.store, services.results)
        seconds = services.settings.limits.round_seconds
        self.solo = Solo(self.cashier, services.offer, services.new_seed, seconds, scenes=hello.scenes)
        self.member: Member | None = None
        self.guest = Guest(self.outlet, self.cashier, share, hello.scenes, self._seat)

    def run(self, request: requests.AnyRequest) -> Reply | Later:
        member, solo = self.member, self.solo
        if member and member.is_settling:
            # The table has changed the wallet, which must be stored before it is shown.
            return partial(self._run_after, self.patiently(member.settled), request)
        if member and member.seated and (answer := self._run_seated(member, request)):
            return answer
        match request:
            case requests.Reveal():
                return solo.reveal(request.cell)
            case requests.Move():
                return solo.move(request.move)
            case requests.Start():
                return self._start(request)
            case requests.Bank():
                return solo.bank()
            case requests.Odds():
                return self._odds()
            case requests.Chain():
                return solo.chain(request.rounds)
            case requests.Balance():
                return replies.BalanceReply(self.cashier.wallet.balance)
            case requests.Refill():
                self.cashier.refill()
                return replies.BalanceReply(self.cashier.wallet.balance)
            case requests.History():
                return partial(self._history, request)
            case requests.Games():
                return self._services.games()
            case requests.Guide():
                return partial(self._services.guides.reply, self._share, request)
            case requests.Preview():
                return self._preview(request)
            case requests.Feed():
                listeners = self._services.results.feed.listeners
                (listeners.add if request.on else listeners.discard)(self.outlet)
                return Reply()
            case requests.Leaderboard():
                return partial(self._read, partial(self._leaderboard, request))
            case requests.Tables():
                return partial(self._read, self._services.tables.listings)
            case requests.Sit() if member:
                if type(request) is requests.Sit and member.seated and member.table == request.table:
                    return self.patiently(member.look)
                raise Refused("at_table", "you are at a table already: `stand` first")
            case requests.Sit():
                return partial(self._services.tables.join, self.guest, request)
            case requests.Stand() if member:
                return self.patiently(member.stand)
            case requests.Stand() | requests.Enter() | requests.Stay():
                raise Refused("no_table", "you have no seat at a table: `sit` at one first")
            case requests.Hello():
                raise Refused("bad_request", "`hello` comes only once on a connection")
            case _:
                assert_never(request)

    def sign(self, request: object, reply: Reply) -> str:
        self._share.charge(_SIGNING_SECONDS)
        return self.outlet.sign(request, reply)

    def patiently(self, work: Callable[[], Awaitable[_T]]) -> Callable[[], Awaitable[_T]]:
        return lambda: within(self._services.settings.patience_seconds, work())

    def _run_seated(self, member: Member, request: requests.AnyRequest) -> Later | None:
        """None for a request that means the same with a seat as without."""
        match request:
            case requests.Enter():
                services = self._services
                services.store.tasks.spawn(services.waiting.watch(self.cashier.wallet.id, soon=True))
                return self.patiently(partial(member.enter, request))
            case requests.Reveal() | requests.Move():
                return self.patiently(partial(member.move, request))
            case requests.Bank() | requests.Stay():
                return self.patiently(partial(member.decide, bank=type(request) is requests.Bank))
            case requests.Odds():
                return member.odds
            case requests.Start() | requests.Chain():
                raise Refused(
                    "at_table", "you have a seat at a table: `enter` there, or `stand` to play alone"
                )
        return None

    def _seat(self, member: Member | None) -> None:
        self.member = member

    def _start(self, request: requests.Start) -> Reply | Later:
        solo = self.solo
        try:
            if isinstance(request, requests.Repeat):
                return partial(
                    self._share.work_through,
                    repeat(solo, check_repeat(solo, request), request.rounds, self._peer),
                )
            terms = solo.check(request)
        except Unchecked:
            terms_asked = self._share, request.game, request.options, request.stake
            return partial(self._run_after, partial(self._services.offer.check, *terms_asked), request)
        if len(terms.moves) <= MOVES_AT_ONCE:
            return solo.start(terms)
        return partial(self._share.work_through, solo.start_in_steps(terms))

    async def _run_after(self, first: Callable[[], Awaitable[object]], request: requests.AnyRequest) -> Reply:
        await first()
        if self._peer.closing or self._peer.is_gone:
            raise not_run()
        answer = self.run(request)
        return answer if isinstance(answer, Reply) else await answer()

    def _odds(self) -> Reply | Later:
        played, stake = self.solo.open_round()
        offer = self._services.offer
        return quick_odds(offer, played) or partial(slow_odds, offer, self._share, stake, played.moves.copy())

    def _preview(self, request: requests.Preview) -> Reply:
        offer = self._services.offer
        rules = offer.any_rules(request.game, request.options, find(offer.variants, request.game).min_stake)
        try:
            return replies.PreviewReply(rules.scene(rules.start))
        except GameError as error:
            offer.stop(rules, error)
            raise

    async def _history(self, request: requests.History) -> Reply:
        wallet, services = self.cashier.wallet, self._services
        before = place_before(wallet, request.before)
        stored, dropped = await self._read(
            partial(read_page, services.store, before, request.limit, wallet.owner)
        )
        if not stored:
            return replies.HistoryReply([], dropped)
        rounds = await services.offer.pool.run(self._share, page_of, stored, request.scenes, request.outlook)
        return replies.HistoryReply(rounds, dropped)

    async def _leaderboard(self, request: requests.Leaderboard) -> Reply:
        leaderboard = self._services.store.leaderboard
        leaders, own = await leaderboard.top(
            request.limit, self.cashier.wallet, today=request.period == "day"
        )
        return replies.LeaderboardReply(leaders, own or UNSET)

    async def _read(self, read: Callable[[], Awaitable[_T]]) -> _T:
        async with self._share.reads:
            if self._peer.closing or self._peer.is_gone:
                raise not_run()
            return await self.patiently(read)()
