"""One process's share of a server. It makes the parts, hands each what it needs, and runs them."""

import asyncio
import secrets
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, suppress

from sapper_engine.protocol.errors import CloseCode
from sapper_engine.rules.variant import Variant
from sapper_server.errors import Unavailable
from sapper_server.monitoring import log
from sapper_server.monitoring.monitor import TICK_SECONDS, Monitor
from sapper_server.monitoring.shared_value import SharedValue
from sapper_server.play.feed import Feed
from sapper_server.play.offer import Offer
from sapper_server.play.ownership import Ownership
from sapper_server.play.results import Results
from sapper_server.scheduler import Scheduler
from sapper_server.sessions.session import Services
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.compactor import LedgerCompactor
from sapper_server.store.books.evidence import EvidenceKeeper
from sapper_server.store.books.removal import remove_unused, sweep_seconds
from sapper_server.store.health import GRACE_SECONDS, Health, store_health
from sapper_server.store.peers.heartbeat import Heartbeat
from sapper_server.store.redis.client import Endpoint, RedisClient
from sapper_server.tables.host import TableHost
from sapper_server.tables.lobby import Lobby
from sapper_server.tasks import persistently, within
from sapper_server.transport.admission import Admission
from sapper_server.transport.connection import Connection, Gateway
from sapper_server.transport.greeting import Greeting, Reception
from sapper_server.transport.pages import Pages


class Worker:
    def __init__(
        self,
        settings: Settings,
        games: Mapping[str, Variant],
        store: Store,
        shared: Sequence[SharedValue],
        new_seed: Callable[[], str],
    ) -> None:
        self.settings = settings
        self.store = store
        self.monitor = Monitor(shared, games)
        figures = self.monitor.own
        self.evidence = EvidenceKeeper(store.client, store.worker, self.monitor, games)
        self.heartbeat = Heartbeat(store, settings.lease_seconds)
        self.ownership = Ownership(store, self.heartbeat, figures, settings)
        self.offer = Offer(games, store.bus)
        self.host = TableHost(store, self.heartbeat, games, figures, settings, new_seed)
        self._lobby = Lobby(store, self.heartbeat, self.host, games, settings)
        self._feed = Feed(store.bus)
        compactor = LedgerCompactor(store.wallets, store.tasks, settings.limits.ledger_entries)
        results = Results(self.monitor, self._feed, store.leaderboard, compactor)
        services = Services(
            settings, store, self.ownership, self.offer, results, Scheduler(), self._lobby, new_seed
        )
        self.connections: set[Connection] = set()
        admission = Admission(settings)
        self.gateway = Gateway(settings.limits, admission, services, figures, store.tasks, self.connections)
        pages = Pages(self.health, self.monitor, self.offer, store.tasks, admission.frame_ancestors)
        self.reception = Reception(self.gateway, pages)
        self._stopping = False

    def health(self) -> Health:
        if self._stopping:
            return Health("stopping")
        return store_health(self.store, self.heartbeat, self.settings.patience_seconds)

    async def start(self) -> None:
        store, limits, every = self.store, self.settings.limits, self.store.tasks.every
        clocks = (limits.hello_seconds, limits.idle_seconds, limits.round_seconds, limits.ping_seconds)
        every(min(1, min(clocks) / 2), self._check_clocks)
        every(TICK_SECONDS, self.monitor.tick)
        every(TICK_SECONDS, lambda: store.writer.stop_waiting(self.settings.patience_seconds))
        every(1, self.monitor.readings)
        every(1, self.evidence.exchange)
        for work in (self._feed.beat, store.leaderboard.catch_up, self.host.post_listings):
            every(0.5, work)
        every(self.heartbeat.interval, self.host.beat)
        every(self.heartbeat.interval, self._lobby.beat)
        store.tasks.spawn(persistently(store.index.confirm_all))
        if days := limits.unused_wallet_days:
            every(min(60, sweep_seconds(days)), lambda: remove_unused(store, days))
        joining = map(store.tasks.spawn, (store.bus.listen(), self._take_lease(), self.evidence.exchange()))
        # A worker that replaces another during an outage must still answer /healthz.
        await asyncio.wait(joining, timeout=GRACE_SECONDS)

    async def stop(self) -> None:
        """Bank or void the open rounds, and say goodbye, all within the deadline."""
        self._stopping = True
        self.host.wind_up()
        for greeting in list(self.reception.greetings):
            greeting.close()
        for connection in list(self.connections):
            connection.close(CloseCode.SHUTDOWN, "the server is shutting down")
        try:
            await within(self.settings.shutdown_seconds, self._drain())
        except Unavailable:
            left = len(self.ownership.owners)
            log.warning("stopping before all was settled: the next server voids the rest", sessions=left)

    async def _take_lease(self) -> None:
        for work in (self.heartbeat.beat, self.ownership.void_orphans, self.ownership.tidy_up):
            await persistently(work)
            self.store.tasks.every(self.heartbeat.interval, work)

    async def _check_clocks(self) -> None:
        everyone: list[Greeting | Connection] = [*self.reception.greetings, *self.connections]
        for count, connection in enumerate(everyone, 1):
            connection.check_clocks()
            if count % 500 == 0:
                await asyncio.sleep(0)

    async def _drain(self) -> None:
        while self.ownership.owners or self.host.tables or self.connections:  # noqa: ASYNC110 (many, once)
            await asyncio.sleep(0.01)
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(1):
                await self.store.leaderboard.catch_up()
                await self.host.post_listings()
                await self.store.leases.resign(self.store.worker)
                await self.evidence.exchange()


@asynccontextmanager
async def running(
    settings: Settings,
    games: Mapping[str, Variant],
    redis: Endpoint,
    listening: socket.socket,
    *,
    shared: Sequence[SharedValue] = (),
    tls: ssl.SSLContext | None = None,
    new_seed: Callable[[], str] = lambda: secrets.token_hex(32),
) -> AsyncIterator[Worker]:
    """A worker that serves on a socket. It pools its figures in `shared`, its own first."""
    async with aclosing(Store(RedisClient(redis, settings.replicas))) as store:
        worker = Worker(settings, games, store, shared or [SharedValue()], new_seed)
        await worker.start()
        listener = await asyncio.get_running_loop().create_server(
            lambda: Greeting(worker.reception),
            sock=listening,
            backlog=socket.SOMAXCONN,
            ssl=tls,
            ssl_handshake_timeout=settings.limits.hello_seconds if tls else None,
        )
        try:
            yield worker
        finally:
            listener.close()
            await worker.stop()
