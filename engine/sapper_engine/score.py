"""Scoring reveals against what the maths expected of them, whoever chose them and however they stop.

Each reveal gives z = (quote after − expected quote) ÷ the highest quote that it could give. Whatever came
before, z has mean 0 and lies in [−1, 1]. So for any λ in (0, 1), with ψ(λ) = −log(1 − λ) − λ,

    exp(±λ Σz − ψ(λ) Σz²)

is a supermartingale (Fan, Grama and Liu's inequality), and by Ville's inequality it *ever* reaches 1/α
with chance α at most. The band is the tightest of these over a grid of λ. It needs only sums, so the
scores of several workers simply add up.
"""

import math
from collections.abc import Hashable

import msgspec

from sapper_engine.game import AnyRules, Estimate

_BETS = [0.9, *(2.0**-power for power in range(1, 14))]


class Score(msgspec.Struct):
    observations: float = 0
    # In units of each observation's highest possible quote:
    expected: float = 0
    surplus: float = 0
    squares: float = 0
    slack: float = 0  # how much surplus an estimate's own uncertainty explains
    # In stakes, each round counting once:
    rounds: float = 0
    expected_return: float = 0
    scored_return: float = 0  # what the rounds would have returned if none had been cut short

    def reveal(self, rules: AnyRules, state: Hashable, move: int, quote_after: int) -> None:
        """Score a reveal made in `state`. A loss has a `quote_after` of 0."""
        total, successes = rules.chances(state, move)
        weighted = top = 0
        for weight, after in successes:
            quote = rules.quote(after)
            weighted += weight * quote
            if quote > top:
                top = quote
        stake = rules.stake
        if state == rules.first:
            self.rounds += 1
            held = 0
        else:
            held = rules.quote(state)
        self._observe(quote_after, weighted / total, top or 1, held, stake)

    def spin(self, rules: AnyRules, estimate: Estimate, payout: int) -> None:
        """Score a whole round of a game that has no reveals, against its estimate."""
        top = rules.largest_payout()
        self.rounds += 1
        self.slack += estimate.uncertainty * rules.stake / top
        self._observe(payout, estimate.rtp * rules.stake, top, 0, rules.stake)

    def add(self, other: "Score") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def margin(self, alpha: float) -> float:
        """An honest game's surplus ever leaves ± this with chance `alpha` at most."""
        evidence = math.log(2 * len(_BETS) / alpha)
        return self.slack + min((evidence - (math.log1p(-bet) + bet) * self.squares) / bet for bet in _BETS)

    def alarming(self, alpha: float) -> bool:
        return abs(self.surplus) >= self.margin(alpha)

    def _observe(self, quote: int, expected: float, top: int, held: int, stake: int) -> None:
        z = (quote - expected) / top
        self.observations += 1
        self.expected += expected / top
        self.surplus += z
        self.squares += z * z
        self.expected_return += (expected - held) / stake
        self.scored_return += (quote - held) / stake
