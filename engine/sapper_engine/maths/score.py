"""Scoring moves against what the maths expected of them, whoever chose them and however they stop.

Each move gives z = (quote after − expected quote) ÷ the highest quote that it could give. Whatever came
before, z has mean 0 and lies in [−1, 1]. So for any λ in (0, 1), with ψ(λ) = −log(1 − λ) − λ,

    exp(±λ Σz − ψ(λ) Σz²)

is a supermartingale (Fan, Grama and Liu's inequality), and by Ville's inequality it *ever* reaches 1/α
with chance α at most. The band is the tightest of these over a grid of λ. It needs only sums, so the
scores of several workers simply add up.

Where a move has too many outcomes to work out, the same move on other words stands in for the expected quote.
That has the right mean, which is all that the argument needs.
"""

import math

import msgspec

from sapper_engine.errors import TooLarge
from sapper_engine.rules.draw import Words
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Prospect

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
    variance: float = 0  # of all moves together. A sample's own would miss the prizes that didn't come

    def round(self, played: Round, luck: Words) -> None:
        for made in range(len(played.path)):
            self.step(played, made, luck)

    def step(self, played: Round, made: int, luck: Words) -> None:
        """Score what led to the state after `made` moves: the last of those, or the round's opening chance.

        `luck` is any source of words that has nothing to do with the round's.
        """
        rules = played.rules
        has_opening = not rules.starts_with_choice()
        if not made and not has_opening:
            return
        state, move = (played.path[made - 1], played.moves[made - 1]) if made else (rules.start, None)
        quote, stake = rules.quote(played.path[made]), rules.stake
        if estimate := rules.estimate:
            prospect = Prospect(estimate.rtp * stake, (estimate.deviation * stake) ** 2, rules.largest_payout)
            self.slack += estimate.uncertainty * stake / prospect.top
        else:
            try:
                prospect = rules.prospect(state, move)
            except TooLarge:
                other = rules.quote(rules.sample(state, move, luck))
                prospect = Prospect(other, (quote - other) ** 2 / 2, rules.largest_payout)
        is_first = made + has_opening == 1
        self.rounds += is_first
        self.observe(quote, prospect, 0 if is_first else rules.quote(state), stake)

    def add(self, other: "Score") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def margin(self, alpha: float) -> float:
        """An honest game's surplus ever leaves ± this with chance `alpha` at most."""
        evidence = math.log(2 * len(_BETS) / alpha)
        return self.slack + min((evidence - (math.log1p(-bet) + bet) * self.squares) / bet for bet in _BETS)

    def alarming(self, alpha: float) -> bool:
        return abs(self.surplus) >= self.margin(alpha)

    def observe(self, quote: int, prospect: Prospect, held: int, stake: int) -> None:
        expected, variance, top = prospect
        z = (quote - expected) / (top or 1)
        self.observations += 1
        self.expected += expected / (top or 1)
        self.surplus += z
        self.squares += z * z
        self.expected_return += (expected - held) / stake
        self.scored_return += (quote - held) / stake
        self.variance += variance / stake**2
