"""All that a session, a table or the feed may ask of a connection."""

from enum import IntEnum
from typing import Protocol

from sapper_engine import protocol
from sapper_engine.rules.contract import Fields
from sapper_server.wire import Encoding


class Closing(IntEnum):
    """Why a connection ends, as its WebSocket close code."""

    BY_CLIENT = 1000
    SHUTDOWN = 1001
    LIMIT = 1008
    BUG = 1011
    STORE_AWAY = 1013
    REPLACED = protocol.REPLACED

    @property
    def is_our_fault(self) -> bool:
        """If so, an open round is banked or voided rather than forfeited."""
        return self in (Closing.SHUTDOWN, Closing.BUG, Closing.STORE_AWAY)


class Event:
    """An event, encoded once however many get it."""

    __slots__ = ("_encoded", "fields")

    def __init__(self, name: str, /, **fields: object) -> None:
        self.fields: Fields = {"event": name, **fields}
        self._encoded: dict[bool, bytes] = {}

    def encoded(self, encoding: Encoding) -> bytes:
        if encoding.is_text not in self._encoded:
            self._encoded[encoding.is_text] = encoding.write(self.fields)
        return self._encoded[encoding.is_text]


class Peer(Protocol):
    @property
    def is_behind(self) -> bool:
        """Whether the client has yet to read what it was sent."""

    @property
    def is_gone(self) -> bool:
        """Whether no reply can reach the client any more."""

    def send(self, data: bytes, encoding: Encoding) -> None: ...

    def close(self, why: Closing, reason: str = "") -> None:
        """Close once the frame in hand has been answered. No further request is run."""
