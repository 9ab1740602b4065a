"""A worker's sign of life in Redis, and what the answers to it say about Redis and the other workers."""

import time
from contextlib import suppress

from sapper_server.errors import StoreFull
from sapper_server.monitoring import log
from sapper_server.store import Store, keys
from sapper_server.store.redis.client import Script
from sapper_server.tasks import persistently

_PULSE_SECONDS = 7 * 86_400
# As shares of a lease: the time between renewals, a gap in them that means that Redis or this worker was
# away, and the silence after which a worker is taken for dead.
_RENEWAL, _GAP, _DEATH = 0.05, 0.2, 0.25

_HAS_ROOM = Script("return 1", needs_room=True)
# A repeat only counts further, so a count that has not risen means a loss.
_PULSE = Script("""
local count = (tonumber(redis.call('GET', KEYS[2])) or 0) + 1
redis.call('SET', KEYS[2], count, 'EX', ARGV[2])
return {count, redis.call('SET', KEYS[1], ARGV[1], 'NX', 'GET')}
""")


class Heartbeat:
    def __init__(self, store: Store, lease_seconds: float) -> None:
        self._store = store
        self._lease = lease_seconds
        self._reached_at = self._steady_since = time.monotonic()
        self._pulse = 0
        # For other work that keeps in step with the lease.
        self.interval = lease_seconds / 10

    @property
    def silence(self) -> float:
        """How long ago Redis last answered."""
        return time.monotonic() - self._reached_at

    @property
    def is_steady(self) -> bool:
        """An outage lapses every lease, so one counts only once Redis has been back for a whole lease."""
        return self.has_been_steady(self._lease)

    def has_been_steady(self, seconds: float) -> bool:
        return self.silence < _GAP * self._lease and time.monotonic() - self._steady_since >= seconds

    async def start(self) -> None:
        for seconds, work in ((_RENEWAL * self._lease, self._renew), (self.interval, self._check_store)):
            await persistently(work)
            self._store.tasks.every(seconds, work)

    async def has_died(self, worker: str, leases: float = _DEATH) -> bool:
        """Whether it has been silent for so many leases, during which we could reach Redis."""
        lease = await self._store.leases.of(worker)
        # In this order, because an outage can come and go during the question.
        return lease.seconds_left < (1 - leases) * self._lease and self.has_been_steady(leases * self._lease)

    async def _renew(self) -> None:
        await self._store.leases.renew(self._store.worker, self._lease)
        if self.silence >= self._lease / 2:
            log.info("Redis answers again", seconds_away=round(self.silence, 1))
        if self.silence >= _GAP * self._lease:
            self._steady_since = time.monotonic()
        self._reached_at = time.monotonic()

    async def _check_store(self) -> None:
        """An emptied Redis is made a store again, since play goes on there."""
        touched = [keys.FORMAT, keys.pulse(self._store.worker)]
        count, found = await self._store.client.run(_PULSE, touched, keys.FORMAT_VERSION, _PULSE_SECONDS)
        if found is None or count <= self._pulse:
            log.warning("Redis has lost data: it was emptied, or went back in time. Run `sapper reconcile`")
        if found not in (None, keys.FORMAT_VERSION):
            log.seldom("Redis now holds a store of another format: stop this server")
        self._pulse = count
        await self._probe_memory()

    async def _probe_memory(self) -> None:
        with suppress(StoreFull):
            await self._store.client.run(_HAS_ROOM, [keys.LEASES])
            self._store.client.full = False
