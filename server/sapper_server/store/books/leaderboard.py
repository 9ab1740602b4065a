"""Named wallets by net profit. It is derived from the ledgers, so it may lag, and can be rebuilt."""

import asyncio
from contextlib import suppress
from itertools import islice

import msgspec

from sapper_engine.protocol.shapes import Leader, RankedLeader
from sapper_server.errors import Unavailable
from sapper_server.store import keys
from sapper_server.store.books.ledger import DAY_MS, Damaged, Totals, now
from sapper_server.store.books.wallet import Wallet
from sapper_server.store.books.wallets import Wallets
from sapper_server.store.redis.client import RedisClient, Script

_RANKED_AT_ONCE = 100

_GET = Script("return redis.call('HGET', KEYS[1], ARGV[1])")
# Absolute figures, and never older ones over newer, so a repeat does no harm. A wallet that has given up
# its name keeps a standing but no rank, or a late write from before would bring the name back.
_PUT = Script("""
local held = redis.call('HGET', KEYS[1], ARGV[1])
local old, new = held and cjson.decode(held), cjson.decode(ARGV[2])
if old and (old.totals.number > new.totals.number or (old.epoch or 0) > new.epoch) then return end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
for key = 2, 3 do
  if new.name == '' then redis.call('ZREM', KEYS[key], ARGV[1])
  else redis.call('ZADD', KEYS[key], ARGV[key + 1], ARGV[1]) end
end
redis.call('PEXPIREAT', KEYS[3], ARGV[5])
return not held
""")
_DROP = Script("""
redis.call('HDEL', KEYS[1], ARGV[1])
for key = 2, #KEYS do redis.call('ZREM', KEYS[key], ARGV[1]) end
""")
_TOP = Script("""
local ids = redis.call('ZREVRANGE', KEYS[2], 0, ARGV[1] - 1)
return {redis.call('ZREVRANK', KEYS[2], ARGV[2]), redis.call('HMGET', KEYS[1], ARGV[2], unpack(ids))}
""")
_CLEAR = Script("redis.call('UNLINK', unpack(KEYS))")


class _Standing(msgspec.Struct):
    id: str
    name: str
    totals: Totals
    # The wallet's, which rises with each change of name.
    epoch: int = 0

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
        if found is None or not (found[0].public_name or held) or not found[1].rounds:
            return
        wallet, totals = found
        touched = [keys.STANDINGS, keys.leaders(None), keys.leaders(totals.day)]
        standing = msgspec.json.encode(_Standing(wallet_id, wallet.public_name, totals, wallet.epoch))
        scores, expiry = (totals.profit, totals.day_profit), (totals.day + 2) * DAY_MS
        is_new = await self._client.run(_PUT, touched, wallet_id, standing, *scores, expiry)
        # The wallet may have been removed, with its standing, since we read it.
        if is_new and (await self._wallets.read(wallet_id))[0] is None:
            await self.drop(wallet_id)

    async def drop(self, wallet_id: str) -> None:
        """For a wallet that has been removed."""
        await self._client.run(_DROP, _current_keys(), wallet_id, replicate=True)

    async def top(
        self, limit: int, asker: Wallet, *, today: bool
    ) -> tuple[list[Leader], RankedLeader | None]:
        """The best, and the asker's own row."""
        await self.catch_up()
        ranking = keys.leaders(now() // DAY_MS if today else None)
        place, (own, *best) = await self._client.run(_TOP, [keys.STANDINGS, ranking], limit, asker.id)
        leaders = [_decode(text).leader(today) for text in best if text]
        if place is None or own is None:
            return leaders, None
        leader = _decode(own).leader(today)
        if leader.name != asker.public_name:
            # A worker that died took the change with it, and a wallet without a name is not touched by play.
            self.touch(asker.id)
        return leaders, RankedLeader(leader.id, leader.name, leader.profit, leader.rounds, place + 1)

    async def clear(self) -> None:
        await self._client.run(_CLEAR, _current_keys())


def _current_keys() -> list[str]:
    return [keys.STANDINGS, keys.leaders(None), keys.leaders(now() // DAY_MS)]


_decode = msgspec.json.Decoder(_Standing).decode
