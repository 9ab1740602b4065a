"""Named wallets by net profit. It is derived from the ledgers, so it may lag, and can be rebuilt."""

import msgspec

from sapper_engine.rules.contract import Fields
from sapper_server.store import keys
from sapper_server.store.ledger import DAY_MS, Totals, now
from sapper_server.store.link import Link, Script
from sapper_server.store.wallets import Wallets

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


class Leaderboard:
    def __init__(self, link: Link, wallets: Wallets) -> None:
        self._link = link
        self._wallets = wallets

    async def refresh(self, wallet_id: str) -> None:
        """Bring a wallet's standing up to the end of its ledger."""
        held = await self._link.run(_GET, [keys.STANDINGS], wallet_id)
        found = await self._wallets.total(wallet_id, _decode(held).totals if held else None)
        if found is None or not found[0].name or not found[1].rounds:
            return
        wallet, totals = found
        await self._link.run(
            _PUT,
            [keys.STANDINGS, keys.leaders(None), keys.leaders(totals.day)],
            wallet_id,
            totals.number,
            msgspec.json.encode(_Standing(wallet_id, wallet.name, totals)),
            totals.profit,
            totals.day_profit,
            (totals.day + 2) * DAY_MS,
        )

    async def top(self, limit: int, *, today: bool) -> list[Fields]:
        ranking = keys.leaders(now() // DAY_MS if today else None)
        return [
            {
                "id": standing.id,
                "name": standing.name,
                "profit": standing.totals.day_profit if today else standing.totals.profit,
                "rounds": standing.totals.day_rounds if today else standing.totals.rounds,
            }
            for standing in map(
                _decode, filter(None, await self._link.run(_TOP, [keys.STANDINGS, ranking], limit))
            )
        ]

    async def clear(self) -> None:
        await self._link.run(_CLEAR, [keys.STANDINGS, keys.leaders(None), keys.leaders(now() // DAY_MS)])


_decode = msgspec.json.Decoder(_Standing).decode
