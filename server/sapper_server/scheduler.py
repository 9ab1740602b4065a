"""Sharing a worker's time. Work is charged by the clock, and once its slice is spent it lets others go first.

A game's code can't await, so work that may be long runs in a greenlet, which is set aside at `may_pause`.
"""

import asyncio
import time
import types
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from greenlet import getcurrent, greenlet

from sapper_engine.rules.pauses import on_pause
from sapper_server.monitoring import log

_T = TypeVar("_T")
_Given = TypeVarTuple("_Given")
# It may await only futures and `allow_pauses`.
Work = Coroutine[Any, Any, None]

# What one share may use in one pass of the loop.
_SLICE_SECONDS = 0.001
_IDLE_GREENLETS = 64
# So few that one party can't crowd the share for reading, or Redis.
_READS_AT_ONCE = 2
_WANTS_GREENLET = object()


@types.coroutine
def allow_pauses() -> Generator[object, None, None]:
    """From here on, this work can be set aside. Quick work does without, which saves a tenth of its cost."""
    yield _WANTS_GREENLET


def _advance(work: Work) -> Any:
    """What it awaits next, or None at its end."""
    try:
        return work.send(None)
    except StopIteration:
        return None
    except Exception as error:
        log.bug("scheduled work failed", error)
        return None


class _Runner(greenlet):
    """It hands back what its work awaits next, or itself if it has been set aside."""

    deadline = 0.0

    def run(self, work: Work) -> None:
        while True:
            if (awaited := _advance(work)) is not _WANTS_GREENLET:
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
        self._credit = _SLICE_SECONDS
        # None while there is credit. Otherwise the next slice is on its way.
        self._waiting: deque[tuple[Work, bool, _Runner | None]] | None = None

    def run(self, work: Work, pausable: bool = False, paused: _Runner | None = None) -> None:
        """At once if there is credit, and without a task, which would cost more than most work does."""
        if self._waiting is None:
            self._step(work, pausable, paused)
        else:
            self._waiting.append((work, pausable, paused))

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

        self.run(work(), pausable=True)
        return result

    def charge(self, seconds: float) -> None:
        self._credit -= seconds
        if self._credit <= 0 and self._waiting is None:
            self._waiting = deque()
            # Work that could not be set aside in time is paid for with a rest as long.
            asyncio.get_running_loop().call_later(-self._credit, self._next_slice, self._waiting)

    def _step(self, work: Work, pausable: bool, paused: _Runner | None = None) -> None:
        began = time.monotonic()
        if pausable or (awaited := _advance(work)) is _WANTS_GREENLET:
            pausable, awaited = True, self._advance_until(began + self._credit, work, paused)
        self.charge(time.monotonic() - began)
        if type(awaited) is _Runner:
            self.run(work, True, awaited)
        elif awaited is not None:
            # Even without credit, so that a reply that is ready is not overtaken by newer events.
            awaited.add_done_callback(lambda _: self._step(work, pausable))

    def _next_slice(self, waiting: deque[tuple[Work, bool, _Runner | None]]) -> None:
        self._waiting, self._credit = None, _SLICE_SECONDS
        while waiting and self._waiting is None:
            self.run(*waiting.popleft())
        if self._waiting is not None:
            # What was set aside just now goes last.
            self._waiting.extendleft(reversed(waiting))

    def _advance_until(self, deadline: float, work: Work, runner: _Runner | None) -> Any:
        idle = self._idle
        if runner is None:
            runner = idle.pop() if idle else _Runner()
        runner.parent, runner.deadline = getcurrent(), deadline
        if (awaited := runner.switch(work)) is not runner:
            idle.append(runner)
            if len(idle) > _IDLE_GREENLETS:
                idle.pop().throw()
        return awaited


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
