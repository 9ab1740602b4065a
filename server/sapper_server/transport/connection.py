"""A WebSocket: it frames, bounds and closes. What the frames mean is the session's business."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import cast

from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.server import ServerProtocol

from sapper_engine.protocol.encoding import JSON, MESSAGEPACK, EncodedEvent, Encoding
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.rules.pauses import may_pause
from sapper_server.monitoring import log
from sapper_server.monitoring.figures import Figures
from sapper_server.scheduler import allow_pauses
from sapper_server.sessions.batch import answer
from sapper_server.sessions.session import Services, Session
from sapper_server.settings import Limits
from sapper_server.tasks import Tasks
from sapper_server.transport.admission import Admission
from sapper_server.transport.frames import framed, least_bytes, read_lone
from sapper_server.transport.outbox import Outbox

# So much is read ahead, and so much is parsed at a time.
_AHEAD_BYTES, _SLICE_BYTES = 4096, 1024
_CLOSE_SECONDS = 2
# How a close frame begins.
_GOODBYE = b"\x88"
_OPEN, _TEXT, _BINARY, _CONTINUATION = State.OPEN, Opcode.TEXT, Opcode.BINARY, Opcode.CONT


@dataclass
class Gateway:
    """What a worker's connections have in common."""

    limits: Limits
    admission: Admission
    services: Services
    figures: Figures
    tasks: Tasks
    connections: "set[Connection]"
    outbox: Outbox = field(default_factory=Outbox)


