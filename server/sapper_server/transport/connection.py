"""The transport: it frames, bounds and closes. What the frames mean is the session's business."""

import asyncio
import sys
import time
from collections import deque
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import cast

from websockets.frames import Frame, Opcode
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.server import ServerProtocol

from sapper_engine.protocol.encoding import JSON, MESSAGEPACK, EncodedEvent, Encoding
from sapper_engine.protocol.errors import CloseCode
from sapper_server.monitoring import log
from sapper_server.monitoring.figures import Figures
from sapper_server.sessions.batch import answer
from sapper_server.sessions.session import Services, Session
from sapper_server.settings import Limits
from sapper_server.tasks import Tasks, run_eagerly
from sapper_server.transport.admission import Admission
from sapper_server.transport.frames import framed, least_bytes, read_lone
from sapper_server.transport.pages import Pages, plain

# A client's turn of the loop ends after this long, and it is parsed this much at a time.
_TURN_SECONDS = 0.002
_SLICE_BYTES = 4096
_HEADER_BYTES = 32 * 1024
_CLOSE_SECONDS = 2
_OPEN, _TEXT, _BINARY, _CONTINUATION = State.OPEN, Opcode.TEXT, Opcode.BINARY, Opcode.CONT


@dataclass
class Gateway:
    """What a worker's connections have in common."""

    limits: Limits
    admission: Admission
    pages: Pages
    services: Services
    figures: Figures
    tasks: Tasks
    connections: "set[Connection]"


