"""What has gone wrong with a server since it started, for the operator's page. Times are Unix seconds."""

import time

import msgspec

from sapper_server.monitoring.shared_value import SharedValue


class Outage(msgspec.Struct):
    at: float
    seconds: float
    cause: str


class Replacement(msgspec.Struct):
    at: float
    why: str


class Replaced(msgspec.Struct):
    workers_replaced: int = 0
    last_replaced: Replacement | None = None


class Replacements:
    """Make it before forking. The supervisor writes it, and every worker reads it."""

    def __init__(self) -> None:
        self._shared = SharedValue()

    def note(self, why: str) -> None:
        replaced = Replaced(self.read().workers_replaced + 1, Replacement(time.time(), why))
        self._shared.put(msgspec.json.encode(replaced))

    def read(self) -> Replaced:
        return msgspec.json.decode(self._shared.get() or b"{}", type=Replaced)
