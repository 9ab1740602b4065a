"""A bot's client that reports each of its operations."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from sapper.commands.load.table import TIMEOUT_SECONDS, TimedClient
from sapper_bots.client.connection import ClientConnection
from sapper_bots.referee.witness import Witness
from sapper_bots.replies import accepted
from sapper_engine.errors import Refused, SapperError
from sapper_engine.rules.contract import Fields

# Called with an operation's name, its milliseconds, the bytes of its reply, and its error if it failed.
Report = Callable[[str, float, int, SapperError | None], None]


class ReportingClient(TimedClient):
    def __init__(self, url: str, report: Report) -> None:
        super().__init__([url], TIMEOUT_SECONDS)
        self._report = report
        # When the next request was due. It counts from then, so that stalls show.
        self.due = float("inf")
        # The last error that was reported.
        self.reported: SapperError | None = None

    def vanish(self) -> None:
        """End the connection without a goodbye."""
        if self._connection:
            self._connection.abort("the user has vanished")

    async def _dial(self, witness: Witness | None) -> ClientConnection:
        with self._timed("connect"):
            return await super()._dial(witness)

    async def _send(self, connection: ClientConnection, requests: list[Fields]) -> list[Fields]:
        with suppress(Refused), self._timed(requests[0]["op"]) as replies:
            replies += await connection.send(requests)
            accepted(replies[0])
        return replies

    @contextmanager
    def _timed(self, name: str) -> Iterator[list[Fields]]:
        began, self.due, failure = min(time.perf_counter(), self.due), float("inf"), None
        replies: list[Fields] = []
        try:
            yield replies
        except SapperError as error:
            self.reported = failure = error
        size = sum(len(msgspec.msgpack.encode(reply)) for reply in replies)
        self._report(name, 1000 * (time.perf_counter() - began), size, failure)
        if failure:
            raise failure
