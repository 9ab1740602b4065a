"""Sharing a worker's time. Work is charged by the clock, and waits for the next pass of the loop in turns.

A game's code can't await, so work runs in a greenlet, which is set aside at `may_pause` when its time is up.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from greenlet import getcurrent, greenlet

from sapper_engine.rules.pauses import on_pause

_T = TypeVar("_T")
_Given = TypeVarTuple("_Given")
# It may await only futures, and must catch its own errors.
Work = Coroutine[Any, Any, None]

# What one share may use in one pass of the loop.
_SLICE_SECONDS = 0.001
# So few that one party can't crowd the share for reading, or Redis.
_READS_AT_ONCE = 2


class _Runner(greenlet):
    """Runs work up to its next await, and hands back the future; or hands back itself, if it is set aside."""

    deadline = 0.0

    def run(self, work: Work) -> None:
        while True:
            try:
                awaited = work.send(None)
            except StopIteration:
                awaited = None
            del work
            work = self.hand_back(awaited)

    def hand_back(self, awaited: object) -> Any:
        assert self.parent is not None
        return self.parent.switch(awaited)


def _pause_if_due() -> None:
    runner = getcurrent()
    if type(runner) is _Runner and time.monotonic() > runner.deadline:
        runner.hand_back(runner)


on_pause(_pause_if_due)


class Share:
    """One party's claim on the worker. With nobody else about, it gets all of its time."""

    __slots__ = ("__weakref__", "_credit", "_idle", "_waiting", "reads")

    def __init__(self, idle: list[_Runner]) -> None:
        self._idle = idle
        self.reads = asyncio.Semaphore(_READS_AT_ONCE)
        # While there is none, the next slice is on its way.
        self._credit = _SLICE_SECONDS
        self._waiting: deque[tuple[Work, _Runner | None]] | None = None

    def run(self, work: Work, runner: _Runner | None = None) -> None:
        """At once if there is credit, and without a task, which would cost more than most work does."""
        if self._waiting is not None:
            self._waiting.append((work, runner))
            return
        idle, began = self._idle, time.monotonic()
        if runner is None:
            runner = idle.pop() if idle else _Runner()
        runner.parent, runner.deadline = getcurrent(), began + self._credit
        awaited = runner.switch(work)
        self.charge(time.monotonic() - began)
        if awaited is runner:
            self.run(work, runner)
            return
        if idle:
            runner.throw()
        else:
            idle.append(runner)
        if awaited is not None:
            awaited.add_done_callback(lambda _: self.run(work))

    def call(self, function: Callable[[*_Given], _T], *arguments: *_Given) -> asyncio.Future[_T]:
        """Run plain code on this share, and wait for it elsewhere."""
        result: asyncio.Future[_T] = asyncio.get_running_loop().create_future()

        async def work() -> None:
            # Whoever waits may have been cancelled.
            with suppress(asyncio.InvalidStateError):
                try:
                    result.set_result(function(*arguments))
                except Exception as error:
                    result.set_exception(error)

        self.run(work())
        return result

    def charge(self, seconds: float) -> None:
        self._credit -= seconds
        if self._credit <= 0 and self._waiting is None:
            self._waiting = deque()
            # Work that could not be set aside in time is paid for with a rest as long.
            asyncio.get_running_loop().call_later(-self._credit, self._next_slice)

    def _next_slice(self) -> None:
        waiting, self._waiting, self._credit = self._waiting or deque(), None, _SLICE_SECONDS
        while waiting and self._waiting is None:
            self.run(*waiting.popleft())
        if self._waiting is not None:
            # What was set aside just now goes last.
            waiting += self._waiting
            self._waiting = waiting


class Scheduler:
    """Each address has a share for its frames. All reading has just one, and so has all HTTP."""

    def __init__(self) -> None:
        self._idle: list[_Runner] = []
        self._by_address: WeakValueDictionary[str, Share] = WeakValueDictionary()
        self.reading = Share(self._idle)
        self.http = Share(self._idle)

    def share(self, address: str | None) -> Share:
        """A connection that is exempt from the limits, and so has no address, has a share to itself."""
        share = Share(self._idle)
        return share if address is None else self._by_address.setdefault(address, share)
