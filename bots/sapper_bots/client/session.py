"""A wallet across connections: `hello`, reconnection, receipts, and what the server last said."""

import asyncio
import logging
import random
import ssl
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from typing import ClassVar, TypeVar, get_args

from sapper_bots.client.addresses import LOCAL_URL, server_name, socket_url
from sapper_bots.client.connection import ClientConnection
from sapper_bots.client.core import ClientCore
from sapper_bots.errors import ConnectionLost, Replaced, Unreachable, excerpt
from sapper_bots.referee.foul import Foul
from sapper_bots.referee.witness import Witness
from sapper_bots.replies import Welcome, accepted, typed
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.protocol import SUSPENDED
from sapper_engine.protocol.requests import OnDrop
from sapper_engine.protocol.shapes import Player
from sapper_engine.rules.contract import Fields

_Result = TypeVar("_Result")

# Past so many unread events, or so many receipts, the oldest are dropped.
MAX_EVENTS = MAX_RECEIPTS = 1024
_FIRST_DELAY, _LONGEST_DELAY = 0.1, 1.0


class ClientSession:
    _connection_class: ClassVar = ClientConnection
    # The key that each server was last met with. All clients of a process share it, unless given their own.
    keys: MutableMapping[str, str] = {}  # noqa: RUF012
    # How the player is told of something that is suspicious, but breaks no rule.
    notify: Callable[[str], None] = logging.getLogger("sapper").warning
    # Whether to greet as people's clients do, and whether to write as the page does.
    _as_person = _as_page = False

    def __init__(
        self,
        url: str | Sequence[str] = LOCAL_URL,
        *,
        token: str | None = None,
        name: str | None = None,
        timeout: float = 30,
        patience: float = 30,
        tls: ssl.SSLContext | None = None,
        on_drop: OnDrop = "wait",
        receipts: bool = False,
    ) -> None:
        """Several addresses are servers that share a store: each new attempt takes the next.

        `timeout` is the seconds that a reply may take, and `patience` how long to try to reconnect.
        `on_drop` is what becomes of an open round if its connection is lost or replaced.
        With `receipts`, the server signs what it says, and a receipt that is missing or bad raises `Foul`.
        """
        self._urls = deque(map(socket_url, [url] if isinstance(url, str) else url))
        if not self._urls or not timeout > 0:
            raise SapperError("a client needs an address, and a timeout above 0")
        if on_drop not in get_args(OnDrop):
            raise SapperError(f"on_drop must be 'wait', 'forfeit' or 'bank', not {quoted(on_drop)}")
        self.token, self.player, self.balance = token, Player("", name), 0
        # The hash of the server seed of the open round, or else of the next.
        self.commitment = ""
        # The thumbprint of the server's key, and the latest receipts, oldest first.
        self.key = ""
        self.receipts: deque[str] = deque(maxlen=MAX_RECEIPTS)
        # The reply to the last `hello`; and, for a person's client, to the `games` before it.
        self.welcome: Fields = {}
        self.menu: Fields = {}
        self._name, self._timeout, self._patience, self._tls = name, timeout, patience, tls
        self._on_drop, self._wants_receipts = on_drop, receipts
        self._connection: ClientConnection | None = None
        self._witness: Witness | None = None
        self._connecting = asyncio.Lock()
        self._events: deque[Fields] = deque(maxlen=MAX_EVENTS)
        self._news = asyncio.Event()
        # A `hello` that got no reply may have left a connection of ours whose name we never learnt.
        self._may_have_stray = False

    @property
    def is_connected(self) -> bool:
        return self._connection is not None and self._connection.core.failure is None

    @property
    def era(self) -> str | None:
        """With receipts: a text that changes whenever the server's store may have lost writes."""
        return self._witness.era if self._witness else None

    async def connect(self, patience: float = 0) -> None:
        """Connect and say `hello`, trying for `patience` seconds. This also takes a wallet back."""
        await self._keep_greeting(patience, replace=True)

    async def reconnect(self, patience: float) -> None:
        """As `connect`, but it pushes out no connection other than our own last one."""
        await self._keep_greeting(patience, replace=self.welcome.get("connection") or False)

    async def suspend(self) -> None:
        """Hang up, and leave any round waiting. The next call reconnects."""
        if self._connection:
            await self._connection.close(SUSPENDED)

    async def batch(self, requests: list[Fields]) -> list[Fields]:
        """Send up to 64 requests in one frame, and return the replies as they are, refusals included."""
        return await self._send(await self._live_connection(), requests)

    async def request(self, /, op: str, **fields: object) -> Fields:
        """Any one operation. Fields that are None are left out."""
        return await self._ask(await self._live_connection(), without_nones({"op": op, **fields}))

    def vouch(self, foul: Foul) -> Foul:
        """Add the server's address, its key and its receipts to the evidence."""
        foul.attach(server_name(self._urls[-1]), self.key, self.receipts)
        return foul

    @contextmanager
    def vouching(self) -> Iterator[None]:
        try:
            yield
        except Foul as foul:
            self.vouch(foul)
            raise

    async def patiently(self, ask: Callable[[], Awaitable[_Result]]) -> _Result:
        """Ask again for as long as a refusal says to wait, within the timeout."""
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                return await ask()
            except Refused as refusal:
                if refusal.retry_after is None or not time.monotonic() + refusal.retry_after < deadline:
                    raise
                await asyncio.sleep(max(refusal.retry_after, _FIRST_DELAY))

    async def _ask(self, connection: ClientConnection, request: Fields) -> Fields:
        (reply,) = await self._send(connection, [request])
        try:
            return accepted(reply)
        except ConnectionLost as loss:
            connection.abort(str(loss))
            raise

    def _send(self, connection: ClientConnection, requests: list[Fields]) -> Awaitable[list[Fields]]:
        return connection.send(requests)

    def _current_connection(self) -> ClientConnection:
        if self._connection is None:
            raise SapperError("the client is not connected: use it in a `with` block, or call connect()")
        return self._connection

    async def _live_connection(self) -> ClientConnection:
        if not self.is_connected:
            async with self._connecting:
                if failure := self._current_connection().core.failure:
                    await self._come_back(failure)
        return self._current_connection()

    async def _come_back(self, failure: SapperError) -> None:
        if isinstance(failure, Replaced | Foul):
            raise failure
        await self.reconnect(self._patience)

    async def _hang_up(self, code: int) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close(code)

    async def _keep_greeting(self, patience: float, **terms: object) -> None:
        deadline = time.monotonic() + patience
        for delay in growing_delays():
            try:
                return await self._greet(terms)
            except (Unreachable, ConnectionLost, Refused) as error:
                asked = error.retry_after if isinstance(error, Refused) else 0
                is_taken = isinstance(error, Refused) and error.code == "in_use"
                asked = 0 if is_taken and self._may_have_stray else asked
                if asked is None or not time.monotonic() + asked + delay <= deadline:
                    raise (
                        Replaced("another connection has taken this wallet") if is_taken else error
                    ) from None
            await asyncio.sleep(asked + delay)
        return None

    async def _greet(self, terms: Fields) -> None:
        await self.suspend()
        hello = {"op": "hello", "token": self.token, "name": self._name, "resume": True}
        hello |= {"receipts": self._wants_receipts or None, "scenes": self._as_person or None}
        hello |= {"on_drop": None if self._on_drop == "wait" else self._on_drop, **terms}
        witness = Witness() if self._wants_receipts else None
        connection = await self._dial(witness)
        try:
            if self._as_person:
                self.menu = await self._ask(connection, {"op": "games"})
            had_stray, self._may_have_stray = self._may_have_stray, True
            try:
                reply = await self._ask(connection, without_nones(hello))
            except Refused:
                self._may_have_stray = had_stray
                raise
            welcome = typed(reply, Welcome)
        except BaseException:
            connection.abort("`hello` failed")
            raise
        self._connection, self._witness, self._may_have_stray = connection, witness, False
        self.welcome, self.player, self.token, self.key = reply, welcome.player, welcome.token, welcome.key
        if witness:
            self._compare_keys(server_name(self._urls[-1]))

    def _compare_keys(self, server: str) -> None:
        if (known := self.keys.get(server)) != self.key:
            self.keys[server] = self.key
            if known:
                self.notify(
                    f"the key of {server} has changed from {excerpt(known)} to {self.key}: "
                    "its operator has changed keys, or this is another server"
                )

    async def _dial(self, witness: Witness | None) -> ClientConnection:
        def heard(request: Fields | None, message: Fields) -> None:
            if witness:
                try:
                    witness.hear(request, message)
                except Foul as foul:
                    raise self.vouch(foul) from None
                if "receipt" in message:
                    self.receipts.append(message["receipt"])
            self._hear(request, message)

        core = ClientCore(self._urls[0], self._timeout, heard, as_page=self._as_page)
        self._urls.rotate(-1)
        connection = self._connection_class(core, self._news.set)
        await connection.open(self._tls)
        return connection

    def _hear(self, request: Fields | None, message: Fields) -> None:
        # Done on arrival, so that it also happens for a call that was cancelled.
        if type(balance := message.get("balance")) is int:
            self.balance = balance
        if type(commitment := message.get("commitment")) is str:
            self.commitment = commitment
        if request is None:
            self._events.append(message)
            self._news.set()


def growing_delays() -> Iterator[float]:
    """Uneven, so that clients that were cut off together don't come back together."""
    delay = _FIRST_DELAY
    while True:
        yield random.uniform(delay / 2, delay)
        delay = min(2 * delay, _LONGEST_DELAY)


def without_nones(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}
