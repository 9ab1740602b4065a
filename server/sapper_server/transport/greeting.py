"""The HTTP with which every connection begins: it asks for pages, or becomes a WebSocket."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import formatdate
from http import HTTPStatus
from typing import cast

import h11

from sapper_server.monitoring import log
from sapper_server.tasks import Tasks
from sapper_server.transport import wallet_cookie
from sapper_server.transport.connection import Connection, Gateway
from sapper_server.transport.handshake import answer_handshake
from sapper_server.transport.http import Request, Response, plain
from sapper_server.transport.pages import Pages
from sapper_server.transport.sockets import send_without_delay, stop_writing

_HEAD_BYTES, _HEAD_LINES = 64 * 1024, 200
# So much is parsed in one turn, and so many connections get a turn in two passes of the loop.
_TURN_BYTES, _TURNS = 2048, 16
# In these a full server says that it is full, and answers /healthz.
_SPARE_CONNECTIONS = 100
_METHODS = {"/ws": ("GET",), wallet_cookie.PATH: ("GET", "HEAD", "PUT")}
_WITHOUT_BODY = (HTTPStatus.SWITCHING_PROTOCOLS, HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED)


@dataclass
class Reception:
    """What a worker's greetings have in common."""

    gateway: Gateway
    pages: Pages
    tasks: Tasks
    greetings: "set[Greeting]" = field(default_factory=set)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_TURNS))
    is_closed: bool = False

    @property
    def sockets(self) -> int:
        return len(self.greetings) + len(self.gateway.connections)


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, text: str, **headers: str) -> None:
        self.response = plain(status, text)
        self.response.headers |= headers


