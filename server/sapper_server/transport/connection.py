"""A WebSocket: it frames, bounds and closes. What the frames mean is the session's business."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from sapper_engine.protocol.encoding import JSON, MESSAGEPACK, EncodedEvent, Encoding
from sapper_engine.protocol.errors import CloseCode
from sapper_server.monitoring import log
from sapper_server.monitoring.figures import Figures
from sapper_server.settings import Limits
from sapper_server.transport.admission import Admission
from sapper_server.transport.contract import Session
from sapper_server.transport.frames import (
    BINARY,
    CLOSE,
    PING,
    PONG,
    TEXT,
    BadFrame,
    Reader,
    close_code,
    close_frame,
    framed,
)
from sapper_server.transport.sockets import stop_writing

# So much is read ahead. The rest stays with the sender, so a flood costs us no memory.
_AHEAD_BYTES = 4096
# So many pings and parts of messages are taken before others get their turn.
_FRAMES_IN_A_ROW = 8
_CLOSE_SECONDS = 2

# It is given the connection, and the address that its limits count under, if any do.
OpenSession = Callable[["Connection", str | None], Session]


@dataclass
class Gateway:
    """What a worker's connections have in common."""

    limits: Limits
    admission: Admission
    open_session: OpenSession
    figures: Figures
    connections: "set[Connection]" = field(default_factory=set)


