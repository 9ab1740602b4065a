"""From frames to typed requests, and from replies to frames."""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import msgpack
import msgspec

from sapper_engine.errors import Refused, quoted
from sapper_engine.protocol import MAX_BATCH
from sapper_engine.protocol.replies import AnyEvent
from sapper_engine.protocol.requests import OPERATIONS, AnyRequest, RequestId

# An event in MessagePack and in JSON, so that `Encoding.is_text` picks one.
EncodedEvent = tuple[bytes, bytes]


class Invalid(NamedTuple):
    """Stands in a frame for what could not be read as a request."""

    id: int | str | None
    error: Refused


class Encoding(NamedTuple):
    name: str
    is_text: bool
    # Straight to typed requests, which is all that a good frame needs.
    read_requests: Callable[[bytes], Any]
    read_anything: Callable[[bytes], Any]
    write: Callable[[object], bytes]
    join: Callable[[list[bytes]], bytes]


JSON = Encoding(
    "JSON",
    True,
    msgspec.json.Decoder(AnyRequest | list[AnyRequest]).decode,
    msgspec.json.decode,
    msgspec.json.Encoder().encode,
    lambda parts: b"[%b]" % b",".join(parts),
)
MESSAGEPACK = Encoding(
    "MessagePack",
    False,
    msgspec.msgpack.Decoder(AnyRequest | list[AnyRequest]).decode,
    msgpack.unpackb,
    msgspec.msgpack.Encoder().encode,
    lambda parts: struct.pack(">BH", 0xDC, len(parts)) + b"".join(parts),
)

_UNREADABLE = (
    ValueError,
    TypeError,
    OverflowError,
    RecursionError,
    msgspec.DecodeError,
    msgpack.UnpackException,
)


def read_frame(data: bytes, encoding: Encoding, nesting: int) -> tuple[list[AnyRequest | Invalid], bool]:
    """A frame's requests, and whether it is a batch. This never raises."""
    try:
        found = encoding.read_requests(data)
        if type(found) is not list:
            return [found], False
        if 1 <= len(found) <= MAX_BATCH:
            return found, True
    except _UNREADABLE:
        pass
    try:
        value = _read_loosely(data, encoding, nesting)
    except Refused as error:
        return [Invalid(None, error)], False
    if isinstance(value, list):
        return [_read_request(item) for item in value], True
    return [_read_request(value)], False


def encode_event(event: AnyEvent) -> EncodedEvent:
    """Once, however many get it."""
    return MESSAGEPACK.write(event), JSON.write(event)


def _read_loosely(data: bytes, encoding: Encoding, nesting: int) -> object:
    try:
        value = encoding.read_anything(data)
    except _UNREADABLE:
        kind = "text" if encoding.is_text else "binary"
        raise Refused("bad_frame", f"a {kind} frame must hold one value in {encoding.name}") from None
    if not isinstance(value, dict) and not (isinstance(value, list) and 1 <= len(value) <= MAX_BATCH):
        raise Refused("bad_frame", f"a frame must hold a request (a map), or an array of 1 to {MAX_BATCH}")
    level: list[Any] = [value]
    for _ in range(nesting):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise Refused("bad_frame", f"a frame may nest maps and arrays {nesting} deep at most")
    return value


def _read_request(value: object) -> AnyRequest | Invalid:
    if not isinstance(value, dict):
        return Invalid(None, Refused("bad_request", "each request in a batch must be a map"))
    try:
        request_id = msgspec.convert(value.get("id"), RequestId)
    except msgspec.ValidationError:
        return Invalid(
            None, Refused("bad_request", "`id` must be an integer under 2^53, or up to 64 characters")
        )
    op = value.get("op")
    if not isinstance(op, str):
        return Invalid(request_id, Refused("bad_request", "a request needs an `op`, as a string"))
    if op not in OPERATIONS:
        message = f"there is no op {quoted(op)}: choose from {', '.join(OPERATIONS)}"
        return Invalid(request_id, Refused("unknown_op", message))
    try:
        return msgspec.convert(value, OPERATIONS[op])
    except msgspec.ValidationError as error:
        fields = ", ".join(OPERATIONS[op].__struct_fields__)
        return Invalid(request_id, Refused("bad_request", f"{str(error)[:200]}; {op} takes {fields}"))
