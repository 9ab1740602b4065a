"""Which connection owns each wallet: takeovers, and the voiding of rounds whose owner has died."""

import asyncio
import itertools
import secrets
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from sapper_engine.errors import Refused
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.requests import Hello
from sapper_server.errors import Replaced, Unavailable
from sapper_server.monitoring import log
from sapper_server.monitoring.figures import Figures
from sapper_server.play.peer import Peer
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.ledger import Damaged
from sapper_server.store.books.wallets import Wallet
from sapper_server.store.peers.heartbeat import Heartbeat
from sapper_server.store.peers.leases import worker_of
from sapper_server.tasks import within

# In leases, so three heartbeats: a crash should not keep an idle player out for a whole lease.
_SILENT_WITH_NO_ROUND = 0.3


class Evict(msgspec.Struct):
    """Asks a worker to end one of its connections, whose wallet is wanted or has been taken."""

    owner: str
    wallet_id: str
    voided: bool = False
    # It comes with `voided`, which is what makes the first release bank or void the round too.
    by_operator: bool = False


@dataclass(eq=False)
class Ownership:
    _store: Store
    _heartbeat: Heartbeat
    _figures: Figures
    _settings: Settings

    def __post_init__(self) -> None:
        self._numbers = itertools.count(1)
        # This worker's connections, by their names as owners. Each stays until its money is settled.
        self.owners: dict[str, Peer] = {}
        # The wallets of ended connections that we have yet to let go of, by owner.
        self._left_over: dict[str, str] = {}
        self._store.bus.on(Evict, self._evict)

    def register(self, peer: Peer) -> str:
        owner = f"{self._store.worker}/{next(self._numbers)}"
        self.owners[owner] = peer
        return owner

    async def open_wallet(self) -> str:
        """Returns its token."""
        token, settings = secrets.token_hex(24), self._settings
        await within(settings.patience_seconds, self._store.wallets.create(token, settings.limits.wallets))
        return token

    async def take_over(self, owner: str, token: str, hello: Hello) -> Wallet:
        """Make a connection the wallet's owner, once the round of the one before has ended."""
        store, settings, peer, pause = self._store, self._settings, self.owners[owner], 0.002
        wallet = await within(settings.patience_seconds, store.wallets.find(token))
        await within(settings.patience_seconds, store.leases.hold(owner, wallet.id, settings.lease_seconds))
        expiries: dict[str, float] = {}
        # One that has left meanwhile must not push out the connection that came after it.
        while not (peer.closing or peer.is_gone):
            if hello.replace in (True, wallet.connection_id) or await self._has_left(wallet.owner, expiries):
                name = hello.name or ("" if hello.forget_name else wallet.name)
                if claimed := await self._try_to_claim(wallet, owner, name):
                    return claimed
            await asyncio.sleep(pause)
            pause = min(2 * pause, 0.25)
            wallet = await store.wallets.find(token)
        raise Unavailable("the connection closed before the wallet was free")

    async def let_go(self, owner: str, wallet_id: str) -> None:
        """For a connection that has settled all it could. If Redis has lost a write, void what is left."""
        if await self._release(owner, wallet_id):
            self._left_over.pop(owner, None)
        else:
            self._left_over[owner] = wallet_id

    async def void_orphans(self) -> None:
        """End the rounds of workers whose leases have lapsed."""
        heartbeat, orphans_of = self._heartbeat, self._store.leases.orphans
        for worker in heartbeat.lapsed:
            while heartbeat.is_steady and (orphans := await orphans_of(worker)) and heartbeat.is_steady:
                if not any(await asyncio.gather(*(self._release(*orphan) for orphan in orphans.items()))):
                    break

    async def tidy_up(self) -> None:
        if await self._heartbeat.has_lost_data():
            # An earlier state can hold open rounds whose connections have ended since.
            held = await self._store.leases.held(self._store.worker)
            self._left_over.update({owner: held[owner] for owner in held.keys() - self.owners})
        for owner, wallet_id in list(self._left_over.items()):
            await self.let_go(owner, wallet_id)

    async def _try_to_claim(self, wallet: Wallet, owner: str, name: str) -> Wallet | None:
        """An owner that lives must let go first, even with no stake in Redis: one may be on its way there.

        Otherwise a player could make a lost round slow, and wipe it out with a second connection.
        """
        if wallet.owner:
            worker = worker_of(wallet.owner)
            self._store.bus.send(worker, Evict(wallet.owner, wallet.id))
            if wallet.open_stake and await self._has_died(worker):
                await self._void(wallet.owner, wallet.id)
            if wallet.open_stake or not await self._has_died(worker, _SILENT_WITH_NO_ROUND):
                return None
        return await self._store.wallets.claim(wallet, owner, name)

    async def _has_left(self, owner: str, expiries: dict[str, float]) -> bool:
        """False while it is too soon to tell, and refused if the owner is live.

        A lease outlasts its worker, so only a renewal shows life. `expiries` keeps what was seen at first.
        """
        worker = worker_of(owner)
        if not owner or worker == self._store.worker:
            peer = self.owners.get(owner)
            if peer is None or peer.closing or peer.is_gone:
                return True
        elif (expiry := await self._store.leases.expiry(worker)) <= expiries.setdefault(owner, expiry):
            return await self._has_died(worker)
        raise Refused("in_use", "another connection is using this wallet")

    async def _has_died(self, worker: str, leases: float = 1) -> bool:
        """Whether it has been silent for so many leases."""
        lease = self._settings.lease_seconds
        # In this order, because an outage can come and go during the question.
        is_silent = await self._store.leases.lapses_within(worker, (1 - leases) * lease)
        return is_silent and self._heartbeat.has_been_steady(leases * lease)

    async def _release(self, owner: str, wallet_id: str) -> bool:
        """A wallet that can't be voided yet stays on its worker's list, to be tried again."""
        with suppress(Unavailable):
            if await self._void(owner, wallet_id):
                await self._store.leases.release(owner)
                return True
        return False

    async def _void(self, owner: str, wallet_id: str) -> bool:
        try:
            ended = await self._store.wallets.void(wallet_id, owner)
        except (Damaged, Unavailable) as error:
            log.seldom("can't void a round: run `sapper reconcile`", wallet=wallet_id, detail=str(error))
            return False
        if worker_of(owner) != self._store.worker:
            self._store.bus.send(worker_of(owner), Evict(owner, wallet_id, voided=True))
        if ended:
            stake, end = ended
            self._figures.count_round(stake.game, end.status, stake.amount, end.amount)
            self._store.leaderboard.touch(wallet_id)
            log.info("ended an orphaned round", wallet=wallet_id, status=end.status)
        return True

    def _evict(self, message: Evict) -> None:
        peer = self.owners.get(message.owner)
        if peer and message.by_operator:
            peer.close(CloseCode.STORE_AWAY, "the operator has changed this wallet")
        elif peer and message.voided:
            peer.close(CloseCode.STORE_AWAY, "this server was away from the store for too long")
        elif peer:
            peer.close(*Replaced.closing)
        elif not message.voided:
            # A failover can bring back a round whose connection is long gone.
            self._store.tasks.spawn(self._void(message.owner, message.wallet_id))
