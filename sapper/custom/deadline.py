"""Calling someone's code, which may never return."""

import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NoReturn, TypeVar

_Result = TypeVar("_Result")


class Overdue(BaseException):
    """Not an `Exception`, so that the code it interrupts doesn't swallow it."""


def within(seconds: float, call: Callable[[], _Result]) -> _Result:
    """The call's result, or `Overdue`."""
    if sys.platform == "win32":
        return _in_thread(seconds, call)
    try:
        handler = signal.signal(signal.SIGALRM, _ring)
    except ValueError:  # only the main thread gets signals
        return _in_thread(seconds, call)
    began = time.monotonic()
    pending, interval = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        result = call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        took = time.monotonic() - began
        if pending:  # someone else's timer was running
            signal.setitimer(signal.ITIMER_REAL, max(pending - took, 0.001), interval)
    if took >= seconds:
        raise Overdue
    return result


def _ring(*_: object) -> NoReturn:
    raise Overdue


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
        raise Overdue
    return outcome.result()
