"""The blocking shell: the async client, on an event loop in the background. It has no logic of its own."""

import asyncio
import functools
import ssl
import threading
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sapper_bots.client.asynchronous import Client
from sapper_bots.client.session import LOCAL_URL
from sapper_bots.replies import Event
from sapper_engine.protocol.shapes import Player

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_starting = threading.Lock()


@functools.cache
def _background_loop() -> asyncio.AbstractEventLoop:
    """A thread of its own answers pings between calls, and leaves a notebook's running loop alone."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="sapper-client", daemon=True).start()
    return loop


def submit(work: Coroutine[Any, Any, _Result]) -> Future[_Result]:
    """Start a coroutine from code that has no event loop. Under gevent, the loop's thread is a greenlet."""
    with _starting:
        return asyncio.run_coroutine_threadsafe(work, _background_loop())


def block_on(work: Coroutine[Any, Any, _Result]) -> _Result:
    future = submit(work)
    try:
        return future.result()
    finally:
        # After Ctrl-C, the work must not go on behind the caller's back.
        future.cancel()


def _blocking(
    method: Callable[Concatenate[Client, _Arguments], Coroutine[Any, Any, _Result]],
) -> Callable[Concatenate["BlockingClient", _Arguments], _Result]:
    @functools.wraps(method)
    def call(self: "BlockingClient", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return block_on(method(self._client, *args, **kwargs))

    return call


class BlockingClient:
    """`Client` for scripts and notebooks: the same methods, without `await`."""

    def __init__(
        self,
        url: str | Sequence[str] = LOCAL_URL,
        *,
        token: str | None = None,
        name: str | None = None,
        timeout: float = 30,
        patience: float = 30,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._client = Client(url, token=token, name=name, timeout=timeout, patience=patience, tls=tls)

    def __enter__(self) -> Self:
        self.connect()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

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

    connect = _blocking(Client.connect)
    close = _blocking(Client.close)
    request = _blocking(Client.request)
    batch = _blocking(Client.batch)
    games = _blocking(Client.games)
    start = _blocking(Client.start)
    reveal = _blocking(Client.reveal)
    move = _blocking(Client.move)
    bank = _blocking(Client.bank)
    odds = _blocking(Client.odds)
    fetch_balance = _blocking(Client.fetch_balance)
    refill = _blocking(Client.refill)
    history = _blocking(Client.history)
    leaderboard = _blocking(Client.leaderboard)
    feed = _blocking(Client.feed)
    guide = _blocking(Client.guide)
    tables = _blocking(Client.tables)
    sit = _blocking(Client.sit)
    watch = _blocking(Client.watch)
    enter = _blocking(Client.enter)
    pick = _blocking(Client.pick)
    decide = _blocking(Client.decide)
    stand = _blocking(Client.stand)
    next_event = _blocking(Client.next_event)

    def events(self) -> Iterator[Event]:
        """Every event, as it comes."""
        return iter(self.next_event, None)
