"""The exact payout distribution of a policy, from the rules' own chances."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from sapper_engine.errors import SapperError
from sapper_engine.game import AnyRules
from sapper_engine.policy import Policy
from sapper_engine.view import View


@dataclass(frozen=True)
class Distribution:
    """The chance of each payout, in micros, ascending. Payouts that can't happen are left out."""

    stake: int
    chances: Mapping[int, Fraction]

    @property
    def rtp(self) -> Fraction:
        return self._moment(1)

    @property
    def deviation(self) -> float:
        """The standard deviation of one round, in stakes."""
        return math.sqrt(self._moment(2) - self.rtp**2)

    @property
    def win_chance(self) -> Fraction:
        """The chance that a round pays anything."""
        return 1 - self.chances.get(0, Fraction(0))

    @property
    def mean_win(self) -> Fraction:
        """The mean multiplier of a paid round."""
        return self.rtp / self.win_chance if self.win_chance else Fraction(0)

    @property
    def largest_win(self) -> Fraction:
        return Fraction(max(self.chances), self.stake)

    def _moment(self, power: int) -> Fraction:
        total = sum(chance * payout**power for payout, chance in self.chances.items())
        return Fraction(total, self.stake**power)


def distribution(rules: AnyRules, policy: Policy) -> Distribution:
    """Push probability forward through the states, one reveal at a time."""
    if rules.game.estimate is not None:
        raise SapperError(f"{rules.game.name} has no exact return, only an estimate")
    if not policy.stateless:
        raise SapperError(f"{policy.name} has no exact return: its moves depend on more than the round")
    paid: defaultdict[int, Fraction] = defaultdict(Fraction)
    reached: Mapping[Hashable, Fraction] = {rules.first: Fraction(1)}
    while reached:
        following: defaultdict[Hashable, Fraction] = defaultdict(Fraction)
        for state, chance in reached.items():
            view = View(rules, state)
            moves = policy.choices(view) if view.eligible else ()
            if not moves:
                paid[view.quote] += chance
            for move in moves:
                total, successes = rules.chances(state, move)
                for weight, after in successes:
                    merged = rules.canonical(after) if len(moves) > 1 else after
                    following[merged] += chance * Fraction(weight, total * len(moves))
        reached = following
    paid[0] += 1 - sum(paid.values())
    return Distribution(rules.stake, {payout: paid[payout] for payout in sorted(paid) if paid[payout]})
