"""Which workers are alive. Each keeps renewing a lease, and all times are Redis's own."""

import secrets
from typing import NamedTuple

from sapper_server.store import keys
from sapper_server.store.redis.client import RedisClient, Script

LUA_NOW = "local clock = redis.call('TIME') local now = clock[1] + clock[2] / 1e6"

# A lease that has lapsed says no more than none at all.
_RENEW = Script(f"""{LUA_NOW}
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
for _, lapsed in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, 100)) do
  redis.call('ZREM', KEYS[1], lapsed)
end
""")
_ONE = Script(f"{LUA_NOW} return {{tostring(now), redis.call('ZSCORE', KEYS[1], ARGV[1]) or '0'}}")
_LIVE = Script(f"""{LUA_NOW}
return {{tostring(now), redis.call('ZRANGEBYSCORE', KEYS[1], now, '+inf', 'WITHSCORES')}}
""")
_RESIGN = Script("redis.call('ZREM', KEYS[1], ARGV[1])")


class Lease(NamedTuple):
    until: float
    seconds_left: float


def new_worker_id() -> str:
    return f"w{secrets.token_hex(6)}"


def worker_of(owner: str) -> str:
    return owner.partition("/")[0]


class Leases:
    def __init__(self, client: RedisClient) -> None:
        self._client = client

    async def renew(self, worker: str, seconds: float) -> None:
        await self._client.run(_RENEW, [keys.LEASES], worker, seconds)

    async def resign(self, worker: str) -> None:
        await self._client.run(_RESIGN, [keys.LEASES], worker)

    async def of(self, worker: str) -> Lease:
        return _lease(*await self._client.run(_ONE, [keys.LEASES], worker))

    async def is_live(self, owner: str) -> bool:
        """Whether a wallet has an owner, whose worker has a lease."""
        return bool(owner) and (await self.of(worker_of(owner))).seconds_left > 0

    async def live(self) -> dict[str, Lease]:
        now, words = await self._client.run(_LIVE, [keys.LEASES])
        return {
            name.decode(): _lease(now, until) for name, until in zip(words[::2], words[1::2], strict=True)
        }


def _lease(now: bytes, until: bytes) -> Lease:
    return Lease(float(until), float(until) - float(now))