class Connection(asyncio.Protocol):
    __slots__ = (
        "_address", "_allowance", "_busy", "_fragments", "_frames", "_gateway", "_heard_at", "_in_parser",
        "_lost", "_opened_at", "_paused", "_pinged", "_requested_at", "_share", "_transport",
        "_unparsed", "_websocket", "closing", "encoding", "is_behind", "is_gone", "session",
    )  # fmt: skip

    def __init__(
        self, gateway: Gateway, transport: asyncio.Transport, websocket: ServerProtocol, address: str | None
    ) -> None:
        """It takes over from a greeting, which has admitted the `address`."""
        self._gateway = gateway
        self._transport = transport
        self._websocket = websocket
        self._address = address
        self.is_behind = self._busy = self._paused = self._pinged = self._lost = self.is_gone = False
        self.closing: tuple[CloseCode, str] | None = None
        self.encoding = MESSAGEPACK
        self._unparsed = bytearray()
        self._frames: deque[tuple[bytes, Encoding]] = deque()
        self._fragments: tuple[bytearray, Encoding] | None = None
        self._allowance = 2 * _AHEAD_BYTES
        # Bytes that websockets was given and has not made into frames. At 0, it stands between two frames.
        self._in_parser = 0
        self._opened_at = self._heard_at = self._requested_at = time.monotonic()
        admission = gateway.admission
        self._share = gateway.services.scheduler.share(address)
        self.session: Session | None = Session(
            gateway.services,
            self,
            self._share,
            admission.request_bucket(address),
            partial(admission.allow_new_wallet, address),
        )
        gateway.connections.add(self)
        gateway.figures.connections += 1

    # What asyncio tells us

    def data_received(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        self._pinged = False
        has_backlog = self._unparsed or self._frames or self._in_parser or self._fragments
        is_between_frames = not (has_backlog or self.closing or self.is_gone)
        if is_between_frames and (lone := read_lone(data, self._gateway.limits.frame_bytes)):
            self._frames.append((lone[0], JSON if lone[1] else MESSAGEPACK))
        elif is_between_frames and data[:1] == _GOODBYE:
            # At once, so that a request that is waiting can give up.
            self._parse(data)
        else:
            self._unparsed += data
            # What we don't read stays with the sender, so a flood costs us no memory.
            if len(self._unparsed) > _AHEAD_BYTES and not self._paused:
                self._paused = True
                self._transport.pause_reading()
        self._wake()

    def pause_writing(self) -> None:
        self.is_behind = True

    def resume_writing(self) -> None:
        self.is_behind = False
        asyncio.get_running_loop().call_soon(self._wake)

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost = self.is_gone = True
        self.is_behind = False
        self._gateway.connections.discard(self)
        # What came whole before the end still runs, so that a bank isn't lost to the goodbye behind it.
        self._wake()

    # What a session asks of us

    def tell(self, event: EncodedEvent) -> None:
        if not self.is_gone:
            self._gateway.outbox.add(self._write, framed(event[self.encoding.is_text], self.encoding.is_text))

    def close(self, why: CloseCode, reason: str) -> None:
        if self.closing is None:
            self.closing = (why, reason)
            self._wake()

    def check_clocks(self) -> None:
        """Called now and then, in place of a timer for each limit."""
        limits, session, now = self._gateway.limits, self.session, time.monotonic()
        if self._busy or session is None:
            self._heard_at = now
        elif session.cashier is None and now - self._opened_at > limits.hello_seconds:
            self.close(CloseCode.LIMIT, "no hello in time")
        elif now - self._requested_at > limits.idle_seconds:
            self.close(CloseCode.LIMIT, "idle for too long")
        elif session.cashier and session.solo.is_overdue():
            self.close(CloseCode.LIMIT, "a round was open for too long")
        elif now - self._heard_at > limits.ping_seconds:
            if self._pinged:
                self._transport.abort()
            else:
                self._pinged, self._heard_at = True, now
                self._websocket.send_ping(b"")
                self._flush()

    # Running frames, one after another

    def _wake(self) -> None:
        if not self._busy:
            self._busy = True
            self._share.run(self._work())

    async def _work(self) -> None:
        latency, frames = self._gateway.figures.latency, self._frames
        try:
            while (frames or self._unparsed) and not self.closing and not self.is_behind:
                if frames and self.session:
                    data, encoding = frames.popleft()
                    self._requested_at = began = time.monotonic()
                    reply = await answer(self.session, data, encoding)
                    if not self.is_gone:
                        self._gateway.outbox.add(self._write, framed(reply, encoding.is_text))
                    latency.observe(time.monotonic() - began)
                else:
                    data, self._unparsed[:_SLICE_BYTES] = bytes(self._unparsed[:_SLICE_BYTES]), b""
                    self._parse(data)
                if frames or self._unparsed:
                    await allow_pauses()
                    may_pause()
        except asyncio.CancelledError:
            self.closing = self.closing or (CloseCode.SHUTDOWN, "")
        except Exception as error:
            log.bug("a frame failed", error)
            self.closing = (CloseCode.BUG, "the server failed")
        self._busy = False
        if self.closing or self._lost or (self.session and self.is_gone):
            self._finish()
        if self._paused and not self._unparsed and not self._transport.is_closing():
            self._paused = False
            self._transport.resume_reading()

    def _finish(self) -> None:
        why, reason = self.closing = self.closing or (CloseCode.BY_CLIENT, "")
        self._frames.clear()
        if self._unparsed and not self._lost:
            self._parse(bytes(self._unparsed))
        self._unparsed.clear()
        session, self.session = self.session, None
        if session is not None:
            self._gateway.figures.connections -= 1
            self._gateway.tasks.spawn(session.end(why, said_goodbye=self._websocket.close_rcvd is not None))
            if not self.is_gone:
                self._websocket.send_close(why, reason)
                self._flush()
            if not self._lost:
                asyncio.get_running_loop().call_later(_CLOSE_SECONDS, self._transport.abort)
        if self._lost:
            # Only now, or hanging up would be a way to pile up more work than the limit allows.
            self._gateway.admission.leave(self._address)
            self._address = None
            # The parser holds itself in a cycle, which would keep its buffers until a full collection.
            self._websocket.parser.close()

    # Bytes in and out

    def _parse(self, data: bytes) -> None:
        websocket = self._websocket
        if self.session is None or self.closing:
            # Only a goodbye is wanted now. It is short, and more than that is dropped.
            self._allowance -= len(data)
            if self._allowance < 0:
                return
        websocket.receive_data(data)
        events = cast(list[Frame], websocket.events_received())
        if websocket.state is _OPEN:
            self._in_parser += len(data) - sum(least_bytes(len(event.data)) for event in events)
        for event in events:
            if self.session is None or self.closing:
                continue
            if event.opcode is _BINARY or event.opcode is _TEXT:
                encoding = JSON if event.opcode is _TEXT else MESSAGEPACK
                if event.fin:
                    self._frames.append((bytes(event.data), encoding))
                else:
                    self._fragments = (bytearray(event.data), encoding)
            elif event.opcode is _CONTINUATION and self._fragments:
                self._fragments[0].extend(event.data)
                if event.fin:
                    self._frames.append((bytes(self._fragments[0]), self._fragments[1]))
                    self._fragments = None
        if websocket.writes:
            self._flush()

    def _flush(self) -> None:
        # Each change of the WebSocket's state has something to send, and so comes by here.
        self.is_gone = self._lost or self._websocket.state is not _OPEN
        for data in self._websocket.data_to_send():
            self._gateway.outbox.add(self._write, data)

    def _write(self, data: bytes) -> None:
        """No bytes stand for the end of the stream."""
        transport = self._transport
        if self._lost or transport.is_closing():
            return
        if data:
            transport.write(data)
        elif transport.can_write_eof():
            # Half-close: closing with input unread would reset the connection, and lose our last words.
            with suppress(OSError):
                transport.write_eof()
        else:
            transport.close()
        if self.is_behind and transport.get_write_buffer_size() > self._gateway.limits.unsent_bytes:
            transport.abort()
