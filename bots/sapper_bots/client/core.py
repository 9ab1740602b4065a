"""One connection's protocol, without I/O or a clock. A shell feeds it bytes and ticks, and sends its output.

Replies come in the order of the requests, so a queue matches them up: a round trip needs no task or timer.
"""

import gc
import operator
from collections import deque
from collections.abc import Callable
from typing import Protocol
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

# A timeout is this many of the shell's ticks, so that a stall on our side is not blamed on the server.
TICKS = 8
_MAX_FRAME = 1 << 20
# Some way past this, Python can no longer print or pickle a value.
_MAX_NESTING = 200
# How a whole binary message begins if the next two bytes are its length (RFC 6455, section 5.2).
_USUAL_FRAME = b"\x82\x7e"
_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_CLOSINGS = {
    1001: "the server is shutting down",
    1008: "the server hung up because a limit was broken",
    1009: "the server hung up on a frame that was too large",
    1013: "the server can't reach its store",
}

# A cell that numpy picked is an integer too.
_encode = msgspec.msgpack.Encoder(enc_hook=operator.index).encode
_decode = msgspec.msgpack.Decoder(list[Fields] | Fields).decode


class Waiter(Protocol):
    """A future of any kind."""

    def done(self) -> bool: ...
    def set_result(self, replies: list[Fields], /) -> None: ...
    def set_exception(self, failure: SapperError, /) -> None: ...


def socket_url(typed: str) -> str:
    """The WebSocket's address, from that or from the page's: `host:8765`, `https://host/sapper/` or `wss://…/ws`."""
    text = typed.strip()
    try:
        parts = urlsplit(text if "://" in text else f"ws://{text}")
        path = parts.path.removesuffix("/index.html").rstrip("/")
        is_socket = path.endswith("/ws") or (path and text.startswith(("ws://", "wss://")))
        url = parts._replace(
            scheme=_SCHEMES[parts.scheme], path=path if is_socket else f"{path}/ws", fragment=""
        ).geturl()
        parse_uri(url).host.encode("idna")
    except (KeyError, ValueError, InvalidURI):
        raise SapperError(f"{quoted(typed)} is not a server's address, such as ws://127.0.0.1:8765") from None
    return url


def server_name(typed: str) -> str:
    """One spelling for the ways in which a server's address is typed, without any login."""
    parts = urlsplit(socket_url(typed))
    host = (
        parts.netloc.rpartition("@")[2]
        .lower()
        .replace("localhost:", "127.0.0.1:", parts.hostname == "localhost")
    )
    return f"{parts.scheme}://{host}{parts.path}"


class ClientCore:
    """`heard` is given each reply and event as it arrives. Once there is a `failure`, the shell hangs up."""

    def __init__(self, url: str, timeout: float, heard: Callable[[Fields], None]) -> None:
        self.failure: SapperError | None = None
        self.timeout = timeout
        self.websocket = ClientProtocol(parse_uri(url), max_size=_MAX_FRAME)
        self._heard = heard
        # Each frame that is unanswered: who waits for it, how many requests it has, and when it left.
        self._waiting: deque[tuple[Waiter, int, int]] = deque()
        self._fragments = b""
        self._now = self._last_heard = 0
        # The bytes that websockets holds of a frame that is not yet whole.
        self._unparsed = 0

    def send(self, requests: list[Fields], waiter: Waiter) -> None:
        """Send one frame, once. The waiter gets a reply for each request, or the failure."""
        if self.failure:
            raise self.failure
        try:
            self.websocket.send_binary(_encode(requests))
        except (TypeError, ValueError, OverflowError) as error:
            raise SapperError(f"this request can't be sent: {error}") from None
        self._waiting.append((waiter, len(requests), self._now))

    def receive(self, data: bytes) -> None:
        self._last_heard = self._now
        # The usual read is one whole message. Passing websockets' parser by saves 6% of a bot's CPU.
        is_between_messages = not (self._unparsed or self._fragments or self.failure)
        if is_between_messages and data[:2] == _USUAL_FRAME and int.from_bytes(data[2:4]) == len(data) - 4:
            self._deliver(data[4:])
        else:
            self._parse(data)

    def receive_end(self) -> None:
        code = self.websocket.close_rcvd.code if self.websocket.close_rcvd else 0
        if code == REPLACED:
            self.fail(Replaced("a newer connection has taken this wallet"))
        else:
            self.fail(ConnectionLost(_CLOSINGS.get(code, "the connection to the server was lost")))

    def tick(self) -> None:
        self._now += 1
        silent = self._now - self._last_heard
        if self._now - self._waiting[0][2] > TICKS if self._waiting else silent > 2 * TICKS:
            self.fail(TimedOut(f"the server gave no answer in {self.timeout:g} s"))
        elif silent == TICKS and self.websocket.state is State.OPEN:
            self.websocket.send_ping(b"")

    def close(self) -> None:
        self.websocket.send_close(CloseCode.NORMAL_CLOSURE)
        self.fail(ConnectionLost("the client was closed"))

    def fail(self, failure: SapperError) -> None:
        """Only the first failure counts."""
        self.failure = self.failure or failure
        while self._waiting:
            if not (waiter := self._waiting.popleft()[0]).done():
                waiter.set_exception(failure)

    def _parse(self, data: bytes) -> None:
        websocket = self.websocket
        websocket.receive_data(data)
        self._unparsed += len(data)
        for frame in websocket.events_received():
            if not isinstance(frame, Frame):
                self._unparsed = len(data.partition(b"\r\n\r\n")[2])
                continue
            size = len(frame.data)
            self._unparsed -= size + (2 if size < 126 else 4 if size < 1 << 16 else 10)
            if frame.opcode in DATA_OPCODES and not self.failure:
                self._fragments += frame.data
                if frame.fin:
                    message, self._fragments = self._fragments, b""
                    self._deliver(message)
        if websocket.handshake_exc:
            self.fail(Unreachable(excerpt(websocket.handshake_exc)))
        elif websocket.state is not State.OPEN and websocket.close_expected():
            self.receive_end()

    def _deliver(self, message: bytes) -> None:
        try:
            replies = _decode(message)
            _check_nesting([replies])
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
        for reply in replies:
            self._heard(reply)
        if not (waiter := self._waiting.popleft()[0]).done():
            waiter.set_result(replies)
        return None


def _check_nesting(level: list[object]) -> None:
    for _ in range(_MAX_NESTING):
        # All that these lists and maps hold, at the speed of C.
        if not (level := gc.get_referents(*level)):
            return
    raise ValueError("it nests too deeply")
