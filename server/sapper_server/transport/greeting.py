"""The HTTP with which every connection begins: it asks for pages, or becomes a WebSocket."""

import asyncio
import re
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import cast

from websockets.exceptions import SecurityError
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.server import ServerProtocol
from websockets.streams import StreamReader

from sapper_server.monitoring import log
from sapper_server.transport.connection import Connection, Gateway
from sapper_server.transport.pages import Pages, plain

_HEAD_BYTES = 32 * 1024
# In these a full server says that it is full, and answers /healthz.
_SPARE_CONNECTIONS = 100
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_REQUEST_LINE = re.compile(rb"([A-Z-]+) ([^\s?]+)\S* HTTP/1\.[01]\r?\n")


@dataclass
class Reception:
    """What a worker's greetings have in common."""

    gateway: Gateway
    pages: Pages
    greetings: "set[Greeting]" = field(default_factory=set)

    @property
    def sockets(self) -> int:
        return len(self.greetings) + len(self.gateway.connections)


class Greeting(asyncio.Protocol):
    """It takes one request at a time. A client that sends more before the answer is told to dial again."""

    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._gateway = reception.gateway
        self._address: str | None = None
        self._received = bytearray()
        self._waiting_since = time.monotonic()
        self._is_answering = self._is_last = self._has_hung_up = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._peer = str((transport.get_extra_info("peername") or ("",))[0])
        self._reception.greetings.add(self)
        if self._reception.sockets > self._gateway.limits.connections + _SPARE_CONNECTIONS:
            self._transport.abort()
        elif refusal := self._admit():
            self._is_last = True
            self._respond(refusal)

    def data_received(self, data: bytes) -> None:
        if self._is_answering or self._is_last:
            self._is_last = True
            return
        searched = max(0, len(self._received) - 2)
        self._received += data
        if end := _END_OF_HEAD.search(self._received, searched, _HEAD_BYTES):
            head, rest = bytes(self._received[: end.end()]), bytes(self._received[end.end() :])
            self._received.clear()
            self._transport.pause_reading()
            self._gateway.services.scheduler.http.run(self._answer(head, rest))
        elif len(self._received) > _HEAD_BYTES:
            self._transport.abort()

    def eof_received(self) -> bool:
        """A client that has said all that it wants may still be listening. TLS can't stay half open."""
        self._has_hung_up = self._is_last = True
        return self._is_answering and self._transport.can_write_eof()

    def connection_lost(self, exc: Exception | None) -> None:
        self._reception.greetings.discard(self)
        self._gateway.admission.leave(self._address)
        self._address = None

    def close(self) -> None:
        self._transport.abort()

    def check_clocks(self) -> None:
        if time.monotonic() - self._waiting_since > self._gateway.limits.hello_seconds:
            self.close()

    async def _answer(self, head: bytes, rest: bytes) -> None:
        if self._transport.is_closing():
            return
        self._transport.resume_reading()
        self._is_answering = self._is_last = True
        self._waiting_since = time.monotonic()
        try:
            if not (line := _REQUEST_LINE.match(head)):
                self.close()
            elif response := await self._route(line[1].decode(), line[2].decode("latin-1"), head, rest):
                if line[1] == b"HEAD":
                    response.body = b""
                self._respond(response)
        except asyncio.CancelledError:
            self.close()
        except Exception as error:
            log.bug("an HTTP request failed", error)
            self.close()

    async def _route(self, method: str, path: str, head: bytes, rest: bytes) -> Response | None:
        """None once the connection is a WebSocket."""
        allowed = ("GET",) if path == "/ws" else ("GET", "HEAD")
        if method not in allowed:
            refusal = plain(HTTPStatus.METHOD_NOT_ALLOWED, f"This address takes {' or '.join(allowed)}.")
            refusal.headers["Allow"] = ", ".join(allowed)
            return refusal
        try:
            request = _parse(head)
        except (ValueError, NotImplementedError, SecurityError) as error:
            return plain(HTTPStatus.BAD_REQUEST, f"The request can't be taken: {error}.")
        if crowded := self._admit(request.headers.get_all("X-Forwarded-For")):
            return crowded
        if path == "/ws":
            return self._refuse_socket(request) or self._upgrade(request, rest)
        asks_to_close = "close" in _header(request, "Connection").lower() or request.protocol == "HTTP/1.0"
        self._is_last = asks_to_close or bool(rest) or not self._may_linger()
        return await self._reception.pages.get(path, _header(request, "If-None-Match"))

    def _may_linger(self) -> bool:
        """A connection that waits for another request must not take a player's place, or pile up answers."""
        return (
            self._gateway.admission.has_room_to_spare(self._address)
            and self._reception.sockets <= self._gateway.limits.connections / 2
            and not self._transport.get_write_buffer_size()
        )

    def _admit(self, forwarded: list[str] | None = None) -> Response | None:
        """Count the connection under its address, or refuse it."""
        admission = self._gateway.admission
        address = admission.address(self._peer, forwarded)
        admission.leave(self._address)
        if admission.enter(address):
            self._address = address
            return None
        self._address = None
        return plain(HTTPStatus.TOO_MANY_REQUESTS, "Too many connections from your address.")

    def _refuse_socket(self, request: Request) -> Response | None:
        gateway = self._gateway
        origin, host = (_header(request, name) or None for name in ("Origin", "Host"))
        if fault := gateway.admission.origin_fault(origin, host):
            # A browser hides this answer from its page, so only the log can tell the operator.
            log.seldom("origin refused", detail=fault)
            return plain(HTTPStatus.FORBIDDEN, fault)
        if len(gateway.services.ownership.owners) >= gateway.limits.connections:
            return plain(HTTPStatus.SERVICE_UNAVAILABLE, "The server has all the connections that it takes.")
        return None

    def _upgrade(self, request: Request, rest: bytes) -> Response | None:
        websocket = ServerProtocol(state=State.OPEN, max_size=self._gateway.limits.frame_bytes)
        response = websocket.accept(request)
        if response.status_code != HTTPStatus.SWITCHING_PROTOCOLS:
            return response
        self._transport.write(response.serialize())
        self._reception.greetings.discard(self)
        connection = Connection(self._gateway, self._transport, websocket, self._address)
        self._transport.set_protocol(connection)
        if rest:
            connection.data_received(rest)
        return None

    def _respond(self, response: Response) -> None:
        transport, self._is_answering = self._transport, False
        if transport.is_closing():
            return
        if self._is_last and "Connection" not in response.headers:
            response.headers["Connection"] = "close"
        transport.write(response.serialize())
        if self._address:
            # A proxy's connection is the client's only for the one request.
            self._admit()
        if self._has_hung_up or (self._is_last and not transport.can_write_eof()):
            transport.close()
        elif self._is_last:
            # Half-close: closing with input unread would reset the connection, and lose the answer.
            transport.write_eof()


def _parse(head: bytes) -> Request:
    reader = StreamReader()
    reader.feed_data(head)
    try:
        next(Request.parse(reader.read_line))
    except StopIteration as parsed:
        return cast(Request, parsed.value)
    except EOFError:
        raise ValueError("each line must end in CR LF") from None
    raise ValueError("it is cut short")


def _header(request: Request, name: str) -> str:
    return ", ".join(request.headers.get_all(name))
