"""The exact payout distribution of a policy, from the rules' own chances."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from sapper_engine.errors import SapperError
from sapper_engine.game import AnyRules
from sapper_engine.policy import Policy, choices_in

Number = TypeVar("Number", Fraction, float)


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
    paid: defaultdict[int, Fraction] = defaultdict(Fraction)
    for _, banked in layers(rules, policy, Fraction):
        for state, chance in banked.items():
            paid[rules.quote(state)] += chance
    paid[0] += 1 - sum(paid.values())
    return Distribution(rules.stake, {payout: paid[payout] for payout in sorted(paid) if paid[payout]})


def layers(
    rules: AnyRules, policy: Policy, ratio: Callable[[int, int], Number]
) -> Iterator[tuple[dict[Hashable, Number], dict[Hashable, Number]]]:
    """Push probability forward through the states, one reveal at a time.

    After 0, 1, … reveals, this gives the chance of each state reached, and of those where the round is
    banked. `ratio` is `Fraction`, or a plain division where the figures are only for display.
    """
    require_exact(rules)
    if not policy.stateless:
        raise SapperError(f"{policy.name} has no exact return: its moves depend on more than the round")
    reached: dict[Hashable, Number] = {rules.first: ratio(1, 1)}
    while reached:
        following: dict[Hashable, Number] = {}
        banked: dict[Hashable, Number] = {}
        for state, chance in reached.items():
            moves = choices_in(rules, policy, state)
            if not moves:
                banked[state] = chance
            for move in moves:
                total, successes = rules.chances(state, move)
                for weight, after in successes:
                    merged = rules.canonical(after) if len(moves) > 1 else after
                    following[merged] = following.get(merged, 0) + chance * ratio(weight, total * len(moves))
        yield reached, banked
        reached = following


def require_exact(rules: AnyRules) -> None:
    if rules.game.estimate is not None:
        raise SapperError(f"{rules.game.name} has no exact return, only an estimate")
