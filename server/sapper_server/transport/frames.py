"""A shortcut past websockets' parser and writer, which would take a quarter of a round's CPU.

It knows only the usual frame (RFC 6455, section 5.2): one whole message, alone in its read.
All else, and every fault, is left to websockets.
"""

import struct

from websockets.frames import apply_mask  # type: ignore[attr-defined]  # in C, where that is built

# A frame's first byte: final, no extension, and its kind.
_TEXT, _BINARY = 0x81, 0x82
_MASKED = 0x80
# In place of the length, these say that it follows in two bytes or in eight.
_TWO_BYTES, _EIGHT_BYTES = 126, 127


def read_lone(data: bytes, most_bytes: int = 1 << 20) -> tuple[bytes, bool] | None:
    """If `data` is exactly one usual frame from a client: its message, and whether that is text."""
    if not 6 <= len(data) <= most_bytes or data[0] not in (_TEXT, _BINARY):
        return None
    size, start = data[1] - _MASKED, 6
    if size == _TWO_BYTES:
        size, start = data[2] << 8 | data[3], 8
    elif not 0 <= size < _TWO_BYTES:
        return None
    if len(data) != start + size:
        return None
    return apply_mask(data[start:], data[start - 4 : start]), data[0] == _TEXT


def least_bytes(size: int) -> int:
    """The length of the shortest frame in which a client can send `size` bytes."""
    return size + (6 if size < _TWO_BYTES else 8 if size < 1 << 16 else 14)


def framed(message: bytes, is_text: bool) -> bytes:
    first, size = _TEXT if is_text else _BINARY, len(message)
    if size < _TWO_BYTES:
        return struct.pack(">BB", first, size) + message
    if size < 1 << 16:
        return struct.pack(">BBH", first, _TWO_BYTES, size) + message
    return struct.pack(">BBQ", first, _EIGHT_BYTES, size) + message
