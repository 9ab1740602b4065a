"""All that a session, a table or the feed may ask of a connection."""

import asyncio
from typing import Protocol

from sapper_engine.protocol.encoding import EncodedEvent, Encoding
from sapper_engine.protocol.errors import CloseCode


class Peer(Protocol):
    # The encoding of its events.
    encoding: Encoding
    # Whether the client has yet to read what it was sent.
    is_behind: bool
    # Why it is being closed, if it is.
    closing: tuple[CloseCode, str] | None
    # Whether no reply can reach the client any more.
    is_gone: bool

    def tell(self, event: EncodedEvent) -> None: ...

    def close(self, why: CloseCode, reason: str) -> None:
        """Close once the frame in hand has been answered. No further request is run."""


async def tell_all(audience: list[Peer], event: EncodedEvent) -> None:
    """Tell a crowd without holding up play: a few at a time, and none that is behind with its reading."""
    for count, peer in enumerate(audience, 1):
        if not peer.is_behind:
            peer.tell(event)
        if count % 50 == 0:
            await asyncio.sleep(0)
