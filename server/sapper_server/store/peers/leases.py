"""Which workers are alive, and which wallets each holds. All times are Redis's own."""

import secrets

from sapper_server.store import keys
from sapper_server.store.redis.client import RedisClient, Script

LUA_NOW = "local clock = redis.call('TIME') local now = clock[1] + clock[2] / 1e6"
# The live workers of the first release, whose ids lack the `w` that ours begin with.
LUA_FIRST_RELEASE = f"""{LUA_NOW}
local function first_release()
  local found = {{}}
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], now, '+inf')) do
    if id:sub(1, 1) ~= 'w' then found[#found + 1] = id end
  end
  return found
end
"""
_LAPSED = f"{LUA_NOW} local lapsed = (tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) or 0) < now"
_RENEWED = f"{LUA_NOW} redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])"

_RENEW = Script(f"""{_RENEWED}
return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, 100)
""")
_LAPSES = Script(f"{LUA_NOW} return (tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) or 0) < now + ARGV[2]")
_EXPIRY = Script("return redis.call('ZSCORE', KEYS[1], ARGV[1])")
_RESIGN = Script("redis.call('ZADD', KEYS[1], 0, ARGV[1])")
# It renews too: after an outage, a player who comes before the next heartbeat must not pass for an orphan.
_HOLD = Script(f"{_RENEWED} redis.call('HSET', KEYS[2], ARGV[3], ARGV[4])")
_RELEASE = Script("redis.call('HDEL', KEYS[1], ARGV[1])")
_HELD = Script("return redis.call('HGETALL', KEYS[1])")
# Nothing once the worker is back. When it holds no more, it is forgotten.
_ORPHANS = Script(f"""{_LAPSED}
if not lapsed then return {{}} end
local held = redis.call('HRANDFIELD', KEYS[2], 200, 'WITHVALUES')
if #held == 0 then redis.call('ZREM', KEYS[1], ARGV[1]) end
return held
""")


def new_worker_id() -> str:
    return f"w{secrets.token_hex(6)}"


def worker_of(owner: str) -> str:
    return owner.partition("/")[0]


class Leases:
    def __init__(self, client: RedisClient) -> None:
        self._client = client

    async def renew(self, worker: str, seconds: float) -> list[str]:
        """Renew a lease, and return the workers whose leases have lapsed."""
        return [name.decode() for name in await self._client.run(_RENEW, [keys.LEASES], worker, seconds)]

    async def lapses_within(self, worker: str, seconds: float) -> bool:
        return bool(await self._client.run(_LAPSES, [keys.LEASES], worker, seconds))

    async def expiry(self, worker: str) -> float:
        return float(await self._client.run(_EXPIRY, [keys.LEASES], worker) or 0)

    async def resign(self, worker: str) -> None:
        await self._client.run(_RESIGN, [keys.LEASES], worker)

    async def hold(self, owner: str, wallet_id: str, seconds: float) -> None:
        """Note a wallet before claiming it, so that its rounds can be found if the worker dies."""
        worker = worker_of(owner)
        touched = [keys.LEASES, keys.holdings(worker)]
        await self._client.run(_HOLD, touched, worker, seconds, owner, wallet_id, replicate=True)

    async def release(self, owner: str) -> None:
        await self._client.run(_RELEASE, [keys.holdings(worker_of(owner))], owner)

    async def orphans(self, worker: str) -> dict[str, str]:
        """Some of the wallets that a lapsed worker held, by owner."""
        return _by_owner(await self._client.run(_ORPHANS, [keys.LEASES, keys.holdings(worker)], worker))

    async def held(self, worker: str) -> dict[str, str]:
        return _by_owner(await self._client.run(_HELD, [keys.holdings(worker)]))


def _by_owner(words: list[bytes]) -> dict[str, str]:
    return {owner.decode(): wallet.decode() for owner, wallet in zip(words[::2], words[1::2], strict=True)}
