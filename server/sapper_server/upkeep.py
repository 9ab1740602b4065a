"""Work that follows play at a distance: ranking wallets, and folding their ledgers."""

import asyncio
from contextlib import suppress
from itertools import islice

from sapper_engine.rules.contract import Fields
from sapper_server import log
from sapper_server.errors import Unavailable
from sapper_server.store import Store
from sapper_server.store.account import Account
from sapper_server.store.ledger import Damaged
from sapper_server.tasks import Tasks

_RANKED_AT_ONCE = 100
_FOLDED_AT_ONCE = 4


class Standings:
    def __init__(self, store: Store) -> None:
        self._leaderboard = store.leaderboard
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
                    # Reporting damage is for the fold and for `sapper reconcile`.
                    with suppress(Damaged, Unavailable):
                        await self._leaderboard.refresh(wallet_id)
                except asyncio.CancelledError:
                    self.touch(wallet_id)
                    raise

    async def top(self, limit: int, *, today: bool) -> list[Fields]:
        await self.catch_up()
        return await self._leaderboard.top(limit, today=today)


class Folder:
    """Keeps each ledger between its limit and a quarter more."""

    def __init__(self, store: Store, tasks: Tasks, entries: int) -> None:
        self._wallets = store.wallets
        self._tasks = tasks
        self._keep = entries
        self._most = entries + entries // 4
        # Bots fill their ledgers in step, and reading them all at once would take memory and stall play.
        self._turns = asyncio.Semaphore(_FOLDED_AT_ONCE)

    def check(self, account: Account) -> None:
        if account.last - account.folded > self._most:
            account.folded = account.last - self._keep
            self._tasks.spawn(self._fold(account.id, account.folded))

    async def _fold(self, wallet_id: str, through: int) -> None:
        try:
            async with self._turns:
                await self._wallets.fold(wallet_id, through)
        except (Damaged, Unavailable) as error:
            log.warning("a ledger is damaged, and is kept whole", wallet=wallet_id, detail=str(error))
