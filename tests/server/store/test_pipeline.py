"""The shared connection to Redis: each command must get its own reply, or an error."""

import asyncio

import pytest
from redis import exceptions
from redis.asyncio import ConnectionPool

from sapper_server.store.redis.pipeline import Pipeline
from tests.server.wire import eventually


@pytest.fixture
async def open_pipeline(redis_url):
    pipelines = []

    def make(timeout=60):
        pool = ConnectionPool.from_url(redis_url, protocol=2, socket_timeout=None)
        pipelines.append(Pipeline(pool.make_connection(), timeout))
        return pipelines[-1]

    yield make
    for pipeline in pipelines:
        await pipeline.close()


async def test_commands_run_in_order_and_a_refusal_touches_only_its_own(open_pipeline):
    pipeline = open_pipeline()
    asked = [pipeline.ask(("LPOP" if number == 300 else "INCR", "count")) for number in range(1_000)]
    replies = await asyncio.gather(*asked, return_exceptions=True)
    assert isinstance(replies.pop(300), exceptions.ResponseError)
    assert replies == list(range(1, 1_000))


async def test_a_command_given_up_before_its_turn_is_not_sent(open_pipeline):
    pipeline = open_pipeline()
    pipeline.ask(("INCRBY", "count", 10)).cancel()
    assert await pipeline.ask(("INCR", "count")) == 1


async def test_a_connection_that_redis_closed_while_idle_loses_no_command(open_pipeline, db):
    pipeline = open_pipeline()
    db.client_kill_filter(await pipeline.ask(("CLIENT", "ID")))
    await eventually(lambda: pipeline._socket.is_closed)
    assert await pipeline.ask(("INCR", "count")) == 1


async def test_a_reply_that_comes_too_late_is_not_given_to_the_next_command(open_pipeline, db):
    pipeline = open_pipeline(timeout=1)
    stuck = await asyncio.gather(
        pipeline.ask(("BLPOP", "never", 0)), pipeline.ask(("ECHO", "old")), return_exceptions=True
    )
    assert [type(reply) for reply in stuck] == [TimeoutError, TimeoutError]
    db.rpush("never", "late")
    assert await pipeline.ask(("ECHO", "new")) == b"new"
