"""What a round's chances at one stake say about those at another."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.policy import Policy, Simple
from sapper_engine.maths.strategy import Strategy
from sapper_engine.rules.contract import Multiplier
from sapper_engine.rules.rules import Rules


def plays_alike_at_every_stake(rules: Rules, policy: Policy) -> bool:
    """Of a built-in policy, in a game that ignores its stake. Only rounding could change its mind."""
    if isinstance(policy, Strategy):
        compared = [*policy.table.multipliers, *policy.table.costs.values()]
    elif isinstance(policy, Simple):
        compared = [policy.at or 0]
    else:
        return False
    return not any(each * rules.variant.stake_step % 1 for each in compared)


def restaked(weights: Mapping[tuple[Multiplier, int], Multiplier], was: int, stake: int) -> Distribution:
    """`weights` is of each multiplier together with its further micros, at the stake that `was`."""
    outcomes: defaultdict[tuple[int, int], Fraction] = defaultdict(Fraction)
    total = sum(weights.values())
    for (multiplier, further), weight in weights.items():
        outcomes[int(multiplier * stake), stake + further * stake // was] += Fraction(weight) / total
    return Distribution(stake, dict(outcomes))
