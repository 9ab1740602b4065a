"""A PAR sheet's line: the figures by which a designer judges one set of a game's options."""

from fractions import Fraction
from typing import NamedTuple

from sapper_engine.maths.exact import Distribution, distribution
from sapper_engine.maths.optimal import Plan
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.rules.rules import Rules

# Returns that are closer than this differ only by rounding.
_ALIKE = Fraction(1, 10_000)


class Line(NamedTuple):
    best_rtp: Fraction
    worst_rtp: Fraction
    # Of the game itself, in stakes, and its chance for a player who plays for nothing else.
    largest_win: Fraction
    largest_win_chance: Fraction
    # A hit rate and a deviation depend on how the game is played.
    policy: Policy
    payouts: Distribution


def sheet_line(rules: Rules, policy: Policy | None = None) -> Line:
    """Without a policy, the best one stands for the players; or the plainest, where all are as good."""
    best = Plan(rules, name="best")
    worst = Plan(rules, worth=lambda payout: -payout, graph=best.graph)
    top = max(vertex.quote or 0 for vertex in best.graph.vertices)
    richest = Plan(rules, worth=lambda payout: int(payout == top), refunds=True, graph=best.graph)
    best_rtp, worst_rtp = best.value / rules.stake, -worst.value / rules.stake
    if policy is None:
        policy = best if best_rtp - worst_rtp > _ALIKE else parse_policy("1" if rules.names else "end")
    return Line(
        best_rtp, worst_rtp, Fraction(top, rules.stake), richest.value, policy, distribution(rules, policy)
    )
