"""One connection to a single Redis, shared: what is asked while a batch is out goes together in the next.

redis-py's client borrows a connection and sets two timers for each command, which doubles its cost.
"""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

from hiredis import pack_command
from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from sapper_server.store.faults import needs_new_connection
from sapper_server.tasks import Tasks

_BATCH = 256
_ROUND_TRIPS_TO_CONNECT = 4

Argument = str | bytes | int | float
_Asked = tuple[bytes, asyncio.Future[Any]]


class Pipeline:
    def __init__(self, connection: AbstractConnection, timeout: float) -> None:
        self._connection = connection
        self._timeout = timeout
        self._queue: deque[_Asked] = deque()
        self._asked = asyncio.Event()
        self._tasks = Tasks()
        self._tasks.spawn(self._run())

    def ask(self, *words: Argument) -> asyncio.Future[Any]:
        """Send a command once. If its future is cancelled before its turn, it is not sent."""
        reply = asyncio.get_running_loop().create_future()
        self._queue.append((pack_command(words), reply))  # type: ignore[arg-type]  # its stub allows one word
        self._asked.set()
        return reply

    async def close(self) -> None:
        await self._tasks.stop()
        await self._connection.disconnect(nowait=True)

    async def _run(self) -> None:
        while await self._asked.wait():
            self._asked.clear()
            while self._queue:
                taken = [self._queue.popleft() for _ in range(min(len(self._queue), _BATCH))]
                await self._send([asked for asked in taken if not asked[1].cancelled()])

    async def _send(self, batch: list[_Asked]) -> None:
        connection, now = self._connection, asyncio.get_running_loop().time
        is_spent = False
        try:
            async with asyncio.timeout(_ROUND_TRIPS_TO_CONNECT * self._timeout):
                await make_ready(connection)
            async with asyncio.timeout(self._timeout) as silence:
                await connection.send_packed_command([command for command, _ in batch])
                for _, reply in batch:
                    try:
                        _settle(reply, await connection.read_response())
                    except exceptions.ResponseError as refusal:
                        _settle(reply, refusal)
                        is_spent |= needs_new_connection(refusal)
                    # A batch of long replies on a slow line must not time out, again and again.
                    silence.reschedule(now() + self._timeout)
        except Exception as error:
            for _, reply in batch:
                _settle(reply, error)
            # Replies that are still to come would be taken for those of the next batch.
            is_spent = True
        if is_spent:
            await connection.disconnect(nowait=True)


async def make_ready(connection: AbstractConnection) -> None:
    # `can_read` raises if Redis hung up while we were idle.
    with suppress(exceptions.ConnectionError):
        if connection.is_connected and not await connection.can_read():
            return
    await connection.disconnect(nowait=True)
    await connection.connect()  # type: ignore[no-untyped-call]


def _settle(reply: asyncio.Future[Any], result: object) -> None:
    if reply.done():
        return
    if isinstance(result, Exception):
        reply.set_exception(result)
    else:
        reply.set_result(result)
