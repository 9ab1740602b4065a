"""Removing wallets, and what may happen between its steps."""

import json
from contextlib import aclosing

import pytest

from sapper_server.store import Store
from sapper_server.store.books.reconcile import reconcile
from sapper_server.store.books.removal import remove, remove_unused
from sapper_server.store.redis.client import Endpoint, RedisClient
from tests.server.oracle import MINE
from tests.server.wire import START, eventually, player, reveal

DAY_MS = 86_400_000


@pytest.fixture
async def other(redis_url):
    async with aclosing(Store(RedisClient(Endpoint(redis_url)))) as store:
        yield store


async def visitor(server):
    me = await player(server, name="Ada")
    await me.frame([START, reveal(MINE)])
    await me.ask("leaderboard")
    await me.socket.close()
    await eventually(lambda: not server.worker.ownership.owners)
    return me.id


def backdate(db, wallet_id, *, hello, play):
    db.hincrby(f"sapper:{{{wallet_id}}}:wallet", "claimed", -hello * DAY_MS)
    last = json.loads(db.lindex(ledger := f"sapper:{{{wallet_id}}}:ledger", -1))
    last[2] -= play * DAY_MS
    db.lset(ledger, -1, json.dumps(last))


def interrupt(monkeypatch, store, step, work):
    """Have `work` done before the store's script number `step`. The list says whether it came to that."""
    run, calls, done = store.client.run, iter(range(1000)), []

    async def run_later(*arguments, **options):
        if next(calls) == step:
            done.append(await work())
        return await run(*arguments, **options)

    monkeypatch.setattr(store.client, "run", run_later)
    return done


async def test_only_wallets_that_nobody_has_used_are_removed(server, make_server, other, db):
    old, looked, played, never_claimed = [await visitor(server) for _ in range(4)]
    connected = await player(server)
    for wallet_id, hello, play in [(old, 31, 31), (looked, 29, 31), (played, 31, 29), (connected.id, 31, 31)]:
        backdate(db, wallet_id, hello=hello, play=play)
    db.hdel(f"sapper:{{{never_claimed}}}:wallet", "claimed")
    await remove_unused(other, 30)
    kept = {looked, played, never_claimed, connected.id}
    assert db.smembers("sapper:wallets") == db.smembers("sapper:wallets:confirmed") == kept
    assert (db.keys(f"*{old}*"), db.zcard("sapper:{leaders}:all")) == ([], 3)

    await remove_unused(other, 1)
    assert db.scard("sapper:wallets") == 4, "it was not yet time for another search"
    db.delete("sapper:wallets:sweep")
    await make_server(limits={"unused_wallet_days": 1e-9})
    await eventually(lambda: db.smembers("sapper:wallets") == {connected.id})


async def test_a_wallet_whose_player_has_just_come_back_stays(server, other, db):
    me = await player(server)
    assert not await remove(other, me.id, 1)
    await me.socket.close()
    await eventually(lambda: not server.worker.ownership.owners)
    assert not await remove(other, me.id, 0)
    assert db.sismember("sapper:wallets:confirmed", me.id)
    assert await remove(other, me.id, 1)


@pytest.mark.parametrize("step", range(5))
async def test_the_books_reconcile_at_each_step_of_a_removal(server, other, monkeypatch, step):
    wallet_id = await visitor(server)
    books = interrupt(monkeypatch, other, step, lambda: reconcile(server.worker.store))
    assert await remove(other, wallet_id, 1)
    assert books[0].differences == {}


async def test_a_removal_at_any_step_of_other_work_leaves_nothing(server, other, db, monkeypatch):
    async def check(_):
        assert (await reconcile(other)).differences == {}

    for work, steps in [(check, 4), (other.leaderboard.refresh, 3)]:
        for step in range(steps):
            wallet_id = await visitor(server)
            with monkeypatch.context() as patch:
                done = interrupt(patch, other, step, lambda it=wallet_id: remove(server.worker.store, it, 1))
                await work(wallet_id)
            assert (
                done,
                db.exists("sapper:wallets", "sapper:wallets:confirmed"),
                db.keys("sapper:{leaders}*"),
            ) == ([True], 0, [])
