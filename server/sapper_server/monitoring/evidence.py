"""What the RTP monitor knows of a game. It is nothing but sums, so that of any workers and runs adds up."""

from typing import NamedTuple

import msgspec

from sapper_engine.statistics.score import Score
from sapper_server.monitoring.figures import GameFigures

Sums = dict[str, float]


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

    def plus(self, more: Sums) -> "Evidence":
        return Evidence(self.since, self.sums | {name: self.sums.get(name, 0) + more[name] for name in more})

    def report(self, alpha: float) -> Reading:
        score = self.score
        expected = score.expected_return / score.rounds if score.rounds else None
        scored = band = None
        if expected is not None and score.expected:
            margin = score.margin(alpha) / score.expected
            scored = expected * (1 + score.surplus / score.expected)
            band = max(0.0, expected * (1 - margin)), expected * (1 + margin)
        ended, stakes, payouts = (self.sums.get(name, 0) for name in ("ended", "stakes", "payouts"))
        returns = payouts / stakes if stakes else None, expected, scored
        return Reading(int(ended), int(score.observations), *returns, band, self.alarm, self.since or None)


def sums_of(game: GameFigures) -> Sums:
    counts = {"ended": sum(game.rounds.values()), "stakes": game.stakes, "payouts": game.payouts}
    return {**counts, "alarms": game.alarms, **msgspec.structs.asdict(game.score)}


def growth(before: Sums, after: Sums) -> Sums:
    return {name: after[name] - before[name] for name in after if after[name] != before[name]}
