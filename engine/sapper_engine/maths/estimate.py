"""A policy's return by a short simulation, for a game that is too large to solve."""

import math
import random
import statistics

from sapper_engine.maths.policy import Policy, play_out
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Estimate, Rules

# It ends after this many rounds, moves and draws together.
_WORK = 100_000
# A sample is further out than this about one time in 16,000, unless it has missed a rare prize.
STANDARD_ERRORS = 4


def estimate(rules: Rules, policy: Policy) -> Estimate:
    """The same every time."""
    source, work = luck(random.Random(0)), 0
    returns: list[float] = []
    while work < _WORK:
        played = play_out(Round(rules, source), policy, source)
        returns.append(played.payout / rules.stake)
        work += len(played.path) + len(played.draws)
    deviation = statistics.stdev(returns)
    return Estimate(
        rtp=statistics.fmean(returns),
        uncertainty=STANDARD_ERRORS * deviation / math.sqrt(len(returns)),
        deviation=deviation,
        win_chance=1 - returns.count(0) / len(returns),
        rounds=len(returns),
    )
