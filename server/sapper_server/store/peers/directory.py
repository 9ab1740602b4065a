"""Which worker hosts each table, and what the lobby shows of it."""

import msgspec

from sapper_engine.protocol.tables import TableInfo
from sapper_server.store import keys
from sapper_server.store.peers.leases import LUA_NOW
from sapper_server.store.redis.client import RedisClient, Script

_KEYS = (keys.TABLES, keys.LISTINGS, keys.LEASES)

_LIVE_HOST = f"""{LUA_NOW}
local function live_host(name)
  local host = redis.call('HGET', KEYS[1], name)
  if host and (tonumber(redis.call('ZSCORE', KEYS[3], host)) or 0) >= now then return host end
  redis.call('HDEL', KEYS[1], name)
  redis.call('HDEL', KEYS[2], name)
  return false
end
"""
_CLAIM = Script(f"""{_LIVE_HOST}
local host = live_host(ARGV[1])
if host or redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[3]) then return host end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return ARGV[2]
""")
# An empty listing gives the table up.
_POST = Script(f"""{_LIVE_HOST}
local lost = {{}}
for name, listing in pairs(cmsgpack.unpack(ARGV[2])) do
  local host = live_host(name)
  if host and host ~= ARGV[1] then
    lost[#lost + 1] = name
  elseif listing == '' then
    redis.call('HDEL', KEYS[1], name)
    redis.call('HDEL', KEYS[2], name)
  else
    redis.call('HSET', KEYS[1], name, ARGV[1])
    redis.call('HSET', KEYS[2], name, listing)
  end
end
return lost
""")
_LIST = Script(f"""{_LIVE_HOST}
local hosts, is_live = redis.call('HGETALL', KEYS[1]), {{}}
for i = 1, #hosts, 2 do
  is_live[hosts[i + 1]] = is_live[hosts[i + 1]] or live_host(hosts[i])
end
return redis.call('HVALS', KEYS[2])
""")


class Directory:
    def __init__(self, client: RedisClient) -> None:
        self._client = client

    async def claim(self, table: str, worker: str, most_tables: int) -> str | None:
        """The table's host, which is `worker` if it had none. None if there is no room for it."""
        host = await self._client.run(_CLAIM, _KEYS, table, worker, most_tables)
        return host.decode() if host else None

    async def post(self, worker: str, listings: dict[str, TableInfo | None]) -> list[str]:
        """Update a worker's tables, and return those that another worker has taken since."""
        texts = {
            name: msgspec.json.encode(shown).decode() if shown else "" for name, shown in listings.items()
        }
        lost = await self._client.run(_POST, _KEYS, worker, msgspec.msgpack.encode(texts))
        return [name.decode() for name in lost]

    async def listings(self) -> list[TableInfo]:
        texts = await self._client.run(_LIST, _KEYS)
        return msgspec.json.decode(b"[%b]" % b",".join(texts), type=list[TableInfo])
