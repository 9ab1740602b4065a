"""Calling someone's code, which may never return."""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn, TypeVar

from sapper_engine.errors import Overdue

_Result = TypeVar("_Result")

# Names the file in which the watchdog looks for a call that is stuck.
STACKS_VARIABLE = "_SAPPER_STACKS"
_AGAIN_SECONDS = 0.25
_LATE = "it did not return in time"
# While we have the signal: the handler that had it before.
_alarms: list[Any] = []


def within(seconds: float, call: Callable[[], _Result]) -> _Result:
    """The call's result, or `Overdue`."""
    if not _hears_signals():
        return _in_thread(seconds, call)
    if not _alarms:
        with alarm():
            return within(seconds, call)
    began = time.monotonic()
    pending, interval = signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_SECONDS)
    try:
        result = call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        took = time.monotonic() - began
        if pending:  # an outer deadline
            signal.setitimer(signal.ITIMER_REAL, max(pending - took, 0.001), interval)
    if took >= seconds:
        raise Overdue(_LATE)
    return result


@contextmanager
def alarm() -> Iterator[None]:
    """Take over the timer's signal. That costs more than a quick call does, so do it once around many."""
    if _alarms or not _hears_signals():
        yield
        return
    (pending, interval), began = signal.setitimer(signal.ITIMER_REAL, 0), time.monotonic()
    _alarms.append(signal.signal(signal.SIGALRM, _ring))
    if stacks := _stacks():
        faulthandler.register(signal.SIGALRM, stacks, all_threads=False, chain=True)
    try:
        yield
    finally:
        if stacks:
            faulthandler.unregister(signal.SIGALRM)
        signal.signal(signal.SIGALRM, _alarms.pop())
        if pending:  # someone else's timer was running
            signal.setitimer(signal.ITIMER_REAL, max(pending + began - time.monotonic(), 0.001), interval)


def leave_watchdog() -> None:
    """For a forked process that has a limit of its own, and must not end its parent if it is stuck."""
    os.environ.pop(STACKS_VARIABLE, None)
    _stacks.cache_clear()


def _hears_signals() -> bool:
    return sys.platform != "win32" and threading.current_thread() is threading.main_thread()


@cache
def _stacks() -> int | None:
    path = os.environ.get(STACKS_VARIABLE)
    return os.open(path, os.O_WRONLY | os.O_APPEND) if path else None


def _ring(*_: object) -> NoReturn:
    raise Overdue(_LATE)


def _in_thread(seconds: float, call: Callable[[], _Result]) -> _Result:
    """A thread can't be stopped, so an overdue one is left behind, to end with the process."""
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome.done():
        raise Overdue(_LATE)
    return outcome.result()
