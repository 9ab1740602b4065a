"""A PAR sheet's line: the figures by which a designer judges one set of a game's options."""

from fractions import Fraction
from typing import NamedTuple

from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.merges import check_strategy_merges
from sapper_engine.maths.optimal import extreme
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.maths.strategy import Goal, Strategy
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget

# Returns that are closer than this differ only by rounding.
ALIKE = Fraction(1, 10_000)


class Extremes(NamedTuple):
    """What holds for the game itself, however it is played."""

    best_rtp: Fraction
    worst_rtp: Fraction
    # In stakes, and its chance for a player who plays for nothing else.
    largest_win: Fraction
    largest_win_chance: Fraction
    # The best one stands for the players; or the plainest, where all are as good.
    policy: Policy
    # That policy's, where the extremes came from it.
    payouts: Distribution | None = None


def extremes(rules: Rules, budget: Budget) -> Extremes:
    """Raises `TooLarge`."""
    if not rules.names:
        exact = distribution(rules, only := parse_policy("end"), budget)
        return Extremes(
            exact.rtp, exact.rtp, exact.largest_win, exact.chances[max(exact.chances)], only, exact
        )
    best = Strategy(rules, budget)
    check_strategy_merges(best)
    top = rules.micros(max(best.table.multipliers))
    # One at a time, since each holds a value for every state.
    worst_rtp, worst_edge = extreme(Strategy(rules, goal=Goal(sign=-1), table=best.table))
    top_chance = Strategy(rules, target=top, refunds=True, table=best.table).value
    best_rtp, best_edge = extreme(best)
    policy = best if worst_edge - best_edge > ALIKE else parse_policy("1")
    return Extremes(best_rtp, worst_rtp, Fraction(top, rules.stake), top_chance, policy)
