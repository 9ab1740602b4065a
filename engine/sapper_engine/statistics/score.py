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
from sapper_engine.rules import odds
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import Words
from sapper_engine.rules.odds import Prospect
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.statistics.estimate import Z_95, Interval, around

_BETS = [0.9, *(2.0**-power for power in range(1, 14))]

# A round's rules, states and moves, and how many of the moves were made before the first state to be scored.
Steps = tuple[Rules, tuple[State, ...], tuple[int, ...], int]


def steps_of(played: Round, since: int) -> Steps:
    """What led to the state after `since` moves, which may be the round's opening chance, and all after."""
    return played.rules, tuple(played.path), tuple(played.moves), since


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
    further: float = 0  # all that was staked beyond the first stakes
    doubt: float = 0  # the variance of `expected_return`, from the moves that were sampled

    def round(self, played: Round, luck: Words) -> None:
        self.follow(steps_of(played, 0), luck)

    def follow(self, steps: Steps, luck: Words, times: int = 1) -> bool:
        """Score steps that were taken so many `times`. Only those for which this is true can be repeated so.

        `luck` is any source of words that has nothing to do with the round's.
        """
        rules, path, moves, since = steps
        first, stake, is_exact = int(rules.starts_with_choice()), rules.stake, True
        for made in range(max(since, first), len(path)):
            state, move = (path[made - 1], moves[made - 1]) if made else (rules.start, None)
            quote = rules.quote(path[made])
            if estimate := rules.estimate:
                top = rules.largest_payout
                prospect = Prospect(estimate.rtp * stake, (estimate.deviation * stake) ** 2, top)
                self.slack += times * estimate.uncertainty * stake / top
            else:
                try:
                    prospect = odds.prospect(rules, state, move)
                except TooLarge:
                    other, is_exact = rules.quote(odds.sample(rules, state, move, luck)), False
                    prospect = Prospect(other, (quote - other) ** 2 / 2, rules.largest_payout)
                    self.doubt += times * prospect.variance / stake**2
            self.rounds += times * (made == first)
            if move is not None and rules.has_costs:
                self.further += times * rules.cost(state, move) / stake
            self.observe(quote, prospect, 0 if made == first else rules.quote(state), stake, times)
        return is_exact

    def add(self, other: "Score") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    @property
    def staked(self) -> float:
        return self.rounds + self.further

    def expected_interval(self) -> Interval | None:
        """The 95% interval of `expected_return` ÷ `staked`, if any of that was sampled."""
        if not self.doubt:
            return None
        return around(self.expected_return / self.staked, Z_95 * math.sqrt(self.doubt) / self.staked)

    def margin(self, alpha: float) -> float:
        """An honest game's surplus ever leaves ± this with chance `alpha` at most."""
        evidence = math.log(2 * len(_BETS) / alpha)
        return self.slack + min((evidence - (math.log1p(-bet) + bet) * self.squares) / bet for bet in _BETS)

    def alarming(self, alpha: float) -> bool:
        return abs(self.surplus) >= self.margin(alpha)

    def observe(self, quote: int, prospect: Prospect, held: int, stake: int, times: int = 1) -> None:
        expected, variance, top = prospect
        z = (quote - expected) / (top or 1)
        self.observations += times
        self.expected += times * expected / (top or 1)
        self.surplus += times * z
        self.squares += times * z * z
        self.expected_return += times * (expected - held) / stake
        self.scored_return += times * (quote - held) / stake
        self.variance += times * variance / stake**2
