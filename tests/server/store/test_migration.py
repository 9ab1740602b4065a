"""From format 1 to format 2. The sample in `tests/release` is the store that is migrated."""

import asyncio
import itertools
import json
import shutil
import time
from contextlib import ExitStack, aclosing
from pathlib import Path

import pytest
import redis

from sapper_engine.errors import SapperError
from sapper_server.store import Store
from sapper_server.store.books.format import check_format, open_store
from sapper_server.store.books.reconcile import reconcile
from sapper_server.store.private.launch import private_redis
from sapper_server.store.redis.client import Endpoint, RedisClient
from tests.chaos.cluster import Cluster
from tests.server.wire import COIN, eventually

SAMPLE = Path(__file__).parents[2] / "release" / "format-1"
BEFORE = sum(wallet["balance"] for wallet in json.loads((SAMPLE / "wallets.json").read_text()))
LEASES = "sapper:{workers}:leases"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """Its keys and their values."""
    folder = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("sample") / "store")
    with private_redis(folder) as url, redis.Redis.from_url(url, protocol=2) as raw:
        return {key: raw.dump(key) for key in raw.scan_iter() if key != LEASES.encode()}


def load(raw, sample):
    raw.flushall()
    for key, value in sample.items():
        raw.restore(key, 0, value)


@pytest.fixture
async def store(db, redis_url, sample):
    load(db, sample)
    async with aclosing(Store(RedisClient(Endpoint(redis_url)))) as store:
        yield store


async def assert_migrated(store, raw):
    books = await reconcile(store)
    assert (books.differences, books.wallets, books.open_rounds) == ({}, 5, 0)
    # The two open rounds are refunded once each.
    assert books.balance == 2 * COIN + BEFORE
    assert (raw.get("sapper:format"), raw.scard("sapper:wallets:confirmed")) == ("2", 5)
    assert (raw.zcard("sapper:{leaders}:all"), raw.exists("sapper:{workers}:holdings:a01d414c704d")) == (2, 0)


async def test_it_can_be_cut_short_after_any_step(store, db, sample, monkeypatch):
    submit = store.client.submit
    for steps in itertools.count(1, 3):
        load(db, sample)
        calls, migration = itertools.count(), asyncio.create_task(open_store(store))

        def dying(*arguments, steps=steps, calls=calls, migration=migration, **options):
            if next(calls) == steps:
                migration.cancel()
            submit(*arguments, **options)

        with monkeypatch.context() as patch:
            patch.setattr(store.client, "submit", dying)
            await asyncio.wait([migration])
        await eventually(lambda: not store.writer.longest_wait())
        assert (await reconcile(store)).differences == {}
        await open_store(store)
        await assert_migrated(store, db)
        if not migration.cancelled():
            break
    assert steps > 30


async def test_two_servers_can_start_at_once(store, db):
    await asyncio.gather(open_store(store), open_store(store))
    await assert_migrated(store, db)


async def test_a_command_that_only_reads_changes_nothing(store, db):
    changes = db.info("persistence")["rdb_changes_since_last_save"]
    await check_format(store)
    assert (await reconcile(store)).open_rounds == 2
    assert db.info("persistence")["rdb_changes_since_last_save"] == changes


async def test_it_is_refused_while_an_older_server_lives_and_waits_for_one_that_was_killed(store, db):
    migration = asyncio.create_task(open_store(store))
    while not migration.done():
        db.zadd(LEASES, {"wolder": time.time() + 10})
        await asyncio.wait([migration], timeout=0.02)
    with pytest.raises(SapperError, match="stop all such servers"):
        await migration
    assert (db.get("sapper:format"), (await reconcile(store)).open_rounds) == ("1", 2)
    db.zadd(LEASES, {"wolder": time.time() + 0.2})
    await open_store(store)
    await assert_migrated(store, db)


async def test_it_works_on_a_cluster(sample, tmp_path):
    with ExitStack() as stack:
        url = (await Cluster().build(stack, tmp_path)).nodes[0].url
        raw = stack.enter_context(redis.RedisCluster.from_url(url, decode_responses=True, protocol=2))
        for key, value in sample.items():
            raw.restore(key, 0, value)
        async with aclosing(Store(RedisClient(Endpoint(url, clustered=True)))) as store:
            await open_store(store)
            await assert_migrated(store, raw)
