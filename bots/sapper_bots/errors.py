"""What can go wrong between a client and a server, beside a plain `Refused`."""

from sapper_engine.errors import SapperError


class Unreachable(SapperError):
    """No connection could be made, so the request was not sent."""


class ConnectionLost(SapperError):
    """The connection ended. A request on its way may or may not have run: `history` tells."""


class TimedOut(ConnectionLost):
    """The server took too long, so the client hung up."""


class Replaced(ConnectionLost):
    """A newer connection has taken the wallet."""


class BadReply(SapperError):
    """The server sent something that the protocol doesn't allow."""


def inert(text: object, limit: int = 300) -> str:
    """A server's or another player's words as one line that can't steer a terminal."""
    return "".join(char if char.isprintable() else "?" for char in str(text)[:limit])
