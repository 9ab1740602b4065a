"""Limits by rate."""

import time

from sapper_engine.errors import Refused


class Bucket:
    """Allows `rate` things a second, and `burst` at once."""

    __slots__ = ("_at", "_burst", "_left", "_rate", "refusals")

    def __init__(self, rate: float, burst: float) -> None:
        self._rate = rate
        self._left = self._burst = burst
        self._at = time.monotonic()
        # Since the bucket was last half full.
        self.refusals = 0

    def take(self, wanted: int) -> int:
        """How many are allowed now."""
        then, self._at = self._at, time.monotonic()
        self._left = min(self._burst, self._left + (self._at - then) * self._rate)
        if 2 * self._left >= self._burst:
            self.refusals = 0
        allowed = min(wanted, int(self._left))
        self._left -= allowed
        self.refusals += wanted - allowed
        return allowed

    def refusal(self, what: str) -> Refused:
        return Refused("rate_limited", f"too many {what}: wait and try again", (1 - self._left) / self._rate)
