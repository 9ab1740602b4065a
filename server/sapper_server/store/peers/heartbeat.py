"""A worker's sign of life in Redis, and what the answers to it say about Redis."""

import time
from contextlib import suppress

from sapper_server.errors import StoreFull
from sapper_server.monitoring import log
from sapper_server.store import Store, keys
from sapper_server.store.redis.client import Script

_PULSE_SECONDS = 7 * 86_400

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
        self.interval = lease_seconds / 10
        # The workers whose leases had lapsed at the last beat.
        self.lapsed: list[str] = []

    @property
    def silence(self) -> float:
        """How long ago Redis last answered."""
        return time.monotonic() - self._reached_at

    @property
    def is_steady(self) -> bool:
        """An outage lapses every lease, so one counts only once Redis has been back for a whole lease."""
        return self.has_been_steady(self._lease)

    def has_been_steady(self, seconds: float) -> bool:
        return self.silence < self._lease / 2 and self._reached_at - self._steady_since >= seconds

    async def beat(self) -> None:
        lapsed = await self._store.leases.renew(self._store.worker, self._lease)
        if self.silence >= self._lease / 2:
            log.info("Redis answers again", seconds_away=round(self.silence, 1))
            self._steady_since = time.monotonic()
        self._reached_at, self.lapsed = time.monotonic(), lapsed
        await self._probe_memory()

    async def has_lost_data(self) -> bool:
        """Since the last call. An emptied Redis is made a store again, since play goes on there."""
        touched = [keys.FORMAT, keys.pulse(self._store.worker)]
        count, found = await self._store.client.run(_PULSE, touched, keys.FORMAT_VERSION, _PULSE_SECONDS)
        has_lost, self._pulse = found is None or count <= self._pulse, count
        if has_lost:
            log.warning("Redis has lost data: it was emptied, or went back in time. Run `sapper reconcile`")
        if found not in (None, keys.FORMAT_VERSION):
            log.seldom("Redis now holds a store of another format: stop this server")
        return has_lost

    async def _probe_memory(self) -> None:
        with suppress(StoreFull):
            await self._store.client.run(_HAS_ROOM, [keys.LEASES])
            self._store.client.full = False
