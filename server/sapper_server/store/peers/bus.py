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
from sapper_server.store.peers.leases import LUA_FIRST_RELEASE
from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.faults import REDIS_ERRORS
from sapper_server.tasks import Tasks

_OUTBOX = 10_000
_QUIET_SECONDS = 2.0

# Pairs of channel and message follow the channel for everyone, and what an inbox's name begins with.
_PUBLISH = Script(f"""{LUA_FIRST_RELEASE}
for i = 3, #ARGV, 2 do
  redis.call('PUBLISH', ARGV[i], ARGV[i + 1])
  if ARGV[i] == ARGV[1] then
    for _, worker in ipairs(first_release()) do redis.call('PUBLISH', ARGV[2] .. worker, ARGV[i + 1]) end
  end
end
""")
_HAS_FIRST_RELEASE = Script(f"{LUA_FIRST_RELEASE} return #first_release()")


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
        """A message travels under its class's name, which workers of other releases must find unchanged."""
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
                await self._client.attempt(_PUBLISH, [keys.LEASES], self._everyone, keys.inbox(""), *words)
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
            await channels.subscribe(inbox, self._everyone, keys.FIRST_RELEASE_CHANNEL)
            while (message := await channels.get_message(timeout=_QUIET_SECONDS)) or not is_quiet:
                is_quiet = message is None
                if is_quiet:
                    self._publish(inbox, _Echo())
                elif message["type"] != "message":
                    subscribed.set()
                elif message["channel"].decode() == keys.FIRST_RELEASE_CHANNEL:
                    self._tasks.spawn(self._overhear(message["data"]))
                else:
                    self._deliver(message["data"])
        finally:
            with suppress(*REDIS_ERRORS):
                await channels.aclose()

    async def _overhear(self, data: bytes) -> None:
        """The first release doesn't say which database it is on. Unless it runs on ours, it is another's."""
        with suppress(ConnectionError, Unavailable):
            if await self._client.attempt(_HAS_FIRST_RELEASE, [keys.LEASES]):
                self._deliver(data)

    def _deliver(self, data: bytes) -> None:
        try:
            name, fields = msgspec.msgpack.decode(data, type=tuple[str, msgspec.Raw])
            if name in self._handlers:
                kind, handler = self._handlers[name]
                handler(msgspec.msgpack.decode(fields, type=kind))
        except Exception as error:
            log.bug("a message between workers failed", error)
