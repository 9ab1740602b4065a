"""Which worker owns each table, and what the lobby shows of it."""

from typing import Any

import msgspec

from sapper_engine.rules.contract import Fields
from sapper_server.store import keys
from sapper_server.store.leases import LUA_NOW
from sapper_server.store.link import Link, Script

_KEYS = (keys.TABLES, keys.LISTINGS, keys.LEASES)

_LIVE_OWNER = f"""{LUA_NOW}
local function live_owner(name)
  local owner = redis.call('HGET', KEYS[1], name)
  if owner and (tonumber(redis.call('ZSCORE', KEYS[3], owner)) or 0) >= now then return owner end
  redis.call('HDEL', KEYS[1], name)
  redis.call('HDEL', KEYS[2], name)
  return false
end
"""
_CLAIM = Script(f"""{_LIVE_OWNER}
local owner = live_owner(ARGV[1])
if owner or redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[3]) then return owner end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return ARGV[2]
""")
# An empty listing gives the table up.
_POST = Script(f"""{_LIVE_OWNER}
local lost = {{}}
for name, listing in pairs(cmsgpack.unpack(ARGV[2])) do
  local owner = live_owner(name)
  if owner and owner ~= ARGV[1] then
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
_LIST = Script(f"""{_LIVE_OWNER}
for _, name in ipairs(redis.call('HKEYS', KEYS[1])) do live_owner(name) end
return redis.call('HVALS', KEYS[2])
""")


class Directory:
    def __init__(self, link: Link) -> None:
        self._link = link

    async def claim(self, table: str, worker: str, most_tables: int) -> str | None:
        """The table's owner, which is `worker` if it had none. None if there is no room for it."""
        owner = await self._link.run(_CLAIM, _KEYS, table, worker, most_tables)
        return owner.decode() if owner else None

    async def post(self, worker: str, listings: dict[str, Fields | None]) -> list[str]:
        """Update a worker's tables, and return those that another worker has taken since."""
        texts = {
            name: msgspec.json.encode(shown).decode() if shown else "" for name, shown in listings.items()
        }
        return [
            name.decode()
            for name in await self._link.run(_POST, _KEYS, worker, msgspec.msgpack.encode(texts))
        ]

    async def listings(self) -> list[Any]:
        return [msgspec.json.decode(text) for text in await self._link.run(_LIST, _KEYS)]
