"""Every change of money goes through here: one script call carries the writes of a whole loop tick."""

import asyncio
import time
from collections import deque
from itertools import chain, islice
from typing import Literal

import msgspec

from sapper_server.errors import Replaced, StoreFull, Unavailable
from sapper_server.monitoring import log
from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.rights import lua_requiring
from sapper_server.tasks import Tasks

# plain: someone is waiting, and is told if it takes too long. optional: the same, and a full Redis may
# turn it down. final: it is waited for however long it takes. evict: the same, and it shuts the owner out.
Kind = Literal["plain", "optional", "final", "evict"]

_BATCH = 500
_STORED, _REPLACED, _CONFLICT, _FULL = range(4)
_ERRORS = {_REPLACED: Replaced, _CONFLICT: Unavailable, _FULL: StoreFull}

# A write names the entry and the balance that it follows, so a repeat, however late, changes nothing.
# Amounts come as decimal strings and Lua does no sums. A script has no rollback, so each write checks
# first, and a damaged key fails only its own wallet.
_WRITE = (
    lua_requiring("RPUSH", "HSET")
    + """
local results = {}
for i, write in ipairs(cmsgpack.unpack(ARGV[1])) do
  local owner, last, balance, new_last, new_balance, stake, entries, kind = unpack(write)
  local key = KEYS[2 * i - 1]
  local wallet = redis.pcall('HMGET', key, 'owner', 'last', 'balance')
  local result = 2
  if wallet[1] ~= owner then
    if wallet[1] and wallet[1] ~= '' then result = 1 end
  elseif wallet[2] == last and wallet[3] == balance then
    if kind == 'optional' and ARGV[2] == 'full' then
      result = 3
    elseif #entries == 0 or type(redis.pcall('RPUSH', KEYS[2 * i], unpack(entries))) == 'number' then
      redis.call('HSET', key, 'last', new_last, 'balance', new_balance, 'stake', stake)
      if kind == 'evict' then redis.call('HSET', key, 'owner', '') end
      result = 0
    end
  elseif (tonumber(wallet[2]) or 0) >= tonumber(new_last) then
    -- A repeat. It writes all the same, to give WAIT something to wait for.
    redis.call('HSET', key, 'owner', owner)
    result = 0
  end
  results[i] = result
end
return results
"""
)
_WRITE_WITH_ROOM = Script(_WRITE, needs_room=True)
_WRITE_ANYWAY = Script(_WRITE)


class Write(msgspec.Struct, array_like=True, gc=False):
    owner: str
    last: str
    balance: str
    new_last: str
    new_balance: str
    open_stake: str
    entries: list[str]
    kind: Kind


class _Queued(msgspec.Struct, gc=False):
    keys: tuple[str, str]
    write: Write
    stored: asyncio.Future[None]
    since: float


class Writer:
    def __init__(self, client: RedisClient, tasks: Tasks) -> None:
        self._client = client
        self._tasks = tasks
        # A lane keeps its order. One script can't span a cluster's slots, so there each wallet has its own.
        self._lanes: dict[str, deque[_Queued]] = {}
        self._create_future = asyncio.get_running_loop().create_future

    def submit(self, keys: tuple[str, str], write: Write) -> asyncio.Future[None]:
        """Queue a write. It is retried until Redis has answered, whatever becomes of the future."""
        name = keys[0] if self._client.clustered else ""
        lane = self._lanes.get(name)
        if lane is None:
            lane = self._lanes[name] = deque()
            self._tasks.spawn(self._drain(name, lane))
        stored = self._create_future()
        lane.append(_Queued(keys, write, stored, time.monotonic()))
        return stored

    def longest_wait(self) -> float:
        now = time.monotonic()
        return max((now - lane[0].since for lane in self._lanes.values() if lane), default=0)

    def stop_waiting(self, seconds: float) -> None:
        """Tell those who have waited this long that the outcome is unknown. One sweep saves a timer each."""
        if self.longest_wait() <= seconds:
            return
        cutoff = time.monotonic() - seconds
        for queued in chain.from_iterable(self._lanes.values()):
            is_awaited = queued.write.kind in ("plain", "optional") and not queued.stored.done()
            if is_awaited and queued.since < cutoff:
                queued.stored.set_exception(Unavailable())

    async def _drain(self, name: str, lane: deque[_Queued]) -> None:
        while lane:
            for result in await self._send(list(islice(lane, _BATCH))):
                queued = lane.popleft()
                stored = queued.stored
                # An eviction often finds that its work is done.
                if result == _CONFLICT and queued.write.kind != "evict":
                    log.seldom("a wallet was voided, rolled back or damaged during play", key=queued.keys[0])
                if stored.done():
                    continue
                if result == _STORED:
                    stored.set_result(None)
                else:
                    stored.set_exception(_ERRORS[result]())
        del self._lanes[name]

    async def _send(self, batch: list[_Queued]) -> list[int]:
        keys = [key for queued in batch for key in queued.keys]
        writes = msgspec.msgpack.encode([queued.write for queued in batch])
        script, room, in_doubt = _WRITE_WITH_ROOM, "", False
        while True:
            try:
                results: list[int] = await self._client.attempt(script, keys, writes, room, replicate=True)
                return results
            except StoreFull:
                script, room = _WRITE_ANYWAY, "" if in_doubt else "full"
            except (ConnectionError, Unavailable):
                # That attempt may still land, so from here on nothing can be called turned down.
                room, in_doubt = "", True
                await asyncio.sleep(0.05)
