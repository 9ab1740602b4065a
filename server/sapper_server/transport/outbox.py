"""What all connections send in one pass of the loop is written together, after it.

A write wakes another process. A round costs less with no write between one frame's work and the next.
"""

import asyncio
from collections.abc import Callable

_Write = Callable[[bytes], None]


class Outbox:
    def __init__(self) -> None:
        self._waiting: list[tuple[_Write, bytes]] = []

    def add(self, write: _Write, data: bytes) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._empty)
        self._waiting.append((write, data))

    def _empty(self) -> None:
        waiting, self._waiting = self._waiting, []
        for write, data in waiting:
            write(data)
