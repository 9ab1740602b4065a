"""The least that a server can be returning, given how many frames of rounds it has played by the rules.

It can keep coins only by departing from the rules, which the referee sees. A run bounds the share of frames
in which it departs, and at worst those are the frames that owe the most, and it pays nothing in them.
"""

import math

import numpy as np
from scipy import special

from sapper_engine.maths.distribution import Distribution

DOUBT = 0.05
# Where payouts have no coarse common unit, they are rounded up to this many steps, which lowers the floor.
_STEPS = 2_048


def departing_share(clean: int, departed: int, *, expects_faults: bool) -> float:
    """An upper bound that holds, but for `DOUBT`, whenever the run stops.

    A run that expects faults shares the doubt out over all numbers of departures. Any other spends it all on
    none, and so proves nothing after the first.
    """
    if not clean or (departed and not expects_faults):
        return 1
    doubt = DOUBT / ((departed + 1) * (departed + 2)) if expects_faults else DOUBT
    return float(special.betaincinv(departed + 1, clean, 1 - doubt))


class Floor:
    """For frames of `size` rounds."""

    def __init__(self, exact: Distribution, size: int) -> None:
        self.size = size
        self.rtp = float(exact.rtp)
        unit = max(math.gcd(*exact.chances), -(-max(exact.chances) // _STEPS), 1)
        steps = [-(-payout // unit) for payout in exact.chances]
        one_round = np.bincount(steps, weights=[float(chance) for chance in exact.chances.values()])
        length = size * max(steps) + 1
        padded = 1 << length.bit_length()
        chances = np.fft.irfft(np.fft.rfft(one_round, padded) ** size, padded)[:length].clip(0)
        returns = np.arange(length) * (unit / exact.stake / size / float(exact.mean_staked))
        # From the richest frame down: the share of all frames, and the part of the RTP that they hold.
        self._shares, self._held = (
            np.append(0, each[::-1].cumsum()) for each in (chances, chances * returns)
        )

    def at(self, share: float) -> float:
        """The return of a server that keeps all of the richest `share` of frames."""
        return 0 if share >= 1 else max(0, self.rtp - float(np.interp(share, self._shares, self._held)))

    def rounds_needed(self, margin: float) -> int:
        """How many clean rounds bring the floor within `margin` of the exact return."""
        share = float(np.interp(margin, self._held, self._shares))
        return self.size * (math.ceil(math.log(DOUBT) / math.log1p(-share)) if margin < self.rtp else 1)
