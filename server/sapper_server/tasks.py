"""Running coroutines: in the background, on a beat, or with a deadline."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from sapper_server.errors import Unavailable
from sapper_server.monitoring import log

_T = TypeVar("_T")
_COMMAND_SECONDS = 30


class Tasks:
    """Background work that is kept alive, logged if it fails, and stopped together."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def every(self, seconds: float, work: Callable[[], object]) -> None:
        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                try:
                    if inspect.isawaitable(running := work()):
                        await running
                except Exception as error:
                    _report("periodic work failed", error)

        self.spawn(repeat())

    async def stop(self) -> None:
        # Again and again, since a cancellation that meets a timeout of redis-py's can get lost.
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running, timeout=0.1)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            _report("background work failed", error)


def _report(event: str, error: BaseException) -> None:
    # The store logs its own faults, and they are no bugs of ours.
    if not isinstance(error, Unavailable):
        log.bug(event, error)


async def persistently(work: Callable[[], Awaitable[_T]]) -> _T:
    """For work that can't be skipped: try until someone has mended what makes the store refuse it."""
    while True:
        try:
            return await work()
        except Unavailable:
            await asyncio.sleep(0.25)


async def within(seconds: float, work: Awaitable[_T]) -> _T:
    """Wait for the store, but not for ever."""
    try:
        async with asyncio.timeout(seconds):
            return await work
    except TimeoutError:
        raise Unavailable from None


def patiently(step: Awaitable[_T]) -> Awaitable[_T]:
    """For a command. A server waits for Redis for ever, and a command must not."""
    return within(_COMMAND_SECONDS, step)
