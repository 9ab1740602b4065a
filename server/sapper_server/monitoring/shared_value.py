"""A value that one process writes and the others of its server read, with no need of Redis or the disk."""

import mmap
import struct
import zlib

# A game takes some 200 bytes.
_COPY_BYTES = 64 * 1024
_HEAD = struct.Struct("QII")  # version, length, checksum


class SharedValue:
    """Make it before forking. It takes no lock, since a process may be stopped or killed at any point.

    Writes go to two copies in turn, so one of them is always whole.
    """

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, 2 * _COPY_BYTES)

    def put(self, value: bytes) -> None:
        if _HEAD.size + len(value) > _COPY_BYTES:
            raise ValueError(f"{len(value)} bytes don't fit in a shared value")
        version = self._newest()[0] + 1
        self._memory.seek(version % 2 * _COPY_BYTES)
        self._memory.write(_HEAD.pack(version, len(value), zlib.crc32(value)) + value)

    def get(self) -> bytes:
        return self._newest()[1]

    def _newest(self) -> tuple[int, bytes]:
        while (memory := self._memory[:]) != self._memory[:]:
            pass
        whole = [(0, b"")]
        for start in (0, _COPY_BYTES):
            version, length, checksum = _HEAD.unpack_from(memory, start)
            value = memory[start + _HEAD.size :][:length]
            if zlib.crc32(value) == checksum:
                whole.append((version, value))
        return max(whole)
