"""A socket that redis-py has connected and logged in, taken over.

redis-py's own reading, with its timers, would cost more than the rest of a round.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from hiredis import ProtocolError, Reader
from redis import exceptions
from redis.asyncio.connection import DefaultParser

from sapper_server.store.redis.faults import needs_new_connection


class RedisSocket(asyncio.Protocol):
    """Sends a batch, and hands over its replies. Those that can't come any more are errors."""

    def __init__(self, transport: asyncio.WriteTransport, timeout: float) -> None:
        self._transport = transport
        self._timeout = timeout
        self._reader = Reader(replyError=DefaultParser.parse_error)
        self._loop = asyncio.get_running_loop()
        self._replies: list[Any] = []
        self._due = 0
        self._timer = self._loop.call_later(timeout, self._check_silence)
        transport.set_protocol(self)

    @property
    def is_closed(self) -> bool:
        return self._transport.is_closing()

    def send(self, commands: list[bytes], deliver: Callable[[list[Any]], None]) -> None:
        self._due, self._deliver, self._heard_at = len(commands), deliver, self._loop.time()
        self._transport.write(b"".join(commands))

    def close(self) -> None:
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        # A batch of long replies on a slow line must not time out, again and again.
        self._heard_at = self._loop.time()
        self._reader.feed(data)
        try:
            while (reply := self._reader.gets()) is not False:
                self._replies.append(reply)
        except ProtocolError:
            self.close()
        if len(self._replies) >= self._due:
            # Redis speaks unasked only to say why it hangs up.
            is_spent = len(self._replies) > self._due
            if is_spent or any(
                isinstance(each, Exception) and needs_new_connection(each) for each in self._replies
            ):
                self.close()
            self._finish()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._finish(exceptions.ConnectionError(str(exc or "Connection closed by server.")))

    def _check_silence(self) -> None:
        """One timer for all batches, which is far cheaper than one for each."""
        silence = self._loop.time() - self._heard_at if self._due else 0
        if silence < self._timeout:
            self._timer = self._loop.call_later(self._timeout - silence, self._check_silence)
        else:
            # Replies that are still to come would be taken for those of the next batch.
            self.close()
            self._finish(TimeoutError())

    def _finish(self, missing: Exception | None = None) -> None:
        replies, self._replies, due, self._due = self._replies, [], self._due, 0
        if due:
            self._deliver(replies[:due] + [missing] * (due - len(replies)))
