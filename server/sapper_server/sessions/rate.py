"""Limits by rate, and who shares what."""

import time
from collections import OrderedDict
from weakref import WeakValueDictionary

from sapper_engine.errors import Refused
from sapper_engine.protocol import MAX_BATCH
from sapper_engine.protocol.encoding import Invalid
from sapper_engine.protocol.requests import AnyRequest, Repeat
from sapper_server.play.share import Share
from sapper_server.settings import Limits

_REMEMBERED_ADDRESSES = 50_000
# So many refusals for its rate, without a pause, close a connection.
_PATIENCE_WITH_FLOODS = 200


class Bucket:
    """Allows `rate` things a second, and `burst` at once."""

    __slots__ = ("_at", "_burst", "_left", "_rate", "_refusals")

    def __init__(self, rate: float, burst: float) -> None:
        self._rate = rate
        self._left = self._burst = burst
        self._at = time.monotonic()
        # Since the bucket was last half full.
        self._refusals = 0

    def take(self, count: int = 1) -> bool:
        """While anything is left, any count is allowed, and what is over is a debt."""
        then, self._at = self._at, time.monotonic()
        self._left = min(self._burst, self._left + (self._at - then) * self._rate)
        if 2 * self._left >= self._burst:
            self._refusals = 0
        if self._left < 1:
            return False
        self._left -= count
        return True

    def limit(self, requests: list[AnyRequest | Invalid]) -> None:
        """Put refusals in place of a frame's requests from the first that is too many.

        All at once, since a limit that lifted in mid-frame would skip one move and make the next.
        """
        for place, request in enumerate(requests):
            if not self.take(request.rounds if type(request) is Repeat else 1):
                self._refusals += len(requests) - place
                requests[place:] = [Invalid(each.id, self.refusal("requests")) for each in requests[place:]]
                return

    @property
    def is_flooded(self) -> bool:
        return self._refusals > _PATIENCE_WITH_FLOODS

    def refusal(self, what: str) -> Refused:
        return Refused("rate_limited", f"too many {what}: wait and try again", (1 - self._left) / self._rate)


class Allowances:
    """By address. A connection that is exempt from the limits has none."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._wallets: OrderedDict[str, Bucket] = OrderedDict()
        self._shares: WeakValueDictionary[str, Share] = WeakValueDictionary()

    def share(self, address: str | None) -> Share:
        return Share() if address is None else self._shares.setdefault(address, Share())

    def request_bucket(self, address: str | None) -> Bucket | None:
        rate = self._limits.requests_per_second
        return None if address is None else Bucket(rate, max(2 * rate, MAX_BATCH))

    def allow_new_wallet(self, address: str | None) -> None:
        if address is None:
            return
        hourly = self._limits.wallets_per_address_hour
        bucket = self._wallets.setdefault(address, Bucket(hourly / 3600, hourly))
        self._wallets.move_to_end(address)
        if len(self._wallets) > _REMEMBERED_ADDRESSES:
            self._wallets.popitem(last=False)
        if not bucket.take():
            raise bucket.refusal("new wallets from this address")
