"""Putting off Ctrl-C until work can stop in good order."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Pressed(threading.Event):
    def __call__(self, *_: object) -> None:
        if self.is_set():
            raise KeyboardInterrupt
        self.set()


@contextmanager
def interrupts() -> Iterator[threading.Event]:
    """Inside the block, the first Ctrl-C only sets the event. A second one interrupts as usual.

    Nested blocks share one event.
    """
    usual = signal.getsignal(signal.SIGINT)
    pressed = usual if isinstance(usual, _Pressed) else _Pressed()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return
    signal.signal(signal.SIGINT, pressed)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)
