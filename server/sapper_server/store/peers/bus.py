"""Messages between workers. They arrive in order but at most once, so no money depends on one."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from sapper_server.errors import Unavailable
from sapper_server.monitoring import log
from sapper_server.store import keys
from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.faults import REDIS_ERRORS
from sapper_server.tasks import Tasks

_OUTBOX = 10_000
_QUIET_SECONDS = 2.0

_PUBLISH = Script("for i = 1, #ARGV, 2 do redis.call('PUBLISH', ARGV[i], ARGV[i + 1]) end")


class _Echo(msgspec.Struct):
    """A worker's message to itself. A ping won't do: a Redis that has been left behind still answers it."""


class Bus:
    def __init__(self, client: RedisClient, tasks: Tasks, worker: str) -> None:
        self._client = client
        self._tasks = tasks
        self._worker = worker
        self._everyone = keys.everyone(client.database)
        self._handlers: dict[str, tuple[Any, Callable[[Any], object]]] = {}
        self._outbox: deque[tuple[str, bytes]] = deque(maxlen=_OUTBOX)
        self._sending = False

    def on(self, kind: type[Any], handler: Callable[[Any], object]) -> None:
        """A message travels under its class's name."""
        self._handlers[kind.__name__] = (kind, handler)

    async def listen(self) -> None:
        subscribed = asyncio.Event()
        self._tasks.spawn(self._listen(subscribed))
        await subscribed.wait()

    def send(self, worker: str, message: msgspec.Struct) -> None:
        if worker == self._worker:
            asyncio.get_running_loop().call_soon(self._handlers[type(message).__name__][1], message)
        else:
            self._publish(keys.inbox(worker), message)

    def broadcast(self, message: msgspec.Struct) -> None:
        self._publish(self._everyone, message)

    def _publish(self, channel: str, message: msgspec.Struct) -> None:
        self._outbox.append((channel, msgspec.msgpack.encode((type(message).__name__, message))))
        if not self._sending:
            self._sending = True
            self._tasks.spawn(self._send_all())

    async def _send_all(self) -> None:
        while self._outbox:
            words = [word for _ in range(min(len(self._outbox), 500)) for word in self._outbox.popleft()]
            # No retry: a message that came twice could be taken for a second move.
            with suppress(ConnectionError, Unavailable):
                await self._client.attempt(_PUBLISH, [keys.LEASES], *words)
        self._sending = False

    async def _listen(self, subscribed: asyncio.Event) -> None:
        while True:
            try:
                await self._receive(await self._client.pubsub(near=keys.LEASES), subscribed)
            except Exception as error:
                self._client.complain(error)
            await asyncio.sleep(0.1)

    async def _receive(self, channels: Any, subscribed: asyncio.Event) -> None:
        """Deliver messages until an echo has failed to come back."""
        inbox, is_quiet = keys.inbox(self._worker), False
        try:
            await channels.subscribe(inbox, self._everyone)
            while (message := await channels.get_message(timeout=_QUIET_SECONDS)) or not is_quiet:
                is_quiet = message is None
                if is_quiet:
                    self._publish(inbox, _Echo())
                elif message["type"] != "message":
                    subscribed.set()
                else:
                    self._deliver(message["data"])
        finally:
            with suppress(*REDIS_ERRORS):
                await channels.aclose()

    def _deliver(self, data: bytes) -> None:
        try:
            name, fields = msgspec.msgpack.decode(data, type=tuple[str, msgspec.Raw])
            if name in self._handlers:
                kind, handler = self._handlers[name]
                handler(msgspec.msgpack.decode(fields, type=kind))
        except Exception as error:
            log.bug("a message between workers failed", error)
