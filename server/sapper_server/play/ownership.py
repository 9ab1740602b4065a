"""Which connection owns each wallet, and how another takes it over."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import msgspec

from sapper_engine.errors import Refused
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.requests import Hello
from sapper_server.errors import Replaced, Unavailable
from sapper_server.play.peer import Peer
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.ledger import Damaged
from sapper_server.store.books.wallet import Wallet
from sapper_server.store.peers.heartbeat import Heartbeat
from sapper_server.store.peers.leases import worker_of
from sapper_server.tasks import within

BY_OPERATOR = CloseCode.STORE_AWAY, "the operator has changed this wallet"
_CLOSINGS = {
    "replaced": Replaced.closing,
    "operator": BY_OPERATOR,
    "silence": (CloseCode.STORE_AWAY, "this server was away from the store for too long"),
}


class Evict(msgspec.Struct):
    """Asks a worker to end one of its connections, whose wallet is wanted or has been taken."""

    owner: str
    wallet_id: str
    cause: Literal["replaced", "operator", "silence"]

    def send(self, store: Store) -> None:
        store.bus.send(worker_of(self.owner), self)


class Ownership:
    def __init__(
        self, store: Store, heartbeat: Heartbeat, settings: Settings, new_seed: Callable[[], str]
    ) -> None:
        self._store, self._heartbeat, self._settings, self._new_seed = store, heartbeat, settings, new_seed
        # This worker's connections, by their names as owners. Each stays until Redis has all that it did.
        self.owners: dict[str, Peer] = {}
        # The wallet that each has last tried to claim.
        self._claimed: dict[str, str] = {}
        store.bus.on(Evict, self._evict)

    def register(self, peer: Peer) -> str:
        owner = f"{self._store.worker}/{secrets.token_hex(12)}"
        self.owners[owner] = peer
        return owner

    async def unregister(self, owner: str, *, has_released: bool) -> None:
        try:
            if (wallet_id := self._claimed.pop(owner, None)) and not has_released:
                await self._release(owner, wallet_id)
        finally:
            del self.owners[owner]

    async def open_wallet(self) -> str:
        """Returns its token."""
        token, settings = secrets.token_hex(24), self._settings
        await within(settings.patience_seconds, self._store.wallets.create(token, settings.limits.wallets))
        return token

    async def take_over(self, owner: str, token: str, hello: Hello) -> Wallet:
        """Make a connection the wallet's owner, once the one before has let go or has died."""
        wallets, peer, pause = self._store.wallets, self.owners[owner], 0.002
        wallet = await within(self._settings.patience_seconds, wallets.find(token))
        leases: dict[str, float] = {}
        # One that has left meanwhile must not push out the connection that came after it.
        while not (peer.closing or peer.is_gone):
            may_replace = hello.replace in (True, wallet.connection_id) or await self._has_left(
                wallet, leases
            )
            if may_replace and await self._is_free(wallet):
                self._claimed[owner] = wallet.id
                name = hello.name or ("" if hello.forget_name else wallet.name)
                if claimed := await wallets.claim(wallet, owner, name, self._new_seed()):
                    return claimed
            await asyncio.sleep(pause)
            pause = min(2 * pause, 0.1)
            wallet = await wallets.find(token)
        raise Unavailable("the connection closed before the wallet was free")

    async def is_gone(self, owner: str) -> bool:
        """For certain: its connection has ended here, or its worker's lease has lapsed."""
        if worker_of(owner) == self._store.worker:
            return owner not in self.owners
        return await self._heartbeat.has_died(worker_of(owner), leases=1)

    async def _is_free(self, wallet: Wallet) -> bool:
        """An owner that lives must let go first, since a move may be on its way to Redis.

        Otherwise a player could make a losing move slow, and wipe it out with a second connection.
        """
        if not wallet.owner:
            return True
        Evict(wallet.owner, wallet.id, "replaced").send(self._store)
        worker = worker_of(wallet.owner)
        return worker != self._store.worker and await self._heartbeat.has_died(worker)

    async def _has_left(self, wallet: Wallet, leases: dict[str, float]) -> bool:
        """False while it is too soon to tell, and refused if the owner is live.

        A lease outlasts its worker, so only a renewal shows life. `leases` keeps what was seen at first.
        """
        owner, worker = wallet.owner, worker_of(wallet.owner)
        if not owner or worker == self._store.worker:
            peer = self.owners.get(owner)
            if peer is None or peer.closing or peer.is_gone:
                return True
        elif (until := (await self._store.leases.of(worker)).until) <= leases.setdefault(owner, until):
            return await self._heartbeat.has_died(worker)
        raise Refused("in_use", "another connection is using this wallet")

    async def _release(self, owner: str, wallet_id: str) -> None:
        """As the store has it. If this fails, the next `hello` or the watchlist comes back to it."""
        with suppress(Damaged, Unavailable):
            wallet, _ = await self._store.wallets.read(wallet_id)
            if wallet and wallet.owner == owner:
                await self._store.wallets.release(wallet)

    def _evict(self, message: Evict) -> None:
        if peer := self.owners.get(message.owner):
            peer.close(*_CLOSINGS[message.cause])
        else:
            # A failover can bring back an owner whose connection is long gone.
            self._store.tasks.spawn(self._release(message.owner, message.wallet_id))
