"""The shared connection to Redis: each command gets its own reply or an error, once its replicas have it."""

import asyncio
import signal
import time
from contextlib import AsyncExitStack, aclosing

import pytest
from redis import exceptions
from redis.asyncio import ConnectionPool

from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.inspection import inspect
from sapper_server.store.redis.pipeline import _TOUCH as TOUCH
from sapper_server.store.redis.pipeline import Pipeline, Request
from sapper_server.store.redis.router import settling
from tests.chaos.redis_process import RedisProcess
from tests.server.wire import eventually

SET_ONCE = Script("redis.call('SET', KEYS[1], 1, 'NX')")


@pytest.fixture
async def open_pipeline(redis_url):
    async with AsyncExitStack() as stack:

        def make(timeout=60):
            pool = ConnectionPool.from_url(redis_url, protocol=2, socket_timeout=None)
            pipeline = Pipeline(pool.make_connection(), timeout)
            stack.push_async_callback(pipeline.close)

            def ask(*command):
                reply = asyncio.get_running_loop().create_future()
                pipeline.submit(Request("", command, settling(reply)))
                return reply

            ask.connection = pipeline._connection
            return ask

        yield make


async def test_commands_run_in_order_and_a_refusal_touches_only_its_own(open_pipeline):
    ask = open_pipeline()
    asked = [ask("LPOP" if number == 300 else "INCR", "count") for number in range(1_000)]
    replies = await asyncio.gather(*asked, return_exceptions=True)
    assert isinstance(replies.pop(300), exceptions.ResponseError)
    assert replies == list(range(1, 1_000))


async def test_a_connection_that_redis_closed_while_idle_loses_no_command(open_pipeline, db):
    ask = open_pipeline()
    db.client_kill_filter(await ask("CLIENT", "ID"))
    await eventually(ask.connection._reader.at_eof)
    assert await ask("INCR", "count") == 1


async def test_a_reply_that_comes_too_late_is_not_given_to_the_next_command(open_pipeline, db):
    ask = open_pipeline(timeout=0.5)
    stuck = await asyncio.gather(ask("BLPOP", "never", 0), ask("ECHO", "old"), return_exceptions=True)
    assert [type(reply) for reply in stuck] == [TimeoutError, TimeoutError]
    db.rpush("never", "late")
    assert await ask("ECHO", "new") == b"new"


def test_a_touch_is_a_write_that_leaves_any_key_as_it_was(db):
    db.rpush("lasting", "a")
    db.set("expiring", "b", pxat=99_999_999_999_123)
    for key in ("lasting", "expiring", "missing"):
        before = db.info()["rdb_changes_since_last_save"], db.type(key), db.pexpiretime(key)
        db.eval(TOUCH, 1, key)
        assert db.info()["rdb_changes_since_last_save"] > before[0]
        assert (db.type(key), db.pexpiretime(key)) == before[1:]


async def test_by_default_a_write_and_its_retry_wait_for_a_replica_whenever_there_is_one(own_redis, tmp_path):
    async with aclosing(RedisClient(await inspect(own_redis.url), quiet=True)) as client:
        await client.attempt(SET_ONCE, ["alone"], replicate=True)
        with RedisProcess(tmp_path / "replica") as replica:
            await replica.follow(own_redis)
            await eventually(lambda: own_redis.client.info()["slave0"]["state"] == "online")
            await client.run(SET_ONCE, ["copied"], replicate=True)
            assert replica.client.exists("copied")
            replica.process.send_signal(signal.SIGSTOP)
            # The second changes nothing, and has a new connection.
            for _ in range(2):
                with pytest.raises(ConnectionError):
                    await client.attempt(SET_ONCE, ["held"], replicate=True)
                assert client.last_fault.cause == "a Redis primary has too few replicas"
        await client.run(SET_ONCE, ["held"], replicate=True)


async def test_a_stall_of_our_own_is_not_held_against_redis(open_pipeline):
    ask = open_pipeline(timeout=1)
    await ask("PING")
    reply = ask("BLPOP", "never", 0.05)
    asyncio.get_running_loop().call_later(0.01, time.sleep, 1.1)
    assert await reply is None
