"""Every move and every change of money goes through here. One script call carries many wallets' writes."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any

import msgspec

from sapper_server.errors import Replaced, StoreFull, Unavailable
from sapper_server.monitoring import log
from sapper_server.store.books.ledger import encode
from sapper_server.store.books.wallet import Wallet
from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.era import LUA_ERA
from sapper_server.store.redis.rights import lua_requiring
from sapper_server.store.redis.router import settling

# It is called once, with None if Redis has the write.
Done = Callable[[Exception | None], None]


class Kind(IntEnum):
    PLAIN = 0  # a player is waiting, and is told if it takes too long
    OPTIONAL = 1  # the same, and a full Redis may turn it down
    PATIENT = 2  # it is waited for however long it takes
    RELEASE = 3  # the same, and it shuts the owner out


_BATCH = 500
_RETRY_SECONDS = 0.05
_STORED, _REPLACED, _CONFLICT, _FULL = range(4)
_ERRORS = {_REPLACED: Replaced, _CONFLICT: Unavailable, _FULL: StoreFull}

# A write names the version that it follows, so a repeat, however late, changes nothing. An owner whose write
# follows has missed nothing, so its round belongs to this era. A release vouches for nothing.
# A script has no rollback, so each write checks first, and a damaged key fails only its own wallet.
_WRITE = f"""{lua_requiring("RPUSH", "HSET")}{LUA_ERA}
local function whole(number) return string.format('%d', number) end
local results, now = {{}}, era()
for i, write in ipairs(cmsgpack.unpack(ARGV[1])) do
  local kind, owner, version, before, round, entries, balance, stake, last, repeated, seed = unpack(write)
  local key, releases = KEYS[2 * i - 1], kind == {Kind.RELEASE}
  local held = redis.pcall('HMGET', key, 'owner', 'version', 'era', 'balance')
  local result, its_version = {_CONFLICT}, tonumber(held[2]) or 0
  if held[1] ~= owner then
    if held[1] and held[1] ~= '' then result = {_REPLACED} end
  elseif its_version == version and tonumber(held[4]) == before then
    if kind == {Kind.OPTIONAL} and ARGV[2] == 'full' then
      result = {_FULL}
    elseif not entries then
      redis.call('HSET', key, 'version', whole(version + 1), 'round', round)
      result = {_STORED}
    elseif #entries == 0 or type(redis.pcall('RPUSH', KEYS[2 * i], unpack(entries))) == 'number' then
      redis.call('HSET', key, 'version', whole(version + 1), 'balance', whole(balance), 'stake', whole(stake),
        'last', whole(last), 'repeated', whole(repeated), 'seed', seed, 'round', round)
      result = {_STORED}
    end
  elseif its_version > version and not releases then
    result = {_STORED}
  end
  if result == {_STORED} and releases then
    redis.call('HSET', key, 'owner', '')
  elseif result == {_STORED} and held[3] ~= now then
    redis.call('HSET', key, 'era', now)
  end
  results[i] = result
