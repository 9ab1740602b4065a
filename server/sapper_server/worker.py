"""One process's share of a server. It makes the parts, hands each what it needs, and runs them."""

import asyncio
import secrets
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial

from sapper_engine.rules.variant import Variant
from sapper_server.analysis.guides import Guides
from sapper_server.analysis.offer import Offer
from sapper_server.analysis.pool import Pool
from sapper_server.analysis.rtp_monitor import RtpMonitor
from sapper_server.errors import Unavailable
from sapper_server.monitoring import log
from sapper_server.monitoring.incidents import Replacements
from sapper_server.monitoring.monitor import TICK_SECONDS, Monitor
from sapper_server.monitoring.shared_value import SharedValue
from sapper_server.play.feed import Feed
from sapper_server.play.ownership import Ownership
from sapper_server.play.results import Results
from sapper_server.play.waiting import WaitingRounds
from sapper_server.sessions.rate import Allowances
from sapper_server.sessions.services import Services
from sapper_server.sessions.session import Session
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.compactor import LedgerCompactor
from sapper_server.store.books.removal import remove_unused, sweep_seconds
from sapper_server.store.health import GRACE_SECONDS, Health, store_health
from sapper_server.store.peers.heartbeat import Heartbeat
from sapper_server.store.redis.client import Endpoint, RedisClient
from sapper_server.store.signing import Keys
from sapper_server.tables.lobby import Tables
from sapper_server.tasks import within
from sapper_server.transport.listener import Listener
from sapper_server.transport.reports import Reports


class Worker:
    def __init__(
        self,
        settings: Settings,
        games: Mapping[str, Variant],
        store: Store,
        keys: Keys,
        shared: Sequence[SharedValue],
        replacements: Replacements | None,
        new_seed: Callable[[], str],
    ) -> None:
        self.settings, self.store = settings, store
        self.monitor = Monitor(shared, games)
        figures, limits = self.monitor.own, settings.limits
        self.heartbeat = heartbeat = Heartbeat(store, settings.lease_seconds)
        self.pool = Pool(
            games,
            settings.analysis_processes,
            seconds=settings.analysis_seconds,
            call_seconds=settings.game_seconds,
        )
        self.offer = offer = Offer(games, store, self.pool, settings.states)
        self.rtp = rtp = RtpMonitor(offer, store, figures)
        self._feed = Feed(store.bus)
        compactor = LedgerCompactor(store.client, store.tasks, limits.ledger_entries)
        results = Results(figures, rtp, self._feed, store.leaderboard, compactor)
        self.ownership = Ownership(store, heartbeat, settings, new_seed)
        self.waiting = WaitingRounds(store, heartbeat, self.ownership, results, settings)
        self.tables = Tables(store, heartbeat, offer, rtp, figures, settings, new_seed, self.waiting.settle)
        services = Services(
            settings=settings,
            store=store,
            allowances=Allowances(limits),
            ownership=self.ownership,
            waiting=self.waiting,
            offer=offer,
            guides=Guides(offer, self.pool),
            tables=self.tables,
            results=results,
            key=keys.current,
            new_seed=new_seed,
        )
        reports = Reports(self.health, self.monitor, rtp.readings, rtp.status, replacements)
        self.listener = Listener(settings, partial(Session, services), reports, keys, figures, store.tasks)
        self._stopping = False

    def health(self) -> Health:
        if self._stopping:
            return Health("stopping")
        return store_health(self.store, self.heartbeat, self.settings.patience_seconds)

    async def start(self) -> None:
        store, limits, every = self.store, self.settings.limits, self.store.tasks.every
        every(TICK_SECONDS, self.monitor.tick)
        every(TICK_SECONDS, lambda: store.writer.stop_waiting(self.settings.patience_seconds))
        every(0.5, self._feed.beat)
        every(0.5, store.leaderboard.catch_up)
        every(min(0.5, limits.round_seconds / 4), self.waiting.sweep)
        self.tables.start()
        if days := limits.unused_wallet_days:
            every(min(60, sweep_seconds(days)), lambda: remove_unused(store, days))
        joining = store.bus.listen(), self.heartbeat.start(), self.offer.start(), self.rtp.start()
        # A worker that replaces another during an outage must still answer /healthz.
        await asyncio.wait(map(store.tasks.spawn, joining), timeout=GRACE_SECONDS)

    async def stop(self) -> None:
        """Say goodbye and give every wallet up, all within the deadline. Open solo rounds wait."""
        self._stopping = True
        self.tables.wind_up()
        self.listener.close()
        try:
            await within(self.settings.shutdown_seconds, self._drain())
        except Unavailable:
            left = len(self.ownership.owners)
            log.warning("stopping before all was stored: the next server takes up the rest", sessions=left)
        finally:
            await self.pool.aclose()

    async def _drain(self) -> None:
        while self.ownership.owners or self.listener.connections or not self.tables.is_empty:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(1):
                await self.store.leaderboard.catch_up()
                await self.tables.post_listings()
                await self.store.leases.resign(self.store.worker)
                await self.rtp.catch_up()


@asynccontextmanager
async def running(
    settings: Settings,
    games: Mapping[str, Variant],
    redis: Endpoint,
    listening: socket.socket,
    *,
    keys: Keys,
    shared: Sequence[SharedValue] = (),
    replacements: Replacements | None = None,
    tls: ssl.SSLContext | None = None,
    new_seed: Callable[[], str] = lambda: secrets.token_hex(32),
) -> AsyncIterator[Worker]:
    """A worker that serves on a socket. It pools its figures in `shared`, its own first."""
    async with aclosing(Store(RedisClient(redis, settings.replicas))) as store:
        worker = Worker(settings, games, store, keys, shared or [SharedValue()], replacements, new_seed)
        await worker.start()
        await worker.listener.start(listening, tls)
        try:
            yield worker
        finally:
            await worker.stop()