class Connection(asyncio.Protocol):
    __slots__ = (
        "_address", "_allowance", "_busy", "_fragments", "_frames", "_gateway", "_heard_at", "_in_parser",
        "_lost", "_opened_at", "_paused", "_pinged", "_requested_at", "_transport", "_unparsed",
        "_websocket", "closing", "encoding", "is_behind", "is_gone", "session",
    )  # fmt: skip

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._websocket = ServerProtocol(max_size=gateway.limits.frame_bytes)
        self.session: Session | None = None
        self.is_behind = self._busy = self._paused = self._pinged = self._lost = False
        self.closing: tuple[CloseCode, str] | None = None
        self.is_gone = True
        self.encoding = MESSAGEPACK
        self._address: str | None = None
        self._unparsed = bytearray()
        self._frames: deque[tuple[bytes, Encoding]] = deque()
        self._fragments: tuple[bytearray, Encoding] | None = None
        self._allowance = _HEADER_BYTES
        # Bytes that websockets was given and has not made into frames. At 0, it stands between two frames.
        self._in_parser = 0
        self._opened_at = self._heard_at = self._requested_at = time.monotonic()

    # What asyncio tells us

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        address = self._gateway.admission.address(self._peer())
        self._gateway.connections.add(self)
        if len(self._gateway.connections) > self._gateway.limits.connections + 100:
            # Past even the spare room in which a full server says so, and answers /healthz.
            self._transport.abort()
        else:
            self._admit(address)

    def data_received(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        self._pinged = False
        if self._unparsed or self._frames or self.is_behind or len(data) > _SLICE_BYTES:
            self._unparsed += data
            # What we don't read stays with the sender, so a flood costs us no memory.
            if len(self._unparsed) > _SLICE_BYTES and not self._paused:
                self._paused = True
                self._transport.pause_reading()
        else:
            self._parse(data)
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
        self._gateway.admission.leave(self._address)
        # What came whole before the end still runs, so that a bank isn't lost to the goodbye behind it.
        self._wake()

    # What a session asks of us

    def tell(self, event: EncodedEvent) -> None:
        if not self.is_gone:
            self._write(framed(event[self.encoding.is_text], self.encoding.is_text))

    def close(self, why: CloseCode, reason: str) -> None:
        if self.closing is None:
            self.closing = (why, reason)
            self._wake()

    def check_clocks(self) -> None:
        """Called now and then, in place of a timer for each limit."""
        limits, session, now = self._gateway.limits, self.session, time.monotonic()
        if self._websocket.state is not _OPEN:
            if now - self._opened_at > limits.hello_seconds and not self.closing:
                self._transport.abort()
        elif self._busy or session is None:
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
            run_eagerly(self._work())

    async def _work(self) -> None:
        latency, frames = self._gateway.figures.latency, self._frames
        turn_began = now = time.monotonic()
        try:
            while (frames or self._unparsed) and not self.closing and not self.is_behind:
                if now - turn_began > _TURN_SECONDS:
                    await self._gateway.tasks.spawn(asyncio.sleep(0))
                    turn_began = now = time.monotonic()
                elif frames and self.session:
                    data, encoding = frames.popleft()
                    self._requested_at = began = now
                    reply = await answer(self.session, data, encoding)
                    if not self.is_gone:
                        self._write(framed(reply, encoding.is_text))
                    now = time.monotonic()
                    latency.observe(now - began)
                else:
                    data, self._unparsed[:_SLICE_BYTES] = bytes(self._unparsed[:_SLICE_BYTES]), b""
                    self._parse(data)
                    now = time.monotonic()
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
            self._gateway.tasks.spawn(session.end(why))
            if not self.is_gone:
                self._websocket.send_close(why, reason)
                self._flush()
            if not self._lost:
                asyncio.get_running_loop().call_later(_CLOSE_SECONDS, self._transport.abort)
        elif self._websocket.state is State.CONNECTING:
            self._transport.close()
        if self._lost:
            # The parser holds itself in a cycle, which would keep its buffers until a full collection.
            self._websocket.parser.close()

    # Bytes in and out

    def _parse(self, data: bytes) -> None:
        websocket = self._websocket
        if self.session is None or self.closing:
            # Only a greeting or a goodbye is wanted now. Neither is long, and more than that is dropped.
            self._allowance -= len(data)
            if self._allowance < 0:
                if websocket.state is State.CONNECTING:
                    self._transport.abort()
                return
        elif (lone := read_lone(data, self._gateway.limits.frame_bytes)) and not (
            self._in_parser or self._fragments or self.is_gone
        ):
            self._frames.append((lone[0], JSON if lone[1] else MESSAGEPACK))
            return
        websocket.receive_data(data)
        events = websocket.events_received()
        if websocket.state is _OPEN:
            self._in_parser += len(data) - sum(least_bytes(len(cast(Frame, e).data)) for e in events)
        for event in events:
            if type(event) is not Frame:
                if self._allowance + len(data) != _HEADER_BYTES or data.find(b"\r\n\r\n") != len(data) - 4:
                    # Part of a frame may have come with the request, so the count can't be trusted.
                    self._in_parser = sys.maxsize
                self._greet(cast(Request, event))
            elif self.session is None or self.closing:
                continue
            elif event.opcode is _BINARY or event.opcode is _TEXT:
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
            self._write(data)

    def _write(self, data: bytes) -> None:
        """No bytes stand for the end of the stream."""
        transport = self._transport
        if self._lost or transport.is_closing():
            return
        if data:
            transport.write(data)
        elif transport.can_write_eof():
            # Half-close: closing with input unread would reset the connection, and lose our last words.
            transport.write_eof()
        else:
            transport.close()
        if self.is_behind and transport.get_write_buffer_size() > self._gateway.limits.unsent_bytes:
            transport.abort()

    # The HTTP request with which it all begins

    def _peer(self) -> str:
        return str((self._transport.get_extra_info("peername") or ("",))[0])

    def _admit(self, address: str | None) -> bool:
        admission = self._gateway.admission
        admission.leave(self._address)
        admitted = admission.enter(address)
        self._address = address if admitted else None
        if not admitted:
            self._respond(plain(HTTPStatus.TOO_MANY_REQUESTS, "Too many connections from your address."))
        return admitted

    def _greet(self, request: Request) -> None:
        gateway, admission, path = self._gateway, self._gateway.admission, request.path.partition("?")[0]
        address = admission.address(self._peer(), request.headers.get_all("X-Forwarded-For"))
        if self._lost or self.closing or not self._admit(address):
            return
        if request.method in ("GET", "HEAD") and path != "/ws":
            gateway.tasks.spawn(self._serve_page(path, request.method))
        else:
            self._respond(self._refuse_socket(request) or self._websocket.accept(request))
        if self._websocket.state is _OPEN:
            allow_new_wallet = partial(admission.allow_new_wallet, address)
            self.session = Session(
                gateway.services, self, admission.request_bucket(address), allow_new_wallet
            )
            self._allowance = 2 * _SLICE_BYTES
            gateway.figures.connections += 1
        # The parser would keep the headers for as long as the connection lasts.
        request.headers.clear()

    def _refuse_socket(self, request: Request) -> Response | None:
        gateway = self._gateway
        origin, host = (", ".join(request.headers.get_all(name)) or None for name in ("Origin", "Host"))
        if request.method != "GET":
            return plain(
                HTTPStatus.METHOD_NOT_ALLOWED, "Pages take GET or HEAD, and the WebSocket takes GET."
            )
        if fault := gateway.admission.origin_fault(origin, host):
            # A browser hides this answer from its page, so only the log can tell the operator.
            log.seldom("origin refused", detail=fault)
            return plain(HTTPStatus.FORBIDDEN, fault)
        if len(gateway.services.ownership.owners) >= gateway.limits.connections:
            return plain(HTTPStatus.SERVICE_UNAVAILABLE, "The server has all the connections that it takes.")
        return None

    async def _serve_page(self, path: str, method: str) -> None:
        response = await self._gateway.pages.get(path)
        if method == "HEAD":
            response.body = b""
        self._respond(response)

    def _respond(self, response: Response) -> None:
        if self._websocket.state is State.CONNECTING and not self._websocket.eof_sent:
            self._websocket.send_response(response)
            self._flush()
