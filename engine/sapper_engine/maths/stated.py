"""The chances that a game states in `distribution()`. They repeat its rules, so they are checked."""

import math
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from sapper_engine.errors import GameError
from sapper_engine.maths.policy import parse_policy
from sapper_engine.maths.sampling import sample
from sapper_engine.rules.contract import Multiplier
from sapper_engine.rules.rules import Rules

_WORK = 20_000
# A true distribution is refused this seldom at most.
_FALSE_ALARMS = 1e-9


@lru_cache(maxsize=16)
def stated_chances(rules: Rules) -> Mapping[Multiplier, Fraction] | None:
    """Of each multiplier. Raises `GameError` if a sample of real rounds contradicts them."""
    if rules.names or not (weights := rules.distribution()):
        return None
    total = sum(weights.values())
    chances = {multiplier: Fraction(weight, total) for multiplier, weight in weights.items() if weight}
    stated: Counter[int] = Counter()
    for multiplier, weight in weights.items():
        stated[rules.micros(multiplier)] += weight
    seen = sample(rules, parse_policy("end"), work=_WORK)
    rounds = seen.total()
    evidence = math.log(2 * len(stated) / _FALSE_ALARMS)
    for payout in {*stated, *(payout for payout, _ in seen)}:
        count = seen[payout, rules.stake]
        if rounds * _divergence(count / rounds, stated[payout] / total) > evidence:
            raise GameError(
                f"game {rules.name} has a mistake in distribution(): it gives {payout / rules.stake:g}× "
                f"a chance of {stated[payout] / total:.3g}, but node() paid that in {count:,} of "
                f"{rounds:,} rounds"
            )
    return chances


def _divergence(share: float, chance: float) -> float:
    """By Chernoff's bound, n rounds stray this far with a chance of exp(−n × this) at most."""
    pairs = ((share, chance), (1 - share, 1 - chance))
    return sum(seen * math.log(seen / due) if due else math.inf for seen, due in pairs if seen)
