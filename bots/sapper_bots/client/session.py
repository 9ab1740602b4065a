"""A wallet across connections: `hello`, reconnection, and what the server last said. It never resends."""

import asyncio
import random
import ssl
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, NamedTuple, TypeVar, get_args

from sapper_bots.client.connection import ClientConnection
from sapper_bots.client.core import ClientCore, socket_url
from sapper_bots.errors import ConnectionLost, Replaced, Unreachable, excerpt
from sapper_bots.replies import accepted, typed
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.protocol import DEFAULT_PORT
from sapper_engine.protocol.replies import HelloReply
from sapper_engine.protocol.requests import OnDrop
from sapper_engine.protocol.shapes import GameInfo, Player
from sapper_engine.rules.contract import Fields

_Result = TypeVar("_Result")

LOCAL_URL = f"ws://127.0.0.1:{DEFAULT_PORT}/ws"
# Past this many unread events, the oldest are dropped.
MAX_EVENTS = 1024
_FIRST_DELAY, _LONGEST_DELAY = 0.1, 5.0


class ClientSession:
    _connection_class: ClassVar = ClientConnection

    def __init__(
        self,
        url: str | Sequence[str] = LOCAL_URL,
        *,
        token: str | None = None,
        name: str | None = None,
        timeout: float = 30,
        patience: float = 30,
        tls: ssl.SSLContext | None = None,
        on_drop: OnDrop = "forfeit",
    ) -> None:
        """Several addresses are servers that share a store: each new attempt takes the next.

        `timeout` is the seconds that a reply may take, and `patience` how long to try to reconnect.
        `on_drop` is what becomes of an open round if its connection is lost or replaced.
        """
        self._urls = deque(map(socket_url, [url] if isinstance(url, str) else url))
        if not self._urls or not timeout > 0:
            raise SapperError("a client needs an address, and a timeout above 0")
        if on_drop not in get_args(OnDrop):
            raise SapperError(f"on_drop must be 'forfeit' or 'bank', not {quoted(on_drop)}")
        self._banks_on_drop = on_drop == "bank"
        self.token = token
        self.player = Player("", name)
        self.balance = 0
        # The hash of the next round's server seed.
        self.commitment = ""
        self._name, self._timeout, self._patience, self._tls = name, timeout, patience, tls
        self._connection: ClientConnection | None = None
        self._connecting = asyncio.Lock()
        self._events: deque[Fields] = deque(maxlen=MAX_EVENTS)
        self._news = asyncio.Event()
        # Whether losing the connection would cost a round or a place, which the caller must then be told.
        self._in_round = self._at_table = False

    async def connect(self, patience: float = 0) -> None:
        """Connect and say `hello`, trying for `patience` seconds. This also takes a wallet back."""
        deadline, delay = time.monotonic() + patience, _FIRST_DELAY
        while True:
            try:
                return await self._greet()
            except (Unreachable, ConnectionLost, Refused) as error:
                asked = error.retry_after if isinstance(error, Refused) else 0
                pause = (asked or 0) + random.uniform(delay / 2, delay)
                if asked is None or not time.monotonic() + pause <= deadline:
                    raise
            await asyncio.sleep(pause)
            delay = min(2 * delay, _LONGEST_DELAY)

    async def close(self) -> None:
        """Hang up. An open round is forfeited."""
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    async def batch(self, requests: list[Fields]) -> list[Fields]:
        """Send up to 64 requests in one frame, and return the replies as they are, refusals included."""
        connection = self._connection
        if connection is None or connection.core.failure:
            connection = await self._live_connection()
        try:
            return await self._send(connection, requests)
        except ConnectionLost:
            self._in_round = self._at_table = False
            raise

    async def request(self, /, op: str, **fields: object) -> Fields:
        """Any one operation. Fields that are None are left out."""
        (reply,) = await self.batch([_request(op, fields)])
        try:
            return accepted(reply)
        except ConnectionLost as loss:
            self._in_round = self._at_table = False
            if self._connection:
                self._connection.abort(str(loss))
            raise

    async def _await_event(self) -> None:
        while not self._events:
            await self._live_connection()
            if not self._events:
                self._news.clear()
                await self._news.wait()

    async def _patiently(self, ask: Callable[[], Awaitable[_Result]]) -> _Result:
        """Ask again for as long as a rate limit says to wait, within the timeout."""
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                return await ask()
            except Refused as refusal:
                if refusal.retry_after is None or not time.monotonic() + refusal.retry_after < deadline:
                    raise
                await asyncio.sleep(max(refusal.retry_after, _FIRST_DELAY))

    async def _live_connection(self) -> ClientConnection:
        async with self._connecting:
            if self._connection and (failure := self._connection.core.failure):
                if self._in_round or self._at_table or isinstance(failure, Replaced):
                    self._in_round = self._at_table = False
                    raise failure
                await self.connect(self._patience)
        if self._connection is None:
            raise SapperError("the client is not connected: use it in a `with` block, or call connect()")
        return self._connection

    async def _greet(self) -> None:
        if self._connection:
            if self._banks_on_drop:
                # A goodbye would forfeit its round.
                self._connection.abort("the client has connected again")
            await self._connection.close()
        connection = await self._dial()
        try:
            welcome = await self._hello(connection, "bank" if self._banks_on_drop else None)
        except BaseException:
            connection.abort("`hello` failed")
            raise
        self._connection, self.player, self.token = connection, welcome.player, welcome.token
        self._in_round = self._at_table = False

    async def _hello(self, connection: ClientConnection, on_drop: OnDrop | None) -> HelloReply:
        hello = _request("hello", {"token": self.token, "name": self._name, "on_drop": on_drop})
        (reply,) = await self._send(connection, [hello])
        try:
            return typed(accepted(reply), HelloReply)
        except Refused as refusal:
            if not on_drop or refusal.code != "bad_request":
                raise
        # The first release doesn't know the field, and always forfeits.
        return await self._hello(connection, None)

    async def _dial(self) -> ClientConnection:
        core = ClientCore(self._urls[0], self._timeout, self._hear)
        self._urls.rotate(-1)
        connection = self._connection_class(core, self._news.set)
        await connection.open(self._tls)
        return connection

    def _send(self, connection: ClientConnection, requests: list[Fields]) -> Awaitable[list[Fields]]:
        return connection.send(requests)

    def _hear(self, message: Fields) -> None:
        # Done on arrival, so that it also happens for a call that was cancelled.
        if "balance" in message and type(balance := message["balance"]) is int:
            self.balance = balance
            if type(shown := message.get("round")) is dict:
                self._in_round = shown.get("status") == "open"
        if "commitment" in message and type(commitment := message["commitment"]) is str:
            self.commitment = commitment
        if "event" in message:
            if message["event"] == "table_closed":
                self._at_table = False
            self._events.append(message)
            self._news.set()


