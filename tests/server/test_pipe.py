"""The shared connection to Redis: each command must get its own reply, or an error."""

import asyncio

import pytest
from redis import exceptions
from redis.asyncio import ConnectionPool

from sapper_server.store.pipe import Pipe
from tests.server.wire import eventually


@pytest.fixture
async def open_pipe(redis_url):
    pipes = []

    def make(timeout=60):
        pool = ConnectionPool.from_url(redis_url, protocol=2, socket_timeout=None)
        pipes.append(Pipe(pool.make_connection(), timeout))
        return pipes[-1]

    yield make
    for pipe in pipes:
        await pipe.close()


async def test_commands_run_in_order_and_a_refusal_touches_only_its_own(open_pipe):
    pipe = open_pipe()
    asked = [pipe.ask("LPOP" if number == 300 else "INCR", "count") for number in range(1_000)]
    replies = await asyncio.gather(*asked, return_exceptions=True)
    assert isinstance(replies.pop(300), exceptions.ResponseError)
    assert replies == list(range(1, 1_000))


async def test_a_command_given_up_before_its_turn_is_not_sent(open_pipe):
    pipe = open_pipe()
    pipe.ask("INCRBY", "count", 10).cancel()
    assert await pipe.ask("INCR", "count") == 1


async def test_a_connection_that_redis_closed_while_idle_loses_no_command(open_pipe, db):
    pipe = open_pipe()
    db.client_kill_filter(await pipe.ask("CLIENT", "ID"))
    await eventually(lambda: pipe._connection._reader.at_eof())
    assert await pipe.ask("INCR", "count") == 1


async def test_a_reply_that_comes_too_late_is_not_given_to_the_next_command(open_pipe, db):
    pipe = open_pipe(timeout=1)
    stuck = await asyncio.gather(
        pipe.ask("BLPOP", "never", 0), pipe.ask("ECHO", "old"), return_exceptions=True
    )
    assert [type(reply) for reply in stuck] == [TimeoutError, TimeoutError]
    db.rpush("never", "late")
    assert await pipe.ask("ECHO", "new") == b"new"
