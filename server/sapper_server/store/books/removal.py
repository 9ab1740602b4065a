"""Removing wallets, at an operator's word or for want of use."""

from contextlib import suppress

from sapper_server.monitoring import log
from sapper_server.store import Store, keys
from sapper_server.store.books.ledger import DAY_MS, Damaged, now
from sapper_server.store.redis.client import Script

_LONGEST_PAUSE_SECONDS = 86_400

_TAKE_TURN = Script("return redis.call('SET', KEYS[1], '', 'NX', 'PX', ARGV[1])")


async def remove(store: Store, wallet_id: str, epoch: int | None) -> bool:
    """Remove a wallet, unless it is held or has changed hands since `epoch`. With None it goes as it is.

    The steps of an opening, backwards: wherever they are cut short, the books still reconcile.
    """
    await store.index.unconfirm(wallet_id)
    if not await store.wallets.erase(wallet_id, epoch):
        await store.index.confirm(wallet_id)
        return False
    await store.leaderboard.drop(wallet_id)
    await store.index.forget(wallet_id)
    return True


def sweep_seconds(days: float) -> float:
    """How often the store is searched for wallets that have been unused for so many `days`."""
    return min(max(1, days * 86_400 / 10), _LONGEST_PAUSE_SECONDS)


async def remove_unused(store: Store, days: float) -> None:
    """Every worker keeps trying, and one of them gets each turn."""
    if not await store.client.run(_TAKE_TURN, [keys.SWEEP], int(1000 * sweep_seconds(days))):
        return
    cutoff, removed = now() - days * DAY_MS, 0
    async for page in store.index.listed():
        # One at a time, so that play hardly notices.
        for wallet_id in page:
            # A damaged wallet is kept, for `sapper reconcile` to name.
            with suppress(Damaged):
                removed += await _remove_if_unused(store, wallet_id, cutoff)
    if removed:
        log.info("removed unused wallets", wallets=removed, days=days)


async def _remove_if_unused(store: Store, wallet_id: str, cutoff: float) -> bool:
    wallet, _ = await store.wallets.read(wallet_id)
    if wallet is None or wallet.owner or wallet.open_stake or wallet.claimed_at > cutoff:
        return False
    return await store.wallets.used_at(wallet) <= cutoff and await remove(store, wallet_id, wallet.epoch)