class Greeting(asyncio.Protocol):
    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._gateway = reception.gateway
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=_HEAD_BYTES)
        self._address: str | None = None
        self._unread = bytearray()
        self._has_news = asyncio.Event()
        self._has_hung_up = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._peer = str((transport.get_extra_info("peername") or ("",))[0])
        send_without_delay(transport)
        self._reception.greetings.add(self)
        self._task = self._reception.tasks.spawn(self._converse())
        most = self._gateway.limits.connections + _SPARE_CONNECTIONS
        if self._reception.is_closed or self._reception.sockets > most:
            self.close()

    def data_received(self, data: bytes) -> None:
        self._unread += data
        self._has_news.set()
        if len(self._unread) > _TURN_BYTES:
            self._transport.pause_reading()

    def eof_received(self) -> bool:
        """A client that has said all that it wants may still be listening. TLS can't stay half open."""
        self._has_hung_up = True
        self._has_news.set()
        return self._transport.can_write_eof()

    def connection_lost(self, exc: Exception | None) -> None:
        self._task.cancel()
        self._reception.greetings.discard(self)
        self._gateway.admission.leave(self._address)

    def close(self) -> None:
        self._task.cancel()
        self._transport.abort()

    async def _converse(self) -> None:
        """Each request must come, and its answer be taken, within `hello_seconds`."""
        try:
            while True:
                async with asyncio.timeout(self._gateway.limits.hello_seconds):
                    await self._answer_one()
                    if self._http.our_state is h11.SWITCHED_PROTOCOL:
                        return self._hand_over()
                    # A proxy's connection is its client's only for the one request.
                    with suppress(_Refusal):
                        self._admit(None)
                    if self._http.our_state is not h11.DONE:
                        await self._see_off()
                self._http.start_next_cycle()
        except (TimeoutError, EOFError):
            self._transport.abort()
        except Exception as error:
            log.bug("an HTTP request failed", error)
            self._transport.abort()

    async def _answer_one(self) -> None:
        has_body = is_last = True
        try:
            self._admit(None)
            head = cast(h11.Request, await self._next_event())
            has_body = head.method != b"HEAD"
            request = Request.of(head)
            self._admit(request)
            self._check(request)
            await self._read_body(request)
            response = await self._route(request)
            is_last = not self._may_linger()
        except _Refusal as refusal:
            response = refusal.response
        except h11.RemoteProtocolError as error:
            response = plain(HTTPStatus(error.error_status_hint), f"The request can't be taken: {error}.")
        self._send(response, has_body=has_body, is_last=is_last)

    async def _next_event(self) -> object:
        lines = 0
        while (event := self._http.next_event()) is h11.NEED_DATA:
            if lines > _HEAD_LINES:
                raise _Refusal(
                    HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "The request has too many headers."
                )
            await self._wait_for_data()
            # Moves come first: HTTP gets a few turns in each pass of the loop.
            async with self._reception.turns:
                await asyncio.sleep(0)
            data, self._unread[:_TURN_BYTES] = bytes(self._unread[:_TURN_BYTES]), b""
            self._http.receive_data(data)
            lines += data.count(b"\n")
        if isinstance(event, h11.ConnectionClosed):
            await self._see_off()
        return event

    async def _wait_for_data(self) -> None:
        while not (self._unread or self._has_hung_up):
            self._has_news.clear()
            if not self._transport.is_closing():
                self._transport.resume_reading()
            await self._has_news.wait()

    def _admit(self, request: Request | None) -> None:
        """Count the connection under its address, or refuse it."""
        admission = self._gateway.admission
        address = admission.address(self._peer, request.headers if request else None)
        admission.leave(self._address)
        self._address = None
        if not admission.enter(address):
            raise _Refusal(HTTPStatus.TOO_MANY_REQUESTS, "Too many connections from your address.")
        self._address = address

    def _check(self, request: Request) -> None:
        allowed, headers = _METHODS.get(request.path, ("GET", "HEAD")), request.headers
        if request.method not in allowed:
            text = f"This address takes {' or '.join(allowed)}."
            raise _Refusal(HTTPStatus.METHOD_NOT_ALLOWED, text, Allow=", ".join(allowed))
        if request.path in _METHODS and (
            fault := self._gateway.admission.origin_fault(headers.get("origin"), headers.get("host"))
        ):
            # A browser hides this answer from its page, so only the log can tell the operator.
            log.seldom("origin refused", detail=fault)
            raise _Refusal(HTTPStatus.FORBIDDEN, fault)

    async def _read_body(self, request: Request) -> None:
        while isinstance(event := await self._next_event(), h11.Data):
            request.body += event.data
            if request.method != "PUT":
                raise _Refusal(HTTPStatus.BAD_REQUEST, f"A {request.method} request has no body.")
            if len(request.body) > wallet_cookie.MOST_BYTES:
                text = f"The body may have {wallet_cookie.MOST_BYTES} bytes."
                raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, text)

    async def _route(self, request: Request) -> Response:
        if request.path != "/ws":
            return await self._reception.pages.answer(request)
        if len(self._gateway.connections) >= self._gateway.limits.connections:
            raise _Refusal(
                HTTPStatus.SERVICE_UNAVAILABLE, "The server has all the connections that it takes."
            )
        return answer_handshake(request)

    def _may_linger(self) -> bool:
        """A connection that waits for another request must not take a player's place, or pile up answers."""
        return (
            self._gateway.admission.has_room_to_spare(self._address)
            and self._reception.sockets <= self._gateway.limits.connections / 2
            and not (self._unread or self._http.trailing_data[0] or self._transport.get_write_buffer_size())
        )

    def _send(self, response: Response, *, has_body: bool, is_last: bool) -> None:
        status, headers = response.status, {**response.headers, "Date": formatdate(usegmt=True)}
        if status not in _WITHOUT_BODY:
            headers["Content-Length"] = str(len(response.body))
        if is_last:
            headers.setdefault("Connection", "close")
        kind = h11.InformationalResponse if status is HTTPStatus.SWITCHING_PROTOCOLS else h11.Response
        events: list[h11.Event] = [kind(status_code=status, reason=status.phrase, headers=[*headers.items()])]
        if has_body and status not in _WITHOUT_BODY:
            events.append(h11.Data(response.body))
        if kind is h11.Response:
            events.append(h11.EndOfMessage())
        if self._transport.is_closing():
            raise EOFError
        self._transport.write(b"".join(self._http.send(event) or b"" for event in events))

    def _hand_over(self) -> None:
        self._reception.greetings.discard(self)
        connection = Connection(self._gateway, self._transport, self._address)
        self._transport.set_protocol(connection)
        self._transport.resume_reading()
        if early := self._http.trailing_data[0] + self._unread:
            connection.data_received(early)
        if self._has_hung_up:
            self._transport.close()

    async def _see_off(self) -> None:
        """Drop what the client still sends. This ends only with the connection, or at the deadline."""
        stop_writing(self._transport)
        while not self._has_hung_up:
            self._unread.clear()
            await self._wait_for_data()
        self._transport.close()
        await asyncio.Future()
