"""Where the workers of one server leave their figures for each other."""

from sapper_server.store import keys
from sapper_server.store.link import Link, Script

_EXCHANGE = Script("""
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('EXPIRE', KEYS[1], 3600)
return redis.call('HGETALL', KEYS[1])
""")


class Snapshots:
    def __init__(self, link: Link) -> None:
        self._link = link

    async def exchange(self, server: str, worker: str, snapshot: bytes) -> list[bytes]:
        """Leave one worker's snapshot, and return those of the others, dead ones too."""
        found = await self._link.run(_EXCHANGE, [keys.snapshots(server)], worker, snapshot)
        return [text for name, text in zip(found[::2], found[1::2], strict=True) if name.decode() != worker]
