"""Wallets that have vanished or aren't listed, and openings that only look like that."""

import asyncio

import pytest

from sapper_server.store.books.reconcile import reconcile
from tests.chaos.proxy import Proxy
from tests.server.commands import sapper
from tests.server.wire import COIN, dial, player

LISTED, CONFIRMED = "sapper:wallets", "sapper:wallets:confirmed"


def erase(db, wallet_id):
    assert db.delete(f"sapper:{{{wallet_id}}}:wallet", f"sapper:{{{wallet_id}}}:ledger") == 2


async def wallets(server, count):
    return [(await player(server)).id for _ in range(count)]


async def test_wallets_that_have_vanished_fail(make_server, db, redis_url):
    ids = await wallets(await make_server(), 10)
    for wallet_id in ids[:6]:
        erase(db, wallet_id)
    db.srem(LISTED, ids[0])
    result = await asyncio.to_thread(sapper, "reconcile", "--redis", redis_url)
    named = {line.split()[1] for line in result.stdout.splitlines() if "has vanished" in line}
    assert (result.returncode, named) == (1, set(ids[:6]))


async def test_wallets_that_the_index_does_not_list_fail(make_server, db):
    server = await make_server()
    rich, plain, headless = await wallets(server, 3)
    db.delete(LISTED, CONFIRMED, f"sapper:{{{headless}}}:wallet")
    db.hset(f"sapper:{{{rich}}}:wallet", "balance", 10**9 * COIN)
    found = (await reconcile(server.worker.store)).differences
    assert "its balance is" in found[rich]
    assert "doesn't list it" in found[plain]
    assert "no balance" in found[headless]


@pytest.mark.parametrize(("cut_at", "counts"), [(b'["opening"', (1, 1)), (CONFIRMED.encode(), (2, 0))])
async def test_an_opening_that_was_cut_short_passes(make_server, redis_url, cut_at, counts):
    async with Proxy(redis_url) as proxy:
        server = await make_server(redis=proxy.url, patience_seconds=1)
        await player(server)
        proxy.refuse = cut_at
        assert await (await dial(server)).refused("hello") == "unavailable"
        proxy.refuse = None
        result = await reconcile(server.worker.store)
        assert (result.differences, result.wallets, result.unopened) == ({}, *counts)
        await server.stop()


async def test_wallets_that_are_being_opened_pass(server):
    opening = asyncio.gather(*(wallets(server, 20) for _ in range(5)))
    while not opening.done():
        assert (await reconcile(server.worker.store)).differences == {}
    assert (await reconcile(server.worker.store)).wallets == 100
