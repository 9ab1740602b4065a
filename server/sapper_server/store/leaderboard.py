"""Named wallets by net profit. It is derived from the ledgers, so it may lag, and can be rebuilt."""

import asyncio
from contextlib import suppress
from itertools import islice

import msgspec

from sapper_engine.protocol.shapes import Leader
from sapper_server.errors import Unavailable
from sapper_server.store import keys
from sapper_server.store.client import RedisClient, Script
from sapper_server.store.ledger import DAY_MS, Damaged, Totals, now
from sapper_server.store.wallets import Wallets

_RANKED_AT_ONCE = 100

_GET = Script("return redis.call('HGET', KEYS[1], ARGV[1])")
# Absolute figures, and never older ones over newer, so a repeat does no harm.
_PUT = Script("""
local held = redis.call('HGET', KEYS[1], ARGV[1])
if held and cjson.decode(held).totals.number > tonumber(ARGV[2]) then return end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
redis.call('ZADD', KEYS[2], ARGV[4], ARGV[1])
redis.call('ZADD', KEYS[3], ARGV[5], ARGV[1])
redis.call('PEXPIREAT', KEYS[3], ARGV[6])
""")
_TOP = Script("""
local ids = redis.call('ZREVRANGE', KEYS[2], 0, ARGV[1] - 1)
return #ids > 0 and redis.call('HMGET', KEYS[1], unpack(ids)) or {}
""")
_CLEAR = Script("redis.call('UNLINK', unpack(KEYS))")


class _Standing(msgspec.Struct):
    id: str
    name: str
    totals: Totals

    def leader(self, today: bool) -> Leader:
        totals = self.totals
        profit, rounds = (totals.day_profit, totals.day_rounds) if today else (totals.profit, totals.rounds)
        return Leader(self.id, self.name, profit, rounds)


class Leaderboard:
    def __init__(self, client: RedisClient, wallets: Wallets) -> None:
        self._client = client
        self._wallets = wallets
        # In order of first change, so that none waits for ever.
        self._changed: dict[str, None] = {}
        self._busy = asyncio.Lock()

    def touch(self, wallet_id: str) -> None:
        self._changed[wallet_id] = None

    async def catch_up(self) -> None:
        async with self._busy:
            for wallet_id in list(islice(self._changed, _RANKED_AT_ONCE)):
                del self._changed[wallet_id]
                try:
                    # Reporting damage is for the compactor and for `sapper reconcile`.
                    with suppress(Damaged, Unavailable):
                        await self.refresh(wallet_id)
                except asyncio.CancelledError:
                    self.touch(wallet_id)
                    raise

    async def refresh(self, wallet_id: str) -> None:
        """Bring a wallet's standing up to the end of its ledger."""
        held = await self._client.run(_GET, [keys.STANDINGS], wallet_id)
        found = await self._wallets.total(wallet_id, _decode(held).totals if held else None)
        if found is None or not found[0].name or not found[1].rounds:
            return
        wallet, totals = found
        touched = [keys.STANDINGS, keys.leaders(None), keys.leaders(totals.day)]
        standing = msgspec.json.encode(_Standing(wallet_id, wallet.name, totals))
        scores, expiry = (totals.profit, totals.day_profit), (totals.day + 2) * DAY_MS
        await self._client.run(_PUT, touched, wallet_id, totals.number, standing, *scores, expiry)

    async def top(self, limit: int, *, today: bool) -> list[Leader]:
        await self.catch_up()
        ranking = keys.leaders(now() // DAY_MS if today else None)
        found = await self._client.run(_TOP, [keys.STANDINGS, ranking], limit)
        return [_decode(text).leader(today) for text in found if text]

    async def clear(self) -> None:
        await self._client.run(_CLEAR, [keys.STANDINGS, keys.leaders(None), keys.leaders(now() // DAY_MS)])


_decode = msgspec.json.Decoder(_Standing).decode
