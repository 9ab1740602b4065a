"""Who holds a wallet: this worker's lease, takeovers, and the voiding of dead workers' rounds."""

import asyncio
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from sapper_server import log
from sapper_server.errors import Unavailable
from sapper_server.peer import Closing
from sapper_server.store.account import Account
from sapper_server.store.leases import worker_of
from sapper_server.store.ledger import Damaged
from sapper_server.tasks import persistently

if TYPE_CHECKING:
    from sapper_server.session import Session
    from sapper_server.worker import Worker

_BEATS_PER_LEASE = 10


class Evict(msgspec.Struct):
    """Asks a worker to end one of its connections, whose wallet is wanted or has been taken."""

    owner: str
    wallet_id: str
    voided: bool = False


class Reaper:
    def __init__(self, worker: "Worker") -> None:
        self._worker = worker
        self._store = worker.store
        self._lease = worker.settings.lease_seconds
        self._reached_at = self._steady_since = time.monotonic()
        self._lapsed: list[str] = []
        # Wallets of our own ended connections that we have yet to let go of, by owner.
        self._left_over: dict[str, str] = {}
        self._store.bus.on(Evict, self._evict)

    async def start(self) -> None:
        for work in (self._beat, self._reap, self._tidy_up):
            await persistently(work)
            self._worker.tasks.every(self._lease / _BEATS_PER_LEASE, work)

    @property
    def silence(self) -> float:
        """How long ago Redis last answered."""
        return time.monotonic() - self._reached_at

    @property
    def is_steady(self) -> bool:
        """An outage lapses every lease, so one counts only once Redis has been back for a whole lease."""
        return self.silence < self._lease / 2 and self._reached_at - self._steady_since >= self._lease

    async def take_over(self, token: str, session: "Session", name: str | None) -> Account:
        """Make a session the wallet's one connection, once the round of the one before has ended."""
        wallets, owner, pause = self._store.wallets, session.owner, 0.002
        wallet = await self._worker.patiently(wallets.find(token))
        await self._worker.patiently(self._store.leases.hold(owner, wallet.id, self._lease))
        # One that has left meanwhile must not push out the connection that came after it.
        while not (session.closing or session.peer.is_gone):
            if wallet.owner:
                self._store.bus.send(worker_of(wallet.owner), Evict(wallet.owner, wallet.id))
            if not wallet.open_stake:
                if account := await wallets.claim(wallet, owner, name or wallet.name):
                    return account
            # In this order, because an outage can come and go during the question.
            elif await self._store.leases.is_lapsed(worker_of(wallet.owner)) and self.is_steady:
                await self._void(wallet.owner, wallet.id)
            await asyncio.sleep(pause)
            pause = min(2 * pause, 0.25)
            wallet = await wallets.find(token)
        raise Unavailable("the connection closed before the wallet was free")

    async def let_go(self, owner: str, wallet_id: str) -> None:
        """Forget a connection that has settled all it could. If Redis has lost a write, void what is left."""
        if await self._release(owner, wallet_id):
            self._left_over.pop(owner, None)
        else:
            self._left_over[owner] = wallet_id

    async def _beat(self) -> None:
        lapsed = await self._store.leases.renew(self._worker.id, self._lease)
        if self.silence >= self._lease / 2:
            log.info("Redis answers again", seconds_away=round(self.silence, 1))
            self._steady_since = time.monotonic()
        self._reached_at, self._lapsed = time.monotonic(), lapsed
        await self._store.leases.probe_memory()

    async def _reap(self) -> None:
        for worker in self._lapsed:
            while self.is_steady and (orphans := await self._store.leases.orphans(worker)) and self.is_steady:
                if not any(await asyncio.gather(*(self._release(*orphan) for orphan in orphans.items()))):
                    break

    async def _tidy_up(self) -> None:
        worker = self._worker
        if await self._store.continuity.has_lost_data(worker.id):
            # An earlier state can hold open rounds whose connections have ended since.
            held = await self._store.leases.held(worker.id)
            self._left_over.update({owner: held[owner] for owner in held.keys() - worker.sessions})
        for owner, wallet_id in list(self._left_over.items()):
            await self.let_go(owner, wallet_id)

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
        if worker_of(owner) != self._worker.id:
            self._store.bus.send(worker_of(owner), Evict(owner, wallet_id, voided=True))
        if ended:
            stake, outcome = ended
            self._worker.monitor.own.count_round(stake.game, outcome.status, stake.amount, outcome.payout)
            self._worker.standings.touch(wallet_id)
            log.info("ended an orphaned round", wallet=wallet_id, status=outcome.status)
        return True

    def _evict(self, message: Evict) -> None:
        session = self._worker.sessions.get(message.owner)
        if session is None:
            # A failover can bring back a round whose connection is long gone.
            if not message.voided:
                self._worker.tasks.spawn(self._void(message.owner, message.wallet_id))
        elif message.voided:
            session.peer.close(Closing.STORE_AWAY, "this server was away from the store for too long")
        else:
            session.replace()
