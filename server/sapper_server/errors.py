"""The server's own faults, as opposed to a client's, which are `Refused`."""

from sapper_engine.errors import SapperError


class Unavailable(SapperError):
    """The store did not answer in time. What was asked of it may still happen."""

    def __init__(self, message: str = "the store can't be reached: `history` will have the outcome") -> None:
        super().__init__(message)


class Replaced(SapperError):
    """A newer connection has taken the wallet."""


class StoreFull(SapperError):
    """Redis is out of memory, and has turned a write down whole."""
