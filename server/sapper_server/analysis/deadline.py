"""A deadline on each call into a game.

A call pays nothing for it. A timer looks at the stack a few times a second, and interrupts a call that it
keeps finding there.
"""

import signal
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

from sapper_engine.errors import Overdue
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.contract import Game
from sapper_engine.rules.variant import Variant

CALL_SECONDS = 2
_LOOK_SECONDS = 0.25
# The share of its time that counts against a call which sleeps, or which a busy machine keeps waiting.
_WHILE_WAITING = 0.25
# It solves a whole game at once, so only the pool's deadline applies.
_MAY_BE_LONG = "distribution"


@contextmanager
def watching(games: Iterable[Variant], seconds: float = CALL_SECONDS) -> Iterator[None]:
    """For the main thread. Windows has no timer signal, and so no deadline."""
    if sys.platform == "win32":
        yield
        return
    theirs = [variant.game for variant in games if variant.game not in SHIPPED.values()]
    watch = _Watch({file for game in theirs for file in _files_of(game)}, seconds)
    handler = signal.signal(signal.SIGALRM, watch.look)
    timer = signal.setitimer(signal.ITIMER_REAL, _LOOK_SECONDS, _LOOK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def _files_of(game: type[Game]) -> set[str]:
    """Those that define its methods."""
    members = (getattr(game, name) for name in dir(game))
    functions = (getattr(member, "__wrapped__", member) for member in members)
    return {function.__code__.co_filename for function in functions if hasattr(function, "__code__")}


class _Watch:
    def __init__(self, files: set[str], seconds: float) -> None:
        self._files = files
        self._seconds = seconds
        self._call: FrameType | None = None
        self._spent = self._cpu = 0.0

    def look(self, _: int, frame: FrameType | None) -> None:
        """Time is added up look by look, so a pause of the whole process is held against no game."""
        frames = [each for each, _ in traceback.walk_stack(frame) if each.f_code.co_filename in self._files]
        call = frames[-1] if frames and frames[-1].f_code.co_name != _MAY_BE_LONG else None
        before, self._cpu = self._cpu, time.thread_time()
        since = max(self._cpu - before, _LOOK_SECONDS * _WHILE_WAITING)
        self._call, self._spent = call, self._spent + since if call is self._call else 0
        if call and self._spent >= self._seconds:
            # A bare `except:` would swallow the error, so the line that follows raises it again.
            for each in frames:
                each.f_trace = self._trace
            sys.settrace(lambda *_: None)
            self._interrupt()

    def _trace(self, frame: FrameType, event: str, _: object) -> None:
        if event == "line":
            self._interrupt()
        if event == "return" and frame is self._call:
            sys.settrace(None)

    def _interrupt(self) -> NoReturn:
        raise Overdue(f"it did not return within {self._seconds:g} s")
