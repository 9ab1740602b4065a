"""One WebSocket to a server. Replies come in the order of the requests, so a queue matches them up.

It sits on websockets' Sans-I/O layer: a round trip then costs one future, and no task or timer.
"""

import asyncio
import operator
import os
import ssl
from collections import deque
from collections.abc import Callable
from typing import cast
from urllib.parse import urlsplit

import msgspec
from websockets.client import ClientProtocol
from websockets.exceptions import InvalidURI
from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.protocol import State
from websockets.uri import parse_uri

from sapper_bots.errors import BadReply, ConnectionLost, Replaced, TimedOut, Unreachable, excerpt
from sapper_engine.errors import SapperError, quoted
from sapper_engine.protocol import REPLACED
from sapper_engine.rules.contract import Fields

_MAX_FRAME = 1 << 20
_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_CLOSINGS = {
    1001: "the server is shutting down",
    1008: "the server hung up because a limit was broken",
    1009: "the server hung up on a frame that was too large",
    1013: "the server can't reach its store",
}
# A timeout is counted in ticks of our own loop, so that a stall on this side is not blamed on the server.
_TICKS = 8
_CLOSE_SECONDS = 2

# A cell that numpy picked is an integer too.
_encode = msgspec.msgpack.Encoder(enc_hook=operator.index).encode
_decode = msgspec.msgpack.Decoder(list[Fields] | Fields).decode


def socket_url(typed: str) -> str:
    """The WebSocket's address, from that or from the page's: `host:8765`, `http://…` or `wss://…/ws`."""
    text = typed.strip()
    try:
        parts = urlsplit(text if "://" in text else f"ws://{text}")
        url = parts._replace(
            scheme=_SCHEMES[parts.scheme], path=parts.path.rstrip("/") or "/ws", fragment=""
        ).geturl()
        parse_uri(url).host.encode("idna")
    except (KeyError, ValueError, InvalidURI):
        raise SapperError(f"{quoted(typed)} is not a server's address, such as ws://127.0.0.1:8765") from None
    return url


class Link(asyncio.Protocol):
    """`heard` is given every reply and event as it arrives, and `ended` is called once."""

    def __init__(
        self, url: str, timeout: float, heard: Callable[[Fields], None], ended: Callable[[], None]
    ) -> None:
        self.failure: SapperError | None = None
        self._uri = parse_uri(url)
        self._timeout = timeout
        self._heard = heard
        self._ended = ended
        self._socket = ClientProtocol(self._uri, max_size=_MAX_FRAME)
        self._loop = asyncio.get_running_loop()
        self._opened = asyncio.Event()
        self._closed = asyncio.Event()
        self._waiting: deque[tuple[asyncio.Future[list[Fields]], int, int]] = deque()
        self._fragments = b""
        self._tick = self._last_heard = 0

    async def open(self, tls: ssl.SSLContext | None) -> None:
        uri = self._uri
        try:
            async with asyncio.timeout(min(self._timeout, 10)):
                await self._loop.create_connection(
                    lambda: self, uri.host, uri.port, ssl=(tls or True) if uri.secure else None
                )
                await self._opened.wait()
        except OSError as error:
            self.fail(Unreachable(_cause(error)))
        except asyncio.CancelledError:
            self.fail(ConnectionLost("the client gave up connecting"))
            raise
        if self.failure:
            raise Unreachable(
                f"can't reach a Sapper server at {uri.host}:{uri.port} ({self.failure}): "
                "check the address, or start one with `sapper serve`"
            )

    def send(self, requests: list[Fields]) -> asyncio.Future[list[Fields]]:
        """Send one frame, once. The future gives a reply for each request."""
        if self.failure:
            raise self.failure
        try:
            self._socket.send_binary(_encode(requests))
        except (TypeError, ValueError, OverflowError) as error:
            raise SapperError(f"this request can't be sent: {error}") from None
        self._flush()
        future = self._loop.create_future()
        self._waiting.append((future, len(requests), self._tick))
        return future

    async def close(self) -> None:
        if not self.failure:
            self._socket.send_close(CloseCode.NORMAL_CLOSURE)
            self._flush()
            self._end(ConnectionLost("the client was closed"))
            timer = self._loop.call_later(_CLOSE_SECONDS, self._transport.abort)
            await self._closed.wait()
            timer.cancel()

    def fail(self, failure: SapperError) -> None:
        self._end(failure)
        if hasattr(self, "_transport"):
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._socket.send_request(self._socket.connect())
        self._flush()
        self._timer = self._loop.call_later(self._timeout / _TICKS, self._watch)

    def data_received(self, data: bytes) -> None:
        socket = self._socket
        self._last_heard = self._tick
        socket.receive_data(data)
        for event in socket.events_received():
            if not isinstance(event, Frame):
                self._opened.set()
            elif event.opcode in DATA_OPCODES and not self.failure:
                self._fragments += event.data
                if event.fin:
                    message, self._fragments = self._fragments, b""
                    self._deliver(message)
        self._flush()
        if socket.handshake_exc:
            self.fail(Unreachable(excerpt(socket.handshake_exc)))
        elif socket.state is not State.OPEN and socket.close_expected():
            self._end(self._why_closed())
            self._transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._end(self._why_closed())
        self._closed.set()

    def _deliver(self, message: bytes) -> None:
        try:
            replies = _decode(message)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            return self.fail(BadReply(f"the server sent a frame that can't be read: {excerpt(error)}"))
        if isinstance(replies, dict):
            if "event" in replies:
                return self._heard(replies)
            # A frame that is refused as a whole gets one reply.
            refused = self._waiting and replies.get("ok") is False
            replies = [replies] * (self._waiting[0][1] if refused else 1)
        if not self._waiting or self._waiting[0][1] != len(replies):
            return self.fail(BadReply("the server's replies don't match the requests in number"))
        future = self._waiting.popleft()[0]
        for reply in replies:
            self._heard(reply)
        if not future.done():
            future.set_result(replies)
        return None

    def _watch(self) -> None:
        self._tick += 1
        self._timer = self._loop.call_later(self._timeout / _TICKS, self._watch)
        silent = self._tick - self._last_heard
        if self._tick - self._waiting[0][2] > _TICKS if self._waiting else silent > 2 * _TICKS:
            self.fail(TimedOut(f"the server gave no answer in {self._timeout:g} s"))
        elif silent == _TICKS and self._socket.state is State.OPEN:
            self._socket.send_ping(b"")
            self._flush()

    def _flush(self) -> None:
        for data in self._socket.data_to_send():
            if data and not self._transport.is_closing():
                self._transport.write(data)

    def _end(self, failure: SapperError) -> None:
        if self.failure:
            return
        self.failure = failure
        self._opened.set()
        while self._waiting:
            future = self._waiting.popleft()[0]
            if not future.done():
                future.set_exception(failure)
        self._ended()

    def _why_closed(self) -> SapperError:
        code = self._socket.close_rcvd.code if self._socket.close_rcvd else 0
        if code == REPLACED:
            return Replaced("a newer connection has taken this wallet")
        return ConnectionLost(_CLOSINGS.get(code, "the connection to the server was lost"))


def _cause(error: OSError) -> str:
    if isinstance(error, TimeoutError):
        return "no answer"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()
    return excerpt(error.strerror or error)
