"""One connection to Redis, shared: what is asked while a batch is out goes together in the next."""

import asyncio
from typing import Any

from hiredis import pack_command
from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from sapper_server.store.redis.redis_socket import RedisSocket
from sapper_server.tasks import Tasks

_ROUND_TRIPS_TO_CONNECT = 4
_WAIT_MILLISECONDS = 1_000
_ASKING = pack_command(("ASKING",))

Argument = str | bytes | int | float
Command = tuple[Argument, ...]
# A packed command, and where its reply goes, if anywhere.
_Asked = tuple[bytes, asyncio.Future[Any] | None]


class Pipeline:
    def __init__(self, connection: AbstractConnection, timeout: float, replicas: int = 0) -> None:
        """With `replicas`, each batch ends with a WAIT, which covers all writes of its connection."""
        self._connection = connection
        self._timeout = timeout
        self._replicas = replicas
        self._queue: list[_Asked] = []
        self._socket: RedisSocket | None = None
        self._loop = asyncio.get_running_loop()
        self._is_busy = False
        self._tasks = Tasks()

    def ask(self, command: Command, *, asking: bool = False) -> asyncio.Future[Any]:
        """Send a command once. If its future is cancelled before its turn, it is not sent."""
        reply = self._loop.create_future()
        if asking:
            self._queue.append((_ASKING, None))
        self._queue.append((pack_command(command), reply))  # type: ignore[arg-type]  # its stub allows one word
        if not self._is_busy:
            self._is_busy = True
            self._loop.call_soon(self._send)
        return reply

    async def close(self) -> None:
        for _, reply in self._queue:
            _settle(reply, exceptions.ConnectionError("the connection was closed"))
        self._queue.clear()
        await self._tasks.stop()
        await self._connection.disconnect(nowait=True)

    def _send(self) -> None:
        if not self._queue:
            self._is_busy = False
        elif self._socket is None or self._socket.is_closed:
            self._tasks.spawn(self._connect())
        elif batch := self._take():
            commands = [command for command, _ in batch]
            if self._replicas:
                commands.append(pack_command(("WAIT", self._replicas, _WAIT_MILLISECONDS)))  # type: ignore[arg-type]
            self._socket.send(commands, lambda replies: self._deliver(batch, replies))
        else:
            self._is_busy = False

    def _take(self) -> list[_Asked]:
        batch, self._queue = self._queue, []
        return [asked for asked in batch if asked[1] is None or not asked[1].cancelled()]

    def _deliver(self, batch: list[_Asked], replies: list[Any]) -> None:
        doubt = self._doubt(replies.pop()) if self._replicas else None
        for (_, future), reply in zip(batch, replies, strict=True):
            _settle(future, reply if doubt is None or isinstance(reply, Exception) else doubt)
        # After those who were waiting, since they may well ask again.
        self._loop.call_soon(self._send)

    def _doubt(self, copies: int | Exception) -> Exception | None:
        if isinstance(copies, Exception):
            return copies
        if copies >= self._replicas:
            return None
        # A demoted primary has no replicas either.
        assert self._socket
        self._socket.close()
        return exceptions.TimeoutError(f"{copies} of {self._replicas} replicas have the write")

    async def _connect(self) -> None:
        connection = self._connection
        try:
            async with asyncio.timeout(_ROUND_TRIPS_TO_CONNECT * self._timeout):
                await connection.disconnect(nowait=True)
                await connection.connect()  # type: ignore[no-untyped-call]
            assert connection._writer
            self._socket = RedisSocket(connection._writer.transport, self._timeout)
        except Exception as error:
            for _, reply in self._take():
                _settle(reply, error)
        self._send()


def _settle(reply: asyncio.Future[Any] | None, result: object) -> None:
    if reply is None or reply.done():
        return
    if isinstance(result, Exception):
        reply.set_exception(result)
    else:
        reply.set_result(result)
