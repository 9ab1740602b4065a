"""WebSocket frames (RFC 6455, section 5), without extensions.

websockets has a parser too. It takes three times as long for a frame, and parses all that it is given
at once, so that one flooding client would hold up all the others.
"""

import struct

from websockets.frames import apply_mask  # type: ignore[attr-defined]  # It is in C where that was built.

PART, TEXT, BINARY, CLOSE, PING, PONG = 0x0, 0x1, 0x2, 0x8, 0x9, 0xA
# What a close frame without a code counts as.
NO_CODE = 1005

_PROTOCOL_ERROR, _INVALID_TEXT, _TOO_LARGE = 1002, 1007, 1009
_FINAL = _MASKED = 0x80
# In place of the length, these say that it follows in two bytes or in eight.
_TWO_BYTES, _EIGHT_BYTES = 126, 127
_CLOSE_CODES = (range(1000, 1004), range(1007, 1015), range(3000, 5000))
# How a client's short binary message begins, by the length of its whole frame.
_HEADS = {6 + size: bytes([_FINAL | BINARY, _MASKED | size]) for size in range(1, _TWO_BYTES)} | {
    8 + size: bytes([_FINAL | BINARY, _MASKED | _TWO_BYTES, 0, size]) for size in range(_TWO_BYTES, 256)
}


class BadFrame(Exception):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Reader:
    """Of what a client sends. Add the bytes to `unread`."""

    __slots__ = ("_most_bytes", "_parts", "_parts_kind", "unread")

    def __init__(self, most_bytes: int) -> None:
        self.unread = bytearray()
        self._most_bytes = most_bytes
        self._parts = b""
        # Of the message whose parts have begun to come, if there is one.
        self._parts_kind = PART

    def read_lone(self, data: bytes) -> bytes | None:
        """Most reads hold one short binary message and nothing else. Those need not go through `unread`."""
        head = _HEADS.get(size := len(data))
        if (
            not head
            or self.unread
            or self._parts_kind
            or size > self._most_bytes
            or not data.startswith(head)
        ):
            return None
        start = len(head) + 4
        return apply_mask(data[start:], data[start - 4 : start])

    def read(self) -> tuple[int, bytes] | None:
        """The next frame's kind and data, or None until it is all there. A message comes whole."""
        unread = self.unread
        if len(unread) < 2:
            return None
        first, size, start = unread[0], unread[1] - _MASKED, 6
        if size < 0:
            raise BadFrame(_PROTOCOL_ERROR, "a client's frame must be masked")
        if size >= _TWO_BYTES:
            start = 8 if size == _TWO_BYTES else 14
            size = int.from_bytes(unread[2 : start - 4])
        if size > self._most_bytes:
            raise BadFrame(_TOO_LARGE, f"a frame may have {self._most_bytes} bytes")
        end = start + size
        if len(unread) < end:
            return None
        data = apply_mask(unread[start:end], unread[start - 4 : start])
        del unread[:end]
        kind = first - _FINAL
        if self._parts_kind or kind not in (TEXT, BINARY):
            kind, data = self._read_unusual(first & ~_FINAL, first >= _FINAL, data)
        if kind == TEXT:
            _check_text(data)
        return kind, data

    def _read_unusual(self, kind: int, is_final: bool, data: bytes) -> tuple[int, bytes]:
        if kind in (CLOSE, PING, PONG):
            if not is_final or len(data) >= _TWO_BYTES:
                raise BadFrame(_PROTOCOL_ERROR, "a control frame must be short and whole")
            return kind, data
        if kind not in ((PART,) if self._parts_kind else (TEXT, BINARY)):
            raise BadFrame(_PROTOCOL_ERROR, "a frame is of an unknown or unexpected kind")
        self._parts_kind = self._parts_kind or kind
        self._parts += data
        if len(self._parts) > self._most_bytes:
            raise BadFrame(_TOO_LARGE, f"a message may have {self._most_bytes} bytes")
        if not is_final:
            return PART, b""
        message, self._parts_kind, self._parts = (self._parts_kind, self._parts), PART, b""
        return message


def close_code(data: bytes) -> int:
    """From the data of a close frame."""
    if not data:
        return NO_CODE
    code = int.from_bytes(data[:2])
    if not any(code in allowed for allowed in _CLOSE_CODES):
        raise BadFrame(_PROTOCOL_ERROR, "a close frame has a reserved code")
    _check_text(data[2:])
    return code


def framed(kind: int, data: bytes) -> bytes:
    first, size = _FINAL | kind, len(data)
    if size < _TWO_BYTES:
        return struct.pack(">BB", first, size) + data
    if size < 1 << 16:
        return struct.pack(">BBH", first, _TWO_BYTES, size) + data
    return struct.pack(">BBQ", first, _EIGHT_BYTES, size) + data


def close_frame(code: int, reason: str = "") -> bytes:
    return framed(CLOSE, b"" if code == NO_CODE else code.to_bytes(2) + reason.encode())


def _check_text(data: bytes) -> None:
    try:
        data.decode()
    except UnicodeDecodeError:
        raise BadFrame(_INVALID_TEXT, "text must be UTF-8") from None
