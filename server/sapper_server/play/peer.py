"""A connection, as a session, a table and the feed know it."""

import asyncio
from typing import Protocol

from msgspec.structs import replace

from sapper_engine.protocol.encoding import EncodedEvent, Encoding, encode_event
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.receipts import Signer, SigningKey
from sapper_engine.protocol.replies import AnyEvent, RoundEvent, TableEvent
from sapper_server.store.books.ledger import now
from sapper_server.store.books.wallet import Wallet

# So many are told before others get their turn. Signing takes as long as telling several.
_IN_A_ROW, _WEIGHT_OF_RECEIPT = 50, 5


class Peer(Protocol):
    """What the transport gives."""

    # The encoding of its events.
    encoding: Encoding
    # Whether the client has yet to read what it was sent.
    is_behind: bool
    # Why we are closing it, if we are.
    closing: tuple[CloseCode, str] | None
    # Whether no reply can reach the client any more.
    is_gone: bool

    def reply(self, frame: bytes | None) -> None: ...

    def tell(self, event: EncodedEvent) -> None: ...

    def close(self, why: CloseCode, reason: str) -> None:
        """Close once the frame in hand has been answered. No further request is run."""


class Outlet:
    """A connection that has said `hello`. What it is told is signed, if it asked for receipts."""

    __slots__ = ("_held", "_peer", "_signer", "_wallet", "is_open", "signs")

    def __init__(self, peer: Peer, wallet: Wallet, key: SigningKey | None) -> None:
        self._peer = peer
        self._wallet = wallet
        self._signer = key and Signer(key, wallet.id, wallet.connection_id, wallet.era)
        self.signs = key is not None
        # No event may come before the reply to `hello`.
        self.is_open = False
        self._held: list[AnyEvent] = []

    @property
    def closing(self) -> tuple[CloseCode, str] | None:
        return self._peer.closing

    @property
    def is_behind(self) -> bool:
        return self._peer.is_behind

    def close(self, why: CloseCode, reason: str) -> None:
        self._peer.close(why, reason)

    def open(self) -> None:
        self.is_open, held, self._held = True, self._held, []
        for event in held:
            self.tell(event)

    def tell(self, event: AnyEvent, encoded: EncodedEvent | None = None) -> None:
        """An event that many get comes `encoded` too."""
        if not self.is_open:
            self._held.append(event)
        elif self.signs and isinstance(event, TableEvent | RoundEvent):
            data = self._peer.encoding.write(replace(event, receipt=self.sign(None, event)))
            self._peer.tell((data, data))
        else:
            self._peer.tell(encoded or encode_event(event))

    def sign(self, request: object, reply: object) -> str:
        assert self._signer
        self._signer.era = self._wallet.era
        return self._signer.sign(request, reply, now())


async def tell_all(audience: list[Outlet], event: AnyEvent, encoded: EncodedEvent | None = None) -> None:
    """Tell a crowd without holding up play: a few at a time, and none that is behind with its reading."""
    encoded, told = encoded or encode_event(event), 0
    for outlet in audience:
        if not outlet.is_behind:
            outlet.tell(event, encoded)
        if (told := told + (_WEIGHT_OF_RECEIPT if outlet.signs else 1)) >= _IN_A_ROW:
            told = 0
            await asyncio.sleep(0)
