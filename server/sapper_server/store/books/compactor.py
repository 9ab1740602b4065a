"""Keeping each ledger between its limit and a quarter more. What goes is checked, and kept as totals."""

import asyncio
from contextlib import suppress

from sapper_server.errors import Unavailable
from sapper_server.monitoring import log
from sapper_server.store import keys
from sapper_server.store.books import ledger
from sapper_server.store.books.ledger import Damaged, Series, Stake
from sapper_server.store.books.wallet import Wallet, read_checkpoint
from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.rights import lua_requiring
from sapper_server.tasks import Tasks

_PAGE = 2_000

_OLDEST = Script("""
local held = redis.call('HMGET', KEYS[1], 'folded', 'checkpoint')
return {tonumber(held[1]) or 0, held[2] or '{}', redis.call('LRANGE', KEYS[2], 0, ARGV[1])}
""")
_COMPACT = Script(f"""{lua_requiring("LTRIM", "HSET")}
if redis.call('HGET', KEYS[1], 'folded') ~= ARGV[1] then return end
redis.call('LTRIM', KEYS[2], tonumber(ARGV[2]) - tonumber(ARGV[1]), -1)
redis.call('HSET', KEYS[1], 'folded', ARGV[2], 'checkpoint', ARGV[3])
""")


class LedgerCompactor:
    """A ledger's weight counts each entry, and each round of a series, since the wallet was opened."""

    def __init__(self, client: RedisClient, tasks: Tasks, keep: int) -> None:
        self._client = client
        self._tasks = tasks
        self._keep = keep
        # Bots fill their ledgers in step, and reading them all at once would take memory and stall play.
        self._turns = asyncio.Semaphore(4)

    def first_due(self, wallet: Wallet) -> int:
        """The weight past which a wallet that was just read is to be compacted."""
        folded = 0
        with suppress(Damaged):
            folded = wallet.compacted_totals().weight
        return folded + self._keep + self._keep // 4

    def begin(self, wallet: Wallet, due: int) -> int:
        """Returns the weight past which it is due again."""
        excess = wallet.weight - due + self._keep // 4
        self._tasks.spawn(self._compact_in_turn(wallet.id, wallet.weight - self._keep, excess))
        return wallet.weight + self._keep // 4

    async def compact(self, wallet_id: str, through: int, entries: int) -> None:
        """Fold entries up to a weight. So many `entries` are read at a time."""
        touched = keys.wallet(wallet_id)
        while True:
            compacted, checkpoint, lines = await self._client.run(_OLDEST, touched, entries)
            totals, is_far_enough = read_checkpoint(checkpoint, compacted), len(lines) <= entries
            for place, entry in enumerate(ledger.decode(lines), 1):
                weight = totals.weight + 1 + (len(entry.rounds) if type(entry) is Series else 0)
                # A stake is never parted from its end.
                if weight > through and not totals.open_stake:
                    is_far_enough = True
                    break
                if type(entry) is not Stake or place < len(lines):
                    totals.apply(entry)
            if totals.number > compacted:
                await self._client.run(_COMPACT, touched, compacted, totals.number, ledger.encode(totals))
            if is_far_enough or totals.weight >= through:
                return

    async def _compact_in_turn(self, wallet_id: str, through: int, excess: int) -> None:
        try:
            async with self._turns:
                await self.compact(wallet_id, through, min(excess, _PAGE))
        except (Damaged, Unavailable) as error:
            log.warning("a ledger is damaged, and is kept whole", wallet=wallet_id, detail=str(error))
