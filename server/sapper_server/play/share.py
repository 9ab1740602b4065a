"""A party's share of a worker's time. Work is charged by the clock, and rests once its slice is spent."""

import asyncio
from collections import deque
from collections.abc import Callable, Generator
from time import monotonic
from typing import TypeVar

_T = TypeVar("_T")
# Work that may be long. It can be set aside wherever it yields.
Steps = Generator[None, None, _T]

# What one party may use in one pass of the loop.
_SLICE_SECONDS = 0.001
# So few reads that one party can't crowd Redis, and so few long pieces of work that it can't fill the memory.
_AT_ONCE = 2


class Share:
    """With nobody else about, it gets all of the worker's time."""

    __slots__ = ("__weakref__", "_credit", "_long_work", "_until", "_waiting", "reads")

    def __init__(self) -> None:
        self.reads = asyncio.Semaphore(_AT_ONCE)
        self._long_work = asyncio.Semaphore(_AT_ONCE)
        self._credit = _SLICE_SECONDS
        # When the credit of the work that is being run will be gone.
        self._until = 0.0
        # None while there is credit. Otherwise the next slice is on its way.
        self._waiting: deque[Callable[[], None]] | None = None

    def run(self, work: Callable[[], None]) -> None:
        """At once if there is credit."""
        if self._waiting is None:
            self._until = monotonic() + self._credit
            work()
            self.is_spent()
        else:
            self._waiting.append(work)

    def is_spent(self) -> bool:
        """For work that is being run: whether to leave the rest of it for another `run`."""
        self._credit = self._until - monotonic()
        if self._credit > 0:
            return False
        if self._waiting is None:
            self._waiting = deque()
            # Work that could not stop in time is paid for with a rest as long.
            asyncio.get_running_loop().call_later(-self._credit, self._next_slice, self._waiting)
        return True

    def charge(self, seconds: float) -> None:
        """For work that no clock sees."""
        self._credit -= seconds
        self._until -= seconds

    async def call(self, work: Callable[[], _T]) -> _T:
        """For a coroutine, whose own time no clock sees."""

        def one_step() -> Steps[_T]:
            yield
            return work()

        return await self.work_through(one_step())

    async def work_through(self, steps: Steps[_T]) -> _T:
        result: asyncio.Future[_T] = asyncio.get_running_loop().create_future()

        def go_on() -> None:
            if result.cancelled():
                return
            try:
                next(steps)
                while not self.is_spent():
                    next(steps)
            except StopIteration as end:
                result.set_result(end.value)
            except Exception as error:
                result.set_exception(error)
            else:
                self.run(go_on)

        async with self._long_work:
            self.run(go_on)
            return await result

    def _next_slice(self, waiting: deque[Callable[[], None]]) -> None:
        self._waiting, self._credit = None, _SLICE_SECONDS
        while waiting and self._waiting is None:
            self.run(waiting.popleft())
        if self._waiting is not None:
            # What was set aside just now goes last.
            self._waiting.extendleft(reversed(waiting))
