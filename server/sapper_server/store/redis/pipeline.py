"""One connection to Redis, shared: what is asked while a batch is out goes together in the next."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from hiredis import pack_command
from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from sapper_server.monitoring import log
from sapper_server.store.redis.faults import needs_new_connection

Argument = str | bytes | int | float
Command = tuple[Argument, ...]
# It gets the reply, or the exception that took its place.
Done = Callable[[Any], None]

_ROUND_TRIPS_TO_CONNECT = 4
_WAIT_MILLISECONDS = 1_000
_LOOKS = 5
# WAIT covers only what its own connection has changed, and a retry often changes nothing.
# This script writes to any key, whether or not it exists, and leaves it as it was.
TOUCH = """
local expiry = redis.call('PEXPIRETIME', KEYS[1])
if expiry == -2 then redis.call('SET', KEYS[1], '', 'PX', 1) return redis.call('PEXPIREAT', KEYS[1], 1) end
redis.call('PEXPIREAT', KEYS[1], expiry == -1 and '99999999999999' or string.format('%d', expiry))
if expiry == -1 then redis.call('PERSIST', KEYS[1]) end
"""
_TOUCH = f"#!lua flags=allow-oom\n{TOUCH}"


class Request(NamedTuple):
    key: str
    command: Command
    done: Done
    # Whether a cluster has sent it here with ASK.
    asking: bool = False


class Pipeline:
    def __init__(self, connection: AbstractConnection, timeout: float, replicas: int | None = 0) -> None:
        """A reply is held until so many `replicas` have the batch. None means one, if there is any."""
        self._connection = connection
        self._timeout = timeout
        self._replicas = replicas
        self._queue: list[Request] = []
        self._has_work = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._task = asyncio.create_task(self._run())

    def submit(self, request: Request) -> None:
        self._queue.append(request)
        self._has_work.set()

    async def close(self) -> None:
        # Again and again, since a cancellation that meets a timeout can get lost.
        while self._task.cancel():
            await asyncio.wait([self._task], timeout=0.1)
        await self._connection.disconnect(nowait=True)

    async def _run(self) -> None:
        while await self._has_work.wait():
            self._has_work.clear()
            batch, self._queue = self._queue, []
            for request, reply in zip(batch, await self._answer(batch), strict=True):
                try:
                    request.done(reply)
                except Exception as error:
                    log.bug("a reply from Redis was mishandled", error)

    async def _answer(self, batch: list[Request]) -> list[Any]:
        try:
            await self._connect()
            replies = await self._exchange([(request.command, request.asking) for request in batch])
            ran = [each for each, reply in zip(batch, replies, strict=True) if not _is_error(reply)]
            if ran and self._replicas != 0:
                await self._wait_for_replicas(ran[-1])
        except Exception as error:
            replies = [error] * len(batch)
        if any(_is_error(reply) and needs_new_connection(reply) for reply in replies):
            await self._connection.disconnect(nowait=True)
        return replies

    async def _connect(self) -> None:
        connection = self._connection
        # Between batches, Redis speaks only to hang up.
        with suppress(exceptions.ConnectionError):
            if connection.is_connected and not await connection.can_read():
                return
        await connection.disconnect(nowait=True)
        async with asyncio.timeout(_ROUND_TRIPS_TO_CONNECT * self._timeout):
            await connection.connect()  # type: ignore[no-untyped-call]

    async def _exchange(self, commands: list[tuple[Command, bool]]) -> list[Any]:
        """Send commands, each perhaps behind an ASKING. A refusal takes the place of its reply."""
        connection, replies = self._connection, list[Any]()
        packed = [_ASKING * asking + _packed(command) for command, asking in commands]
        async with asyncio.timeout(None) as silence:
            self._watch(silence, replies)
            try:
                await connection.send_packed_command(packed, check_health=False)
                for _, asking in commands:
                    if asking:
                        await connection.read_response()
                    try:
                        replies.append(await connection.read_response())
                    except exceptions.ResponseError as refusal:
                        replies.append(refusal)
            finally:
                self._next_look.cancel()
        return replies

    def _watch(self, silence: asyncio.Timeout, replies: list[Any], seen: int = -1, looks: int = 0) -> None:
        """Give up once no reply has come for some looks. A stall of our own loop costs only one of them."""
        looks = looks + 1 if len(replies) == seen else 0
        if looks == _LOOKS:
            silence.reschedule(0)
        else:
            again = partial(self._watch, silence, replies, len(replies), looks)
            self._next_look = self._loop.call_later(self._timeout / _LOOKS, again)

    async def _wait_for_replicas(self, last: Request) -> None:
        if not (wanted := self._replicas or await self._has_replica()):
            return
        touch, wait = ("EVAL", _TOUCH, 1, last.key), ("WAIT", int(wanted), _WAIT_MILLISECONDS)
        touched, copies = await self._exchange([(touch, last.asking), (wait, False)])
        if isinstance(touched, exceptions.AskError):
            raise exceptions.TryAgainError("the slot moved before its replicas had answered")
        for reply in (touched, copies):
            if _is_error(reply):
                raise reply
        if copies < wanted:
            raise exceptions.TimeoutError(f"{copies} of {wanted:d} replicas have the write")

    async def _has_replica(self) -> bool:
        [info] = await self._exchange([(("INFO", "replication"), False)])
        if _is_error(info):
            raise info
        if b"role:master" not in info:
            raise exceptions.ReadOnlyError("it became a replica during a write")
        return b"state=online" in info


def _packed(command: Command) -> bytes:
    return bytes(pack_command(command))  # type: ignore[arg-type]  # Its stub allows only one word.


def _is_error(reply: object) -> bool:
    return isinstance(reply, Exception)


_ASKING = _packed(("ASKING",))
