"""A blocking WebSocket, which gevent makes cooperative, and a wallet on one."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec
import websocket

from sapper_bots.errors import BadReply, ConnectionLost, TimedOut
from sapper_bots.replies import accepted, typed
from sapper_engine.errors import SapperError, inert
from sapper_engine.games.catalogue import recorded
from sapper_engine.protocol.shapes import GameInfo
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import OPENING_BALANCE
from sapper_engine.rules.variant import Variant

# So that a user who waits for a reply can't outlast the run by more than this.
TIMEOUT_SECONDS = 10

# Called with an operation's name, its milliseconds, the bytes received, and its error if it failed.
Report = Callable[[str, float, int, SapperError | None], None]

_decode = msgspec.msgpack.Decoder(Fields).decode


class Reported(Exception):
    """An operation failed, and has been counted."""


class Line:
    def __init__(self, url: str, report: Report) -> None:
        self._url = url
        self._report = report
        self._socket = websocket.WebSocket(enable_multithread=False)
        self._received = 0
        # As last shown, for a line that is at one.
        self.table: Fields = {}

    @contextmanager
    def timed(self, name: str, due: float | None = None) -> Iterator[None]:
        """Report an operation. One that begins late counts from when it was `due`, so that stalls show."""
        began, received = min(time.perf_counter(), due or float("inf")), self._received
        failure = None
        try:
            yield
        except SapperError as error:
            failure = error
        except (TimeoutError, websocket.WebSocketTimeoutException):
            failure = TimedOut(f"the server gave no answer in {TIMEOUT_SECONDS} s")
        except (OSError, websocket.WebSocketException) as error:
            failure = ConnectionLost(inert(error))
        self._report(name, 1000 * (time.perf_counter() - began), self._received - received, failure)
        if failure:
            raise Reported from failure

    def connect(self) -> None:
        with self.timed("connect"):
            self._socket.connect(self._url, timeout=TIMEOUT_SECONDS, suppress_origin=True)  # type: ignore[no-untyped-call]

    def ask(self, request: Fields, due: float | None = None) -> Fields:
        with self.timed(request["op"], due):
            self._socket.send_binary(msgspec.msgpack.encode(request))
            while "event" in (message := self.receive()):
                pass
            return accepted(message)

    def receive(self) -> Fields:
        opcode, data = self._socket.recv_data()
        if opcode == websocket.ABNF.OPCODE_CLOSE:
            raise ConnectionLost(f"the server hung up, with code {int.from_bytes(data[:2])}")
        self._received += len(data)
        try:
            message = _decode(data)
        except msgspec.DecodeError as error:
            raise BadReply(f"the server sent a frame that can't be read: {inert(error)}") from None
        self.table = message.get("table", self.table)
        return message

    def close(self) -> None:
        with suppress(OSError, websocket.WebSocketException):
            self._socket.close(timeout=1)
        self.drop()

    def drop(self) -> None:
        """End the connection without a goodbye."""
        self._socket.shutdown()  # type: ignore[no-untyped-call]


class Wallet(Line):
    """It keeps its own count of the balance."""

    token: str | None = None
    balance = OPENING_BALANCE

    def open(self) -> None:
        """Connect, to a new wallet the first time. The store must have what was counted."""
        self.connect()
        hello = self.ask({"op": "hello", "token": self.token} if self.token else {"op": "hello"})
        self.id, self.token, self.commitment = hello["player"]["id"], hello["token"], hello["commitment"]
        self.expect(hello["balance"])

    def expect(self, told: int) -> None:
        if told != self.balance:
            raise SapperError(f"a wallet's balance is off by {told - self.balance:+} micros")


def published_games(url: str) -> dict[str, Variant]:
    line = Line(url, report=lambda *_: None)
    try:
        line.connect()
        offered = typed(line.ask({"op": "games"}).get("games"), list[GameInfo])
    except Reported as failure:
        raise SapperError(f"can't reach a Sapper server at {url} ({failure.__cause__})") from None
    finally:
        line.close()
    return {game.name: recorded(game.name, game.settings) for game in offered}
