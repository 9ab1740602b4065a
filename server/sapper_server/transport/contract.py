"""All that the transport asks of whatever gives frames their meaning."""

from typing import Protocol

from sapper_engine.protocol.encoding import Encoding


class Session(Protocol):
    @property
    def has_greeted(self) -> bool: ...

    def receive(self, data: bytes, encoding: Encoding) -> None:
        """Answer with the connection's `reply`, at once or later. No other frame comes before that."""

    def check_clocks(self) -> None:
        """Called about once a second, between frames."""

    def end(self, close_code: int | None) -> None:
        """Called once, between frames. The code is the client's, and None unless it was the one to close."""
