"""The blocking shell: the async client, on an event loop in the background. It has no logic of its own."""

import asyncio
import functools
import os
import ssl
import threading
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from sapper_bots.client.addresses import LOCAL_URL
from sapper_bots.client.asynchronous import Client
from sapper_bots.client.session import ClientSession
from sapper_bots.replies import Event
from sapper_engine.errors import SapperError
from sapper_engine.protocol.requests import OnDrop
from sapper_engine.protocol.shapes import Player, Round

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Client = TypeVar("_Client", bound=ClientSession)

# For each process, since `fork` copies no thread. A child keeps its parent's loop, which it must not close.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def _background_loop() -> asyncio.AbstractEventLoop:
    """A thread of its own answers pings between calls, and leaves a notebook's running loop alone."""
    process = os.getpid()
    if process not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(process, loop) is loop:
            threading.Thread(target=loop.run_forever, name="sapper-client", daemon=True).start()
        else:
            loop.close()
    return _loops[process]


def submit(work: Coroutine[Any, Any, _Result]) -> Future[_Result]:
    """Start a coroutine from code that has no event loop. Under gevent, the loop's thread is a greenlet."""
    return asyncio.run_coroutine_threadsafe(work, _background_loop())


def block_on(work: Coroutine[Any, Any, _Result]) -> _Result:
    future = submit(work)
    try:
        return future.result()
    finally:
        # After Ctrl-C, the work must not go on behind the caller's back.
        future.cancel()


def without_await(
    method: Callable[Concatenate[_Client, _Arguments], Coroutine[Any, Any, _Result]],
) -> Callable[Concatenate["BlockingClient", _Arguments], _Result]:
    @functools.wraps(method)
    def call(self: "BlockingClient", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return block_on(method(cast(_Client, self._own_client()), *args, **kwargs))

    return call


class BlockingClient:
    """`Client` for scripts and notebooks: the same methods, without `await`."""

    _client_class = Client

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
        self._client = self._client_class(
            url,
            token=token,
            name=name,
            timeout=timeout,
            patience=patience,
            tls=tls,
            on_drop=on_drop,
            receipts=receipts,
        )
        # The process that first used it, and so has its socket.
        self._process: int | None = None

    def __enter__(self) -> Self:
        self.connect()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._process == os.getpid():
            self.close(keep_round=error is not None)

    def _own_client(self) -> Client:
        self._process = self._process or os.getpid()
        if self._process != os.getpid():
            raise SapperError(
                "this client belongs to the process that was forked: make a new one in the child"
            )
        return self._client

    @property
    def token(self) -> str | None:
        return self._client.token

    @property
    def player(self) -> Player:
        return self._client.player

    @property
    def balance(self) -> int:
        return self._client.balance

    @property
    def commitment(self) -> str:
        return self._client.commitment

    @property
    def round(self) -> Round | None:
        return self._client.round

    @property
    def key(self) -> str:
        return self._client.key

    @property
    def receipts(self) -> list[str]:
        return list(self._client.receipts)

    connect = without_await(Client.connect)
    close = without_await(Client.close)
    request = without_await(Client.request)
    batch = without_await(Client.batch)
    games = without_await(Client.games)
    start = without_await(Client.start)
    reveal = without_await(Client.reveal)
    move = without_await(Client.move)
    bank = without_await(Client.bank)
    odds = without_await(Client.odds)
    fetch_balance = without_await(Client.fetch_balance)
    refill = without_await(Client.refill)
    history = without_await(Client.history)
    leaderboard = without_await(Client.leaderboard)
    feed = without_await(Client.feed)
    guide = without_await(Client.guide)
    tables = without_await(Client.tables)
    sit = without_await(Client.sit)
    watch = without_await(Client.watch)
    enter = without_await(Client.enter)
    pick = without_await(Client.pick)
    decide = without_await(Client.decide)
    stand = without_await(Client.stand)
    next_event = without_await(Client.next_event)

    def whole_history(self) -> Iterator[Round]:
        """Every ended round that the server keeps, newest first."""
        rounds = self._own_client().whole_history()

        async def following() -> Round | None:
            return await anext(rounds, None)

        return iter(lambda: block_on(following()), None)

    def events(self) -> Iterator[Event]:
        """Every event, as it comes."""
        return iter(self.next_event, None)