class ServerInfo(NamedTuple):
    games: dict[str, GameInfo]
    # The first release doesn't tell its version, and takes neither `moves` nor `chain`.
    version: str | None
    takes_whole_rounds: bool


async def server_info(url: str) -> ServerInfo:
    """Asking opens no wallet: a request that the server understands is refused only for want of one."""
    probes = {"op": "chain", "rounds": 1}, {"op": "start", "game": "", "stake": 1, "moves": []}
    connection = ClientConnection(ClientCore(socket_url(url), timeout=10, heard=lambda _: None))
    await connection.open()
    try:
        reply, *refusals = await connection.send([{"op": "games"}, *probes])
    finally:
        await connection.close()
    games = {game.name: game for game in typed(accepted(reply).get("games"), list[GameInfo])}
    codes = {typed(each.get("error", {}), Fields).get("code") == "hello_first" for each in refusals}
    version = reply.get("version")
    return ServerInfo(games, None if version is None else excerpt(version), all(codes))


async def read_history(session: ClientSession, limit: int = 1) -> list[Fields]:
    """The newest rounds as the server sent them, so that the referee sees every field."""
    return typed((await session.request("history", limit=limit)).get("rounds"), list[Fields])


def has_unread_events(session: ClientSession) -> bool:
    return bool(session._events)


def _request(op: str, fields: Fields) -> Fields:
    return {"op": op, **{name: value for name, value in fields.items() if value is not None}}
