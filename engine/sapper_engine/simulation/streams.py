"""Reproducible streams of 32-bit words, fast enough for billions of draws.

A stream's key is the SHA-256 of `"{seed}/{name}"`. Its words are the AES-256-CTR keystream under that key,
from a counter of zero, read as little-endian integers.
"""

import hashlib
from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

WordArray = NDArray[np.uint32]

# What a compiled loop asks to see at once: far more words than a board takes, discards included.
AHEAD = 4096
# 128 KiB: the words are still in the processor's cache when they are read.
_REFILL = 1 << 15
_ZEROS = bytes(4 * _REFILL)
# `update_into` wants room for one more cipher block than it writes.
_SPARE = 4


def stream_key(seed: str, name: str) -> bytes:
    return hashlib.sha256(f"{seed}/{name}".encode()).digest()


class Source(Protocol):
    """Words, in bulk for compiled code or one by one for the engine."""

    drawn: int

    def __iter__(self) -> Self: ...

    def __next__(self) -> int: ...

    def peek(self, at_least: int, /) -> WordArray: ...

    def consume(self, count: int, /) -> None: ...


class Stream:
    """One endless stream. Compiled code uses `peek` and `consume`; to the plain engine it is `Words`."""

    def __init__(self, seed: str, name: str) -> None:
        self.name = name
        self.key = stream_key(seed, name)
        self.drawn = 0
        self._cipher = Cipher(algorithms.AES256(self.key), modes.CTR(bytes(16))).encryptor()
        self._buffer: WordArray = np.empty(0, "<u4")
        self._start = self._end = 0

    def peek(self, at_least: int) -> WordArray:
        """The next words, without drawing them. The array is valid until the next call."""
        if self._end - self._start < at_least:
            self._refill(at_least)
        return self._buffer[self._start : self._end]

    def consume(self, count: int) -> None:
        """Draw the first `count` of the words last peeked at."""
        self._start += count
        self.drawn += count

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> int:
        if self._start == self._end:
            self._refill(1)
        self.consume(1)
        return self._buffer.item(self._start - 1)

    def _refill(self, at_least: int) -> None:
        unread = self._buffer[self._start : self._end]
        if len(self._buffer) < at_least + _REFILL + _SPARE:
            self._buffer = np.empty(at_least + _REFILL + _SPARE, "<u4")
        self._buffer[: len(unread)] = unread
        self._start, self._end = 0, len(unread)
        while self._end < at_least:
            self._cipher.update_into(_ZEROS, self._buffer[self._end :].data.cast("B"))
            self._end += _REFILL


class Script:
    """Given words in place of a stream, and then `PLAIN` for ever."""

    # No draw discards this word. Of up to 64 results, it gives the lowest.
    PLAIN = 1 << 25

    def __init__(self, words: Sequence[int] = ()) -> None:
        self.drawn = 0
        self._words: WordArray = np.array(words, np.uint32)

    def peek(self, at_least: int) -> WordArray:
        return np.concatenate([self._words[self.drawn :], np.full(at_least, self.PLAIN, np.uint32)])

    def consume(self, count: int) -> None:
        self.drawn += count

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> int:
        self.drawn += 1
        return self._words.item(self.drawn - 1) if self.drawn <= len(self._words) else self.PLAIN
