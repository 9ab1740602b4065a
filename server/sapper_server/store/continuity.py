"""Noticing that Redis has been emptied, or has gone back to an earlier state, under a running server."""

from sapper_server import log
from sapper_server.store import keys
from sapper_server.store.link import Link, Script

_KEPT_SECONDS = 7 * 86_400

# A repeat only counts further, so a count that has not risen means a loss.
_COUNT = Script("""
local count = (tonumber(redis.call('GET', KEYS[2])) or 0) + 1
redis.call('SET', KEYS[2], count, 'EX', ARGV[2])
return {count, redis.call('SET', KEYS[1], ARGV[1], 'NX', 'GET')}
""")


class Continuity:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._count = 0

    async def has_lost_data(self, worker: str) -> bool:
        """Since the last call. An emptied Redis is made a store again, since play goes on there."""
        count, found = await self._link.run(
            _COUNT, [keys.FORMAT, keys.pulse(worker)], keys.FORMAT_VERSION, _KEPT_SECONDS
        )
        has_lost, self._count = found is None or count <= self._count, count
        if has_lost:
            log.warning("Redis has lost data: it was emptied, or went back in time. Run `sapper reconcile`")
        if found not in (None, str(keys.FORMAT_VERSION).encode()):
            log.seldom("Redis now holds a store of another format: stop this server")
        return has_lost
