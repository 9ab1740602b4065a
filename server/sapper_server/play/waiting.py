"""Rounds that wait for their players, and the ending of those that have waited too long."""

import asyncio
from dataclasses import dataclass

from sapper_engine.protocol.shapes import Reason
from sapper_server.errors import Unavailable
from sapper_server.monitoring import log
from sapper_server.play.ownership import Evict, Ownership
from sapper_server.play.results import Results
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.ledger import Damaged, now, round_id
from sapper_server.store.books.unattended import end_unattended
from sapper_server.store.books.wallet import Wallet
from sapper_server.store.peers.heartbeat import Heartbeat


@dataclass(eq=False)
class WaitingRounds:
    _store: Store
    _heartbeat: Heartbeat
    _ownership: Ownership
    _results: Results
    _settings: Settings

    def __post_init__(self) -> None:
        self._round_ms = int(1000 * self._settings.limits.round_seconds)
        self._soon_ms = min(self._round_ms, int(500 * self._settings.lease_seconds))

    def why_it_ends(self, wallet: Wallet) -> Reason | None:
        """For a waiting solo round that nobody may play on."""
        assert wallet.open
        if wallet.may_have_gone_back:
            return "store_went_back"
        return "expired" if now() >= wallet.open.progress.at + self._round_ms else None

    async def watch(self, wallet_id: str, *, soon: bool = False) -> None:
        """A wallet that has been claimed is watched, and `soon` if it has a stake at a table."""
        await self._store.watchlist.watch(wallet_id, now() + (self._soon_ms if soon else self._round_ms))

    async def sweep(self) -> None:
        while True:
            due, mark = await self._store.watchlist.take_due()
            if not due:
                return
            await asyncio.gather(*(self._look_at(wallet_id, mark) for wallet_id in due))

    async def settle(self, wallet_id: str) -> Wallet | None:
        """End a wallet's round if it has no connection and its time has come. Gives the wallet, if it can."""
        store = self._store
        wallet, _ = await store.wallets.read(wallet_id)
        if wallet is None or (wallet.owner and not await self._ownership.is_gone(wallet.owner)):
            return wallet
        owner = wallet.owner
        if wallet.open and (reason := await self._is_due(wallet)):
            if not (ended := await end_unattended(store, wallet, reason)):
                return (await store.wallets.read(wallet_id))[0]
            self._results.publish(wallet, [ended])
        elif owner:
            await store.wallets.release(wallet)
        if owner and not wallet.owner:
            Evict(owner, wallet_id, "silence").send(store)
        return wallet

    async def _is_due(self, wallet: Wallet) -> Reason | None:
        assert wallet.open
        if not (stake := wallet.open.stake).board:
            return self.why_it_ends(wallet)
        host = await self._store.boards.host_to_ask(stake.board, round_id(wallet.id, stake.number))
        return "server_fault" if host is None or await self._heartbeat.has_died(host) else None

    async def _look_at(self, wallet_id: str, mark: float) -> None:
        try:
            at = self._next_look(await self.settle(wallet_id))
        except (Damaged, Unavailable) as error:
            log.seldom(
                "can't end a waiting round: run `sapper reconcile`", wallet=wallet_id, detail=str(error)
            )
            at = now() + self._soon_ms
        await self._store.watchlist.put_back(wallet_id, mark, at)

    def _next_look(self, wallet: Wallet | None) -> int | None:
        if wallet is None or not (wallet.owner or wallet.open):
            return None
        if wallet.open is None:
            return now() + self._round_ms
        due = 0 if wallet.open.stake.board else wallet.open.progress.at + self._round_ms
        return due if due > now() else now() + self._soon_ms
