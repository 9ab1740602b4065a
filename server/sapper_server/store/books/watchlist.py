"""The wallets that are connected or have a round waiting, each with the time to look at it next.

A wallet is listed before a round can start in it. So whatever becomes of its worker, its round is found.
"""

from sapper_server.store import keys
from sapper_server.store.books.ledger import now
from sapper_server.store.redis.client import RedisClient, Script

# If a worker dies during a look, another takes the wallet up after so long.
_LOOK_MS = 3_000

_WATCH = Script("redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])")
_TAKE = Script("""
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, 100)
for _, id in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], id) end
return due
""")
# A wallet that was listed afresh during the look stays as it was listed.
_PUT_BACK = Script("""
if tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) ~= tonumber(ARGV[2]) then return end
if ARGV[3] then redis.call('ZADD', KEYS[1], ARGV[3], ARGV[1]) else redis.call('ZREM', KEYS[1], ARGV[1]) end
""")


class Watchlist:
    def __init__(self, client: RedisClient) -> None:
        self._client = client

    async def watch(self, wallet_id: str, at: int) -> None:
        await self._client.run(_WATCH, [keys.WATCHLIST], wallet_id, at, replicate=True)

    async def take_due(self) -> tuple[list[str], float]:
        """Some wallets for this worker alone to look at, and the mark with which to put them back."""
        # The half tells it from any time at which a wallet is listed.
        mark = now() + _LOOK_MS + 0.5
        return [each.decode() for each in await self._client.run(_TAKE, [keys.WATCHLIST], now(), mark)], mark

    async def put_back(self, wallet_id: str, mark: float, at: int | None) -> None:
        """With None, it needs no further look."""
        await self._client.run(_PUT_BACK, [keys.WATCHLIST], wallet_id, mark, *([] if at is None else [at]))
