"""The core's asyncio shell: one socket to a server."""

import asyncio
import os
import ssl
from collections.abc import Callable
from typing import cast

from websockets.frames import CloseCode
from websockets.protocol import State

from sapper_bots.client.core import TICKS, ClientCore
from sapper_bots.errors import ConnectionLost, Unreachable, excerpt
from sapper_engine.rules.contract import Fields

_CLOSE_SECONDS = 2


class ClientConnection(asyncio.Protocol):
    def __init__(self, core: ClientCore, on_end: Callable[[], None] = lambda: None) -> None:
        self.core = core
        self._on_end = on_end
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport | None = None
        self._answered, self._closed = asyncio.Event(), asyncio.Event()

    async def open(self, tls: ssl.SSLContext | None = None) -> None:
        uri = self.core.websocket.uri
        try:
            async with asyncio.timeout(min(self.core.timeout, 10)):
                await self._loop.create_connection(
                    lambda: self, uri.host, uri.port, ssl=(tls or True) if uri.secure else None
                )
                await self._answered.wait()
        except OSError as error:
            self.abort(_cause(error))
        except asyncio.CancelledError:
            self.abort("the client gave up connecting")
            raise
        if self.core.failure:
            raise Unreachable(
                f"can't reach a Sapper server at {uri.host}:{uri.port} ({self.core.failure}): "
                "check the address, or start one with `sapper serve`"
            )

    def send(self, requests: list[Fields]) -> asyncio.Future[list[Fields]]:
        self.core.send(requests, replies := self._loop.create_future())
        self._flush()
        return replies

    async def close(self, code: int = CloseCode.NORMAL_CLOSURE) -> None:
        """Say goodbye, and give the server a moment to hear it."""
        if self._transport and not self.core.failure:
            self.core.close(code)
            self._transport.writelines(self.core.websocket.data_to_send())
            transport, self._transport = self._transport, None
            timer = self._loop.call_later(_CLOSE_SECONDS, transport.abort)
            await self._closed.wait()
            timer.cancel()

    def abort(self, reason: str) -> None:
        self.core.fail(ConnectionLost(reason))
        self._flush()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.core.websocket.send_request(self.core.websocket.connect())
        self._tick()

    def data_received(self, data: bytes) -> None:
        self.core.receive(data)
        self._flush()
        if not self._answered.is_set() and self.core.websocket.state is not State.CONNECTING:
            self._answered.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self.core.receive_end()
        self._answered.set()
        self._closed.set()
        self._on_end()

    def _tick(self) -> None:
        self._timer = self._loop.call_later(self.core.timeout / TICKS, self._tick)
        self.core.tick()
        self._flush()

    def _flush(self) -> None:
        if self._transport and not self._transport.is_closing():
            for data in self.core.websocket.data_to_send():
                self._transport.write(data)
            if self.core.failure:
                self._transport.abort()


def _cause(error: OSError) -> str:
    if isinstance(error, TimeoutError):
        return "no answer"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()
    return excerpt(error.strerror or error)
