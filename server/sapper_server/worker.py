"""One process's share of a server: its connections, and the parts that they have in common."""

import asyncio
import itertools
import secrets
import socket
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from sapper_engine.rules.round import Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant
from sapper_server import feed, log
from sapper_server.admission import Admission
from sapper_server.connection import Connection
from sapper_server.errors import Unavailable
from sapper_server.figures import Figures
from sapper_server.guides import Guides
from sapper_server.health import GRACE_SECONDS, Health, store_health
from sapper_server.monitor import Monitor
from sapper_server.offer import Offer
from sapper_server.peer import Closing
from sapper_server.reaper import Reaper
from sapper_server.session import Session
from sapper_server.settings import Settings
from sapper_server.shelf import Shelf
from sapper_server.store import Store
from sapper_server.store.account import Account
from sapper_server.store.leases import new_worker_id
from sapper_server.store.link import Endpoint, Link
from sapper_server.tables.owner import Tables
from sapper_server.tables.rooms import Rooms
from sapper_server.tasks import Tasks, persistently, within
from sapper_server.upkeep import Folder, Standings

_T = TypeVar("_T")
_TICK_SECONDS = 0.1


def os_seed() -> str:
    return secrets.token_hex(32)


class Worker:
    def __init__(
        self,
        settings: Settings,
        games: Mapping[str, Variant],
        store: Store,
        tasks: Tasks,
        shelves: Sequence[Shelf],
        new_seed: Callable[[], str],
    ) -> None:
        self.id = new_worker_id()
        self.settings = settings
        self.limits = settings.limits
        self.games = games
        self.offer = Offer(games, store.bus)
        self.new_seed = new_seed
        self.store = store
        self.tasks = tasks
        self.connections: set[Connection] = set()
        # By owner. A session outlives its connection until its money is settled.
        self.sessions: dict[str, Session] = {}
        self.admission = Admission(settings)
        self.monitor = Monitor(shelves, games)
        self.reaper = Reaper(self)
        self.feed = feed.Feed(store.bus)
        self.standings = Standings(store)
        self.guides = Guides()
        self.tables = Tables(self)
        self.rooms = Rooms(self)
        self._folder = Folder(store, tasks, self.limits.ledger_entries)
        self._numbers = itertools.count(1)
        self._ticked_at = time.monotonic()
        self._stopping = False

    def register(self, session: Session) -> str:
        owner = f"{self.id}/{next(self._numbers)}"
        self.sessions[owner] = session
        self.monitor.own.connections += 1
        return owner

    async def patiently(self, work: Awaitable[_T]) -> _T:
        return await within(self.settings.patience_seconds, work)

    def round_ended(self, account: Account, rules: Rules, status: Status, payout: int) -> None:
        """Redis has a round's end, so now it may be counted and shown."""
        self.monitor.own.count_round(rules.name, status, rules.stake, payout)
        self.feed.offer(account.name, rules, status, payout)
        self._folder.check(account)
        if account.name:
            self.standings.touch(account.id)

    def health(self) -> Health:
        if self._stopping:
            return Health("stopping")
        # The heartbeat itself may be a tenth of a lease away.
        waited = max(self.reaper.silence - self.settings.lease_seconds / 10, self.store.writer.longest_wait())
        return store_health(self.store.link, waited, self.settings.patience_seconds)

    async def figures(self) -> Figures:
        """The whole server's figures, once every worker has had a tick to share its own."""
        if self.settings.workers > 1:
            await asyncio.sleep(1.5 * _TICK_SECONDS)
        self.monitor.share(len(self.tables))
        return self.monitor.combined()

    async def start(self) -> None:
        every, limits = self.tasks.every, self.limits
        self._ticked_at = time.monotonic()
        every(_TICK_SECONDS, self._tick)
        every(
            min(
                1,
                limits.hello_seconds / 2,
                limits.idle_seconds / 2,
                limits.round_seconds / 2,
                limits.ping_seconds / 2,
            ),
            self._check_clocks,
        )
        every(feed.BEAT_SECONDS, self.feed.beat)
        every(0.5, self.standings.catch_up)
        every(0.5, self.tables.post_listings)
        every(self.settings.lease_seconds / 10, self.tables.beat)
        every(self.settings.lease_seconds / 10, self.rooms.beat)
        every(1, self._check_alarm)
        self.tasks.spawn(persistently(self.store.index.confirm_all))
        joining = [self.tasks.spawn(self.store.bus.listen(self.id)), self.tasks.spawn(self.reaper.start())]
        # A worker that replaces another during an outage must still answer /healthz.
        await asyncio.wait(joining, timeout=GRACE_SECONDS)

    async def stop(self) -> None:
        """Bank or void the open rounds, and say goodbye, all within the deadline."""
        self._stopping = True
        self.tables.wind_up()
        for connection in list(self.connections):
            connection.close(Closing.SHUTDOWN, "the server is shutting down")
        try:
            await within(self.settings.shutdown_seconds, self._drain())
        except Unavailable:
            log.warning(
                "stopping before all was settled: the next server voids the rest", sessions=len(self.sessions)
            )
        self.guides.close()

    async def _drain(self) -> None:
        while self.sessions or self.tables or self.connections:  # noqa: ASYNC110 (many things, once)
            await asyncio.sleep(0.01)
        with suppress(Unavailable):
            await within(1, self._sign_off())

    async def _sign_off(self) -> None:
        await self.standings.catch_up()
        await self.tables.post_listings()
        await self.store.leases.resign(self.id)

    def _tick(self) -> None:
        then, self._ticked_at = self._ticked_at, time.monotonic()
        self.monitor.own.loop_lag.observe(max(0, self._ticked_at - then - _TICK_SECONDS))
        self.monitor.share(len(self.tables))
        if self.store.writer.longest_wait() > self.settings.patience_seconds:
            self.store.writer.stop_waiting(self.settings.patience_seconds)

    async def _check_clocks(self) -> None:
        for count, connection in enumerate(list(self.connections), 1):
            connection.check_clocks(time.monotonic())
            if count % 500 == 0:
                await asyncio.sleep(0)

    def _check_alarm(self) -> None:
        self.monitor.combined()


@asynccontextmanager
async def running(
    settings: Settings,
    games: Mapping[str, Variant],
    redis: Endpoint,
    sockets: Sequence[socket.socket],
    *,
    shelves: Sequence[Shelf] = (),
    tls: ssl.SSLContext | None = None,
    new_seed: Callable[[], str] = os_seed,
) -> AsyncIterator[Worker]:
    """A worker that serves on listening sockets. It pools its figures on `shelves`, its own first."""
    link, tasks = Link(redis, settings.replicas), Tasks()
    try:
        worker = Worker(settings, games, Store(link, tasks), tasks, shelves or [Shelf()], new_seed)
        await worker.start()
        loop = asyncio.get_running_loop()
        listeners = [
            await loop.create_server(
                lambda: Connection(worker),
                sock=listening,
                backlog=socket.SOMAXCONN,
                ssl=tls,
                ssl_handshake_timeout=settings.limits.hello_seconds if tls else None,
            )
            for listening in sockets
        ]
        try:
            yield worker
        finally:
            for listener in listeners:
                listener.close()
            await worker.stop()
    finally:
        await tasks.stop()
        await link.aclose()
