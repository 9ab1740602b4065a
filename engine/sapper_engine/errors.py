"""The root of every exception that Sapper raises on purpose, and how others' text goes into a message."""


class SapperError(Exception):
    """Something could not be done. The message is one line, fit to show to a user."""


class Refused(SapperError):
    """A request that changed nothing. `code` is the protocol's error code."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message, retry_after)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return self.message


class GameError(SapperError):
    """A game's own code is at fault."""


class Overdue(BaseException):
    """Raised into a game's code that has missed its deadline, with the words for that mistake.

    Like `KeyboardInterrupt`, it passes through an `except Exception` of the game's own.
    """


class TooLarge(SapperError):
    """There are too many states for an exact answer."""


class OtherVersion(SapperError):
    """A server or a saved round has a game of which we don't hold that very file."""


def inert(text: object) -> str:
    """Someone's words as one line without control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def quoted(text: object) -> str:
    """Someone's input, made short and inert for a message."""
    shown = repr(text)
    return shown if len(shown) <= 48 else shown[:47] + "…"
