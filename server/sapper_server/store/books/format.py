"""A store's format, and the migration from format 1.

Format 2 only adds to format 1, so either can be read. Each step of the migration is safe to repeat, and the
format says 2 only after the last, so one that was cut short is simply run again.
"""

import asyncio
import time
from contextlib import suppress

from sapper_engine.errors import SapperError
from sapper_server.monitoring import log
from sapper_server.store import Store, keys
from sapper_server.store.books.ledger import Damaged
from sapper_server.store.books.unattended import end_unattended
from sapper_server.store.redis.client import Script

# A server of format 1 refuses to start on this, as on any format that it doesn't know.
_FIRST, _MIGRATING = b"1", b"1>2"
# The lease of a server that was killed is waited for, if it lapses within so long.
_LAPSE_SECONDS = 30

_GET = Script("return redis.call('GET', KEYS[1])")
_CHANGE = Script("""
if (redis.call('GET', KEYS[1]) or '') == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2]) end
""")
_DELETE = Script("redis.call('UNLINK', KEYS[1])")


async def check_format(store: Store) -> None:
    if (found := await _format(store)) not in (None, _FIRST, _MIGRATING, keys.FORMAT_VERSION):
        raise SapperError(
            f"the store has format {(found or b'').decode(errors='replace')[:20]!r}, and this version reads "
            f"formats up to {keys.FORMAT_VERSION.decode()}: upgrade Sapper. Nothing was changed"
        )


async def open_store(store: Store) -> None:
    """For serving: an empty Redis becomes a store, and an old store is migrated."""
    await check_format(store)
    await migrate(store)
    await _change_format(store, b"", keys.FORMAT_VERSION)


async def migrate(store: Store) -> None:
    if await _format(store) not in (_FIRST, _MIGRATING):
        return
    await _wait_for_older_servers(store)
    await _change_format(store, _FIRST, _MIGRATING)
    # One may have been starting.
    await _wait_for_older_servers(store)
    log.info("migrating the store to format 2")
    async for page in store.index.listed():
        await asyncio.gather(*(_migrate_wallet(store, wallet_id) for wallet_id in page))
    # These listed the wallets that each worker held.
    async for names in store.client.scan("sapper:{workers}:holdings:*"):
        for name in names:
            await store.client.run(_DELETE, [name.decode()])
    await _change_format(store, _MIGRATING, keys.FORMAT_VERSION)


async def _wait_for_older_servers(store: Store) -> None:
    first, give_up = await store.leases.live(), time.monotonic() + _LAPSE_SECONDS
    # In this order: a lease is an older server's only if the format was still not 2 after we had seen it.
    while (live := await store.leases.live()) and await _format(store) != keys.FORMAT_VERSION:
        is_renewed = any(lease.until > first.get(worker, lease).until for worker, lease in live.items())
        longest = max(lease.seconds_left for lease in live.values())
        if is_renewed or time.monotonic() + longest > give_up:
            raise SapperError(
                "a server of an earlier release is using this store, which must be migrated to format 2: "
                f"stop all such servers, and start this one again. If one was killed, wait {longest:.0f} s"
            )
        await asyncio.sleep(0.1)


async def _migrate_wallet(store: Store, wallet_id: str) -> None:
    # A damaged wallet is kept as it is, for `sapper reconcile` to name.
    with suppress(Damaged):
        wallet, _ = await store.wallets.read(wallet_id)
        if wallet is None:
            return
        await store.index.confirm(wallet_id)
        await store.index.note_name(wallet_id, wallet.name)
        # One with a version is past this, and may be in play on a server that was quicker.
        if not wallet.version and wallet.open:
            # Format 1 kept no moves, so the round can't be played on.
            await end_unattended(store, wallet, "server_fault")
        elif not wallet.version and wallet.owner:
            await store.wallets.release(wallet)
        if wallet.name:
            await store.leaderboard.refresh(wallet_id)


async def _format(store: Store) -> bytes | None:
    found: bytes | None = await store.client.run(_GET, [keys.FORMAT])
    return found


async def _change_format(store: Store, old: bytes, new: bytes) -> None:
    await store.client.run(_CHANGE, [keys.FORMAT], old, new, replicate=True)
