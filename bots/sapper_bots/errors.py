"""What can go wrong between a client and a server, beside a plain `Refused`."""

from sapper_engine.errors import SapperError, inert
from sapper_engine.rules.contract import Fields


class Unreachable(SapperError):
    """No connection could be made, so the request was not sent."""


class ConnectionLost(SapperError):
    """The connection ended. A request on its way may or may not have run: `history` tells."""


class TimedOut(ConnectionLost):
    """The server took too long, so the client hung up."""


class Replaced(ConnectionLost):
    """A newer connection has taken the wallet."""


class RoundCut(ConnectionLost):
    """The connection came back, but the round can't go on from where it stood."""

    def __init__(self, reason: str, record: Fields | None = None, went_back: bool = False) -> None:
        super().__init__(reason)
        # The round as it ended, unless it never began.
        self.record = record
        # Whether the server says that its store may have lost writes meanwhile.
        self.went_back = went_back


class PlayedElsewhere(ConnectionLost):
    """While the connection was down, another one went on with the round."""


class Unseated(ConnectionLost):
    """A newcomer has taken the player's idle seat. To a bot, that is one more way to lose its table."""


class BadReply(SapperError):
    """The server sent something that the protocol doesn't allow."""


def excerpt(text: object) -> str:
    """As much of a server's words as a message has room for."""
    return inert(str(text)[:300])
