"""What the RTP monitor knows of a game. It is nothing but sums, so that of any workers and runs adds up."""

import math
from bisect import bisect_left
from typing import NamedTuple

from sapper_engine.statistics.score import Score
from sapper_engine.statistics.wording import TOO_FEW, verdict_in_words

Sums = dict[str, float]

# The chance that honest games ever raise the alarm, between one reset and the next.
FALSE_ALARMS = 0.001
# By how much the evidence might grow, in steps of a tenth.
_GROWTHS = [1.1**power for power in range(256)]


def alpha_among(games: int) -> float:
    """Each game's share of the chance of a false alarm."""
    return FALSE_ALARMS / games


def add(sums: Sums, more: Sums, times: float = 1) -> Sums:
    """A sum of 0 is left out."""
    added = sums | {name: sums.get(name, 0) + times * value for name, value in more.items()}
    return {name: value for name, value in added.items() if value}


class Reading(NamedTuple):
    """The band is around what the maths expected of the moves made."""

    rounds: int
    observations: int
    paid_rtp: float | None
    expected_rtp: float | None
    scored_rtp: float | None
    band: tuple[float, float] | None
    alarm: bool
    since: int | None
    # At 95%, where the maths of some moves had to be sampled.
    expected_interval: tuple[float, float] | None

    @property
    def verdict(self) -> str:
        if self.alarm:
            return "fail"
        if not (self.band and self.expected_rtp):
            return TOO_FEW
        return verdict_in_words("pass", [edge / self.expected_rtp for edge in self.band])


class Evidence(NamedTuple):
    # When it was begun, in Unix milliseconds. 0 until the store has said.
    since: int
    sums: Sums

    @property
    def score(self) -> Score:
        return Score(*(self.sums.get(name, 0) for name in Score.__struct_fields__))

    @property
    def alarm(self) -> bool:
        return bool(self.sums.get("alarms"))

    def report(self, alpha: float) -> Reading:
        score = self.score
        expected = score.expected_return / score.staked if score.rounds else None
        scored = band = None
        if expected is not None and score.expected:
            margin = score.margin(alpha) / score.expected
            scored = expected * (1 + score.surplus / score.expected)
            band = max(0.0, expected * (1 - margin)), expected * (1 + margin)
        ended, stakes, payouts = (self.sums.get(name, 0) for name in ("ended", "stakes", "payouts"))
        returns = payouts / stakes if stakes else None, expected, scored
        return Reading(
            int(ended),
            int(score.observations),
            *returns,
            band,
            self.alarm,
            self.since or None,
            score.expected_interval(),
        )

    def rounds_needed(self, alpha: float) -> int | None:
        """About how many more rounds like those so far bring a verdict. None if there is nothing to go by."""

        def can_tell(growth: float) -> bool:
            return Evidence(self.since, add({}, self.sums, growth)).report(alpha).verdict != TOO_FEW

        if (place := bisect_left(_GROWTHS, True, key=can_tell)) == len(_GROWTHS):
            return None
        return math.ceil(float(f"{self.score.rounds * (_GROWTHS[place] - 1):.2g}"))