class Connection(asyncio.Protocol):
    __slots__ = (
        "_address", "_answering", "_close_code", "_farewell", "_gateway", "_heard_at", "_is_awake",
        "_is_lost", "_is_paused", "_is_pinged", "_opened_at", "_reader", "_requested_at", "_session",
        "_transport", "_waiting", "closing", "encoding", "is_behind", "is_gone",
    )  # fmt: skip

    def __init__(self, gateway: Gateway, transport: asyncio.Transport, address: str | None) -> None:
        """It takes over from a greeting, which has admitted the `address`."""
        self._gateway = gateway
        self._transport = transport
        self._address = address
        self._reader = Reader(gateway.limits.frame_bytes)
        self.encoding = MESSAGEPACK
        self.is_behind = self.is_gone = False
        self._is_awake = self._is_lost = self._is_paused = self._is_pinged = False
        self._opened_at = self._heard_at = self._requested_at = monotonic()
        # The kind of the message that the session has yet to answer, and the message after that.
        self._answering: int | None = None
        self._waiting: tuple[int, bytes] | None = None
        # Once either side wants to close: the frame that we'll send, and our reason or the client's code.
        self._farewell = b""
        self.closing: tuple[CloseCode, str] | None = None
        self._close_code: int | None = None
        self._session: Session | None = gateway.open_session(self, address)
        gateway.connections.add(self)
        gateway.figures.connections += 1

    # What asyncio tells us

    def data_received(self, data: bytes) -> None:
        self._heard_at, self._is_pinged = monotonic(), False
        if self._farewell:
            return
        if not (self._answering or self._waiting or self.is_behind) and (
            lone := self._reader.read_lone(data)
        ):
            self._run(BINARY, lone, MESSAGEPACK)
        else:
            self._reader.unread += data
            self._advance()

    def pause_writing(self) -> None:
        self.is_behind = True

    def resume_writing(self) -> None:
        self.is_behind = False
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_lost = self.is_gone = True
        self.is_behind = False
        # What came whole before the end still runs, so that a bank isn't lost to the goodbye behind it.
        self._wake()

    # What a session asks of us

    def reply(self, frame: bytes | None) -> None:
        """With None, the session takes the next frame first, and will `tell` this one's reply."""
        kind, self._answering = self._answering, None
        if kind is not None:
            if frame is not None:
                self._write(framed(kind, frame))
            self._gateway.figures.latency.observe(monotonic() - self._requested_at)
            if self._waiting or self._reader.unread or self._is_paused or self._farewell or self._is_lost:
                self._wake()

    def tell(self, event: EncodedEvent) -> None:
        is_text = self.encoding.is_text
        self._write(framed(TEXT if is_text else BINARY, event[is_text]))

    def close(self, why: CloseCode, reason: str) -> None:
        if not self._farewell:
            self.closing, self._farewell = (why, reason), close_frame(why, reason)
            self._wake()

    def check_clocks(self, now: float) -> None:
        """Called now and then, in place of a timer for each limit."""
        limits, session = self._gateway.limits, self._session
        if self._answering or session is None:
            self._heard_at = now
        elif not session.has_greeted and now - self._opened_at > limits.hello_seconds:
            self.close(CloseCode.LIMIT, "no hello in time")
        elif now - self._requested_at > limits.idle_seconds:
            self.close(CloseCode.LIMIT, "idle for too long")
        elif now - max(self._heard_at, self._requested_at) <= limits.ping_seconds:
            session.check_clocks()
        elif self._is_pinged:
            self._transport.abort()
        else:
            self._is_pinged, self._heard_at = True, now
            self._write(framed(PING, b""))

    # Running frames, one after another

    def _wake(self) -> None:
        if not self._is_awake:
            self._is_awake = True
            asyncio.get_running_loop().call_soon(self._resume)

    def _resume(self) -> None:
        self._is_awake = False
        self._advance()

    def _advance(self) -> None:
        """Take at most one message a step further."""
        is_starved = not (self._waiting or self._farewell or self.is_behind) and self._read()
        if not self._answering:
            if self._farewell or (is_starved and self._is_lost):
                return self._finish()
            if self._waiting and not self.is_behind:
                (kind, data), self._waiting = self._waiting, None
                self._run(kind, data, JSON if kind == TEXT else MESSAGEPACK)
        if is_starved and self._is_paused:
            self._pause_reading(False)
        elif not is_starved and len(self._reader.unread) > _AHEAD_BYTES:
            self._pause_reading(True)
        return None

    def _read(self) -> bool:
        """Up to the next message or goodbye. True if that takes more bytes than have come."""
        try:
            for _ in range(_FRAMES_IN_A_ROW):
                if (frame := self._reader.read()) is None:
                    return True
                kind, data = frame
                if kind in (BINARY, TEXT):
                    self._waiting = frame
                    return False
                if kind == CLOSE:
                    self._close_code = close_code(data)
                    self._farewell, self.is_gone = close_frame(self._close_code), True
                    return False
                if kind == PING:
                    self._write(framed(PONG, data))
        except BadFrame as fault:
            self._farewell = close_frame(fault.code, str(fault))
        self._wake()
        return False

    def _run(self, kind: int, data: bytes, encoding: Encoding) -> None:
        assert self._session is not None
        self._answering, self._requested_at = kind, monotonic()
        try:
            self._session.receive(data, encoding)
        except Exception as error:
            log.bug("a frame failed", error)
            self._answering = None
            self.close(CloseCode.BUG, "the server failed")
        if self._answering and self._reader.unread:
            # A goodbye may follow, and then a request that is waiting can give up.
            self._wake()

    def _finish(self) -> None:
        gateway, transport = self._gateway, self._transport
        session, self._session = self._session, None
        if self._is_lost and self in gateway.connections:
            # Only now, or hanging up would be a way to pile up more work than the limit allows.
            gateway.connections.remove(self)
            gateway.admission.leave(self._address)
        if session is None:
            return
        gateway.figures.connections -= 1
        self.is_gone = True
        self._reader.unread.clear()
        if not transport.is_closing():
            transport.write(self._farewell)
            self._pause_reading(False)
            stop_writing(transport)
        if not self._is_lost:
            asyncio.get_running_loop().call_later(_CLOSE_SECONDS, transport.abort)
        session.end(self._close_code)

    def _pause_reading(self, is_wanted: bool) -> None:
        if is_wanted != self._is_paused and not self._transport.is_closing():
            self._is_paused = is_wanted
            self._transport.pause_reading() if is_wanted else self._transport.resume_reading()

    def _write(self, data: bytes) -> None:
        transport = self._transport
        if not (self.is_gone or transport.is_closing()):
            transport.write(data)
            if self.is_behind and transport.get_write_buffer_size() > self._gateway.limits.unsent_bytes:
                transport.abort()
