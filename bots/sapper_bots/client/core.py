"""One connection's protocol, without I/O or a clock. A shell feeds it bytes and ticks, and sends its output.

Replies come in the order of the requests, so a queue matches them up: a round trip needs no task or timer.
"""

import gc
import itertools
import operator
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

import msgspec
from websockets.client import ClientProtocol
from websockets.frames import DATA_OPCODES, Frame
from websockets.protocol import State
from websockets.uri import parse_uri

from sapper_bots.errors import BadReply, ConnectionLost, Replaced, TimedOut, Unreachable, excerpt
from sapper_engine.errors import SapperError
from sapper_engine.protocol import REPLACED
from sapper_engine.rules.contract import Fields

# A timeout is this many of the shell's ticks, so that a stall on our side is not blamed on the server.
TICKS = 8
_MAX_FRAME = 4 << 20
# Some way past this, Python can't print or pickle a value.
_MAX_NESTING = 200
_CLOSINGS = {
    1001: "the server is shutting down",
    1008: "the server hung up because a limit was broken",
    1009: "the server hung up on a frame that was too large",
    1013: "the server can't reach its store",
}

# It is given each reply with its request, and each event with None. What it raises ends the connection.
Listener = Callable[[Fields | None, Fields], None]


class Waiter(Protocol):
    """A future of any kind."""

    def done(self) -> bool: ...
    def set_result(self, replies: list[Fields], /) -> None: ...
    def set_exception(self, failure: SapperError, /) -> None: ...


class _Unanswered(NamedTuple):
    waiter: Waiter
    requests: list[Fields]
    tick: int


class ClientCore:
    """Once there is a `failure`, the shell hangs up."""

    def __init__(self, url: str, timeout: float, heard: Listener, *, as_page: bool = False) -> None:
        """It writes MessagePack. `as_page` makes that JSON with numbered requests, as a browser writes."""
        self.failure: SapperError | None = None
        self.timeout = timeout
        self.websocket = ClientProtocol(parse_uri(url), max_size=_MAX_FRAME)
        self._heard = heard
        encoding = msgspec.json if as_page else msgspec.msgpack
        # A cell that numpy picked is an integer too.
        self._encode = encoding.Encoder(enc_hook=operator.index).encode
        self._decode = encoding.Decoder(list[Fields] | Fields).decode
        self._write = self.websocket.send_text if as_page else self.websocket.send_binary
        self._ids = itertools.count(1) if as_page else None
        self._waiting: deque[_Unanswered] = deque()
        self._fragments = b""
        self._now = self._last_heard = 0

    def send(self, requests: list[Fields], waiter: Waiter) -> None:
        """Send one frame, once. The waiter gets a reply for each request, or the failure."""
        if self.failure:
            raise self.failure
        if self._ids:
            requests = [{"id": next(self._ids), **request} for request in requests]
        try:
            self._write(self._encode(requests[0] if len(requests) == 1 else requests))
        except (TypeError, ValueError, OverflowError) as error:
            raise SapperError(f"this request can't be sent: {error}") from None
        self._waiting.append(_Unanswered(waiter, requests, self._now))

    def receive(self, data: bytes) -> None:
        self._last_heard, websocket = self._now, self.websocket
        websocket.receive_data(data)
        for frame in websocket.events_received():
            if isinstance(frame, Frame) and frame.opcode in DATA_OPCODES and not self.failure:
                self._fragments += frame.data
                if frame.fin:
                    message, self._fragments = self._fragments, b""
                    try:
                        self._deliver(message)
                    except SapperError as failure:
                        self.fail(failure)
        if websocket.handshake_exc:
            self.fail(Unreachable(excerpt(websocket.handshake_exc)))
        elif websocket.state is not State.OPEN and websocket.close_expected():
            self.receive_end()

    def receive_end(self) -> None:
        code = self.websocket.close_rcvd.code if self.websocket.close_rcvd else 0
        if code == REPLACED:
            self.fail(Replaced("a newer connection has taken this wallet"))
        else:
            self.fail(ConnectionLost(_CLOSINGS.get(code, "the connection to the server was lost")))

    def tick(self) -> None:
        self._now += 1
        silent = self._now - self._last_heard
        if self._now - self._waiting[0].tick > TICKS if self._waiting else silent > 2 * TICKS:
            self.fail(TimedOut(f"the server gave no answer in {self.timeout:g} s"))
        elif silent == TICKS and self.websocket.state is State.OPEN:
            self.websocket.send_ping(b"")

    def close(self, code: int) -> None:
        self.websocket.send_close(code)
        self.fail(ConnectionLost("the client was closed"))

    def fail(self, failure: SapperError) -> None:
        """Only the first failure counts."""
        self.failure = self.failure or failure
        while self._waiting:
            if not (waiter := self._waiting.popleft().waiter).done():
                waiter.set_exception(failure)

    def _deliver(self, message: bytes) -> None:
        try:
            replies = self._decode(message)
            _check_nesting([replies])
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise BadReply(f"the server sent a frame that can't be read: {excerpt(error)}") from None
        if isinstance(replies, dict) and "event" in replies:
            self._heard(None, replies)
            return
        place = self._place_of(replies)
        requests = self._waiting[place].requests if self._waiting else None
        if isinstance(replies, dict):
            # A frame that is refused as a whole gets one reply.
            replies = [replies] * (len(requests) if requests and replies.get("ok") is False else 1)
        if requests is None or len(replies) != max(1, len(requests)):
            raise BadReply("the server's replies don't match the requests in number")
        for request, reply in zip(requests, replies, strict=False):
            self._heard(request, reply)
        waiter = self._waiting[place].waiter
        del self._waiting[place]
        if not waiter.done():
            waiter.set_result(replies)

    def _place_of(self, reply: Fields | list[Fields]) -> int:
        """The oldest frame's, but a slow question that has an `id` lets later requests go ahead of it."""
        if isinstance(reply, dict) and (answered := reply.get("id")) is not None:
            for place, (_, requests, _) in enumerate(self._waiting):
                if len(requests) == 1 and requests[0].get("id") == answered:
                    return place
        return 0


def _check_nesting(level: list[object]) -> None:
    for _ in range(_MAX_NESTING):
        # All that these lists and maps hold, at the speed of C.
        if not (level := gc.get_referents(*level)):
            return
    raise ValueError("it nests too deeply")
