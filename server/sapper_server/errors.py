"""The server's own faults, as opposed to a client's, which are `Refused`."""

from sapper_engine.errors import SapperError
from sapper_engine.protocol.errors import CloseCode


class Unavailable(SapperError):
    """The store did not answer in time. What was asked of it may still happen."""

    closing = CloseCode.STORE_AWAY, "the store is away"

    def __init__(self, message: str = "the store can't be reached: `history` will have the outcome") -> None:
        super().__init__(message)


class Replaced(SapperError):
    closing = CloseCode.REPLACED, "replaced by a newer connection"

    def __init__(self) -> None:
        super().__init__("a newer connection has taken this wallet")


class StoreFull(SapperError):
    """Redis is out of memory, and has turned a write down whole."""