end
return {{now, string.char(unpack(results))}}
"""
_WRITE_WITH_ROOM = Script(_WRITE, needs_room=True)
_WRITE_ANYWAY = Script(_WRITE)
_pack = msgspec.msgpack.Encoder().encode


class _Queued(msgspec.Struct, gc=False):
    wallet: Wallet
    # As the script takes it, beginning with its kind.
    write: tuple[Any, ...]
    # None once its sender has been told that the outcome is unknown.
    done: Done | None
    since: float


@dataclass(eq=False, slots=True)
class _Lane:
    """Writes that keep their order. The first of them are out, or about to be sent."""

    name: str
    queue: list[_Queued] = field(default_factory=list)
    # An attempt that failed may still land, and from then on nothing in it can be called turned down.
    is_in_doubt: bool = False


class Writer:
    def __init__(self, client: RedisClient) -> None:
        self._client = client
        # All wallets share the lane without a name, where one script may touch them all.
        self._lanes: dict[str, _Lane] = {}
        self._loop = asyncio.get_running_loop()
        self._is_closed = False

    def submit(self, wallet: Wallet, entries: list[str], kind: Kind, done: Done) -> None:
        """Store a wallet as it stands, and the entries that led there, at once and as one.

        It is retried until Redis has answered, even if `done` has been told that it takes too long.
        """
        progress = encode(wallet.open.progress).decode() if wallet.open else ""
        write: tuple[Any, ...] = kind, wallet.owner, wallet.version, wallet.stored_balance, progress
        # Most moves change nothing else.
        if entries or not progress or wallet.balance != wallet.stored_balance:
            write += entries, wallet.balance, wallet.open_stake, wallet.last, wallet.repeated, wallet.seed
        wallet.version, wallet.stored_balance = wallet.version + 1, wallet.balance
        lane = self._lanes.get(wallet.id) or self._lanes.get("")
        if lane is None:
            lane = self._open_lane("" if self._client.spans_slots else wallet.id)
        lane.queue.append(_Queued(wallet, write, done, time.monotonic()))

    def write(self, wallet: Wallet, entries: list[str], kind: Kind) -> asyncio.Future[None]:
        stored = self._loop.create_future()
        self.submit(wallet, entries, kind, settling(stored))
        return stored

    def longest_wait(self) -> float:
        now = time.monotonic()
        return max((now - lane.queue[0].since for lane in self._lanes.values() if lane.queue), default=0)

    def stop_waiting(self, seconds: float) -> None:
        """Tell those who have waited this long that the outcome is unknown. One sweep saves a timer each."""
        if self.longest_wait() <= seconds:
            return
        cutoff = time.monotonic() - seconds
        for queued in [queued for lane in self._lanes.values() for queued in lane.queue]:
            if (done := queued.done) and queued.since < cutoff and queued.write[0] <= Kind.OPTIONAL:
                queued.done = None
                done(Unavailable())

    def close(self) -> None:
        self._is_closed = True

    def _open_lane(self, name: str) -> _Lane:
        lane = self._lanes[name] = _Lane(name)
        self._loop.call_soon(self._send, lane)
        return lane

    def _send(self, lane: _Lane, script: Script = _WRITE_WITH_ROOM) -> None:
        if not lane.queue or self._is_closed:
            del self._lanes[lane.name]
            return
        batch = lane.queue[:_BATCH]
        touched = [key for queued in batch for key in queued.wallet.redis_keys]
        room = "full" if script is _WRITE_ANYWAY and not lane.is_in_doubt else ""
        arguments = _pack([queued.write for queued in batch]), room
        self._client.submit(script, touched, arguments, partial(self._hear, lane), replicate=True)

    def _hear(self, lane: _Lane, reply: tuple[bytes, bytes] | Exception) -> None:
        if isinstance(reply, StoreFull):
            self._send(lane, _WRITE_ANYWAY)
        elif not isinstance(reply, Exception):
            self._loop.call_soon(self._send, lane)
            self._deliver(lane, reply[0].decode(), reply[1])
        elif not lane.name and (isinstance(reply, Unavailable) or not self._client.spans_slots):
            self._split(lane)
        else:
            lane.is_in_doubt = True
            self._loop.call_later(_RETRY_SECONDS, self._send, lane)

    def _deliver(self, lane: _Lane, era: str, results: bytes) -> None:
        batch, lane.queue[: len(results)], lane.is_in_doubt = lane.queue[: len(results)], [], False
        for queued, result in zip(batch, results, strict=True):
            if result == _STORED:
                queued.wallet.era = era
            elif result == _CONFLICT and queued.write[0] != Kind.RELEASE:
                log.seldom("a wallet was taken, rolled back or damaged during play", wallet=queued.wallet.id)
            try:
                if queued.done:
                    queued.done(None if result == _STORED else _ERRORS[result]())
            except Exception as error:
                log.bug("a write was mishandled", error)

    def _split(self, shared: _Lane) -> None:
        """Give each wallet a lane of its own, so that one that Redis won't take holds up no other."""
        del self._lanes[shared.name]
        for queued in shared.queue:
            lane = self._lanes.get(queued.wallet.id) or self._open_lane(queued.wallet.id)
            lane.is_in_doubt = True
            lane.queue.append(queued)
