"""Keeping each ledger between its limit and a quarter more."""

import asyncio

from sapper_server.errors import Unavailable
from sapper_server.monitoring import log
from sapper_server.store.books.ledger import Damaged
from sapper_server.store.books.wallets import Wallet, Wallets
from sapper_server.tasks import Tasks


class LedgerCompactor:
    def __init__(self, wallets: Wallets, tasks: Tasks, entries: int) -> None:
        self._wallets = wallets
        self._tasks = tasks
        self._keep = entries
        # Bots fill their ledgers in step, and reading them all at once would take memory and stall play.
        self._turns = asyncio.Semaphore(4)

    def check(self, wallet: Wallet) -> None:
        if wallet.last - wallet.compacted > self._keep + self._keep // 4:
            wallet.compacted = wallet.last - self._keep
            self._tasks.spawn(self._compact(wallet.id, wallet.compacted))

    async def _compact(self, wallet_id: str, through: int) -> None:
        try:
            async with self._turns:
                await self._wallets.compact(wallet_id, through)
        except (Damaged, Unavailable) as error:
            log.warning("a ledger is damaged, and is kept whole", wallet=wallet_id, detail=str(error))
