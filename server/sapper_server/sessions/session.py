"""A connection's life in the house: its `hello`, its frames, and what becomes of its round at the end."""

from contextlib import suppress
from functools import partial

from msgspec import UNSET

from sapper_engine import protocol
from sapper_engine.errors import Refused
from sapper_engine.protocol import requests, shapes
from sapper_engine.protocol.encoding import Encoding
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import HelloReply, Reply
from sapper_server.errors import Replaced, Unavailable
from sapper_server.play.ownership import BY_OPERATOR
from sapper_server.play.peer import Peer
from sapper_server.sessions.frames import answer
from sapper_server.sessions.player import Player
from sapper_server.sessions.services import Later, Services
from sapper_server.store.books.writer import Kind
from sapper_server.tasks import within

# A client's close with 1000, or with no code.
_ON_PURPOSE = (1000, 1005)


class Session:
    __slots__ = ("_address", "_owner", "bucket", "peer", "player", "services", "share")

    def __init__(self, services: Services, peer: Peer, address: str | None) -> None:
        self.services, self.peer, self._address = services, peer, address
        self.share = services.allowances.share(address)
        self.bucket = services.allowances.request_bucket(address)
        self._owner = services.ownership.register(peer)
        self.player: Player | None = None

    @property
    def has_greeted(self) -> bool:
        return self.player is not None

    def receive(self, data: bytes, encoding: Encoding) -> None:
        self.share.run(partial(answer, self, data, encoding))

    def check_clocks(self) -> None:
        if self.player and self.player.solo.is_overdue:
            self.peer.close(CloseCode.LIMIT, "a round was open for too long")

    def end(self, close_code: int | None) -> None:
        self.services.store.tasks.spawn(self._end(close_code))

    def run_as_stranger(self, request: requests.AnyRequest) -> Reply | Later:
        match request:
            case requests.Hello():
                return partial(self._hello, request)
            case requests.Games():
                return self.services.games()
        raise Refused("hello_first", "say `hello` first: only `games` may come before it")

    async def _hello(self, request: requests.Hello) -> Reply:
        services, token = self.services, request.token
        if token is None:
            services.allowances.allow_new_wallet(self._address)
            token = await services.ownership.open_wallet()
        return await within(services.settings.takeover_seconds, self._welcome(token, request))

    async def _welcome(self, token: str, request: requests.Hello) -> HelloReply:
        services = self.services
        wallet = await services.ownership.take_over(self._owner, token, request)
        stake, found, table = wallet.open and wallet.open.stake, None, None
        await services.waiting.watch(wallet.id, soon=bool(stake and stake.board))
        player = self.player = Player(services, self.peer, self.share, wallet, request)
        if stake and stake.board:
            table, found = await services.tables.come_back(player.guest, stake, resume=request.resume)
        elif stake:
            reason = services.waiting.why_it_ends(wallet) or (None if request.resume else "not_resumed")
            found = await self.share.call(
                partial(player.solo.end_waiting, reason) if reason else player.solo.resume
            )
        if wallet.name or request.forget_name:
            services.store.leaderboard.touch(wallet.id)
        return HelloReply(
            protocol=protocol.VERSION,
            player=shapes.Player(wallet.id, wallet.name or None),
            token=token,
            balance=wallet.balance,
            commitment=player.solo.seeds.commitment,
            connection=wallet.connection_id,
            key=services.key.thumbprint,
            round=found or UNSET,
            table=table or UNSET,
        )

    async def _end(self, close_code: int | None) -> None:
        """No frame is running. The round ends or is left to wait, and the wallet is given up."""
        services, player, has_released = self.services, self.player, False
        try:
            if player:
                services.results.feed.listeners.discard(player.outlet)
                await self._leave(player, close_code)
                # Writes keep their order, so this waits for any that the player gave up on.
                with suppress(Replaced, Unavailable):
                    await player.cashier.commit(Kind.RELEASE)
                    has_released = True
        finally:
            await services.ownership.unregister(self._owner, has_released=has_released)

    async def _leave(self, player: Player, close_code: int | None) -> None:
        is_servers_fault = bool(self.peer.closing and self.peer.closing[0].is_servers_fault)
        # A proxy that is reloaded closes with a code of its own.
        is_dropped = player.on_drop == "forfeit" or (player.on_drop == "bank" and close_code is None)
        reason: shapes.Reason | None = None
        if close_code in _ON_PURPOSE:
            reason = "left"
        elif player.solo.is_overdue:
            reason, is_servers_fault = "expired", False
        elif is_dropped and not is_servers_fault:
            reason = "dropped"
        if player.member:
            # The table knows the player by a name that the operator may have changed.
            waits = reason in (None, "expired") and self.peer.closing != BY_OPERATOR
            await player.member.depart(waits=waits)
        banks = reason == "dropped" and player.on_drop == "bank"
        player.solo.leave(reason, banks=banks, is_servers_fault=is_servers_fault)
