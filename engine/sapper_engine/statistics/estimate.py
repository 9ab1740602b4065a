"""A policy's return by a short simulation, for a game that is too large to solve."""

import math
import random
import statistics
from collections import Counter

from sapper_engine.maths.policy import Policy, play_out
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Estimate, Rules

# It ends after this many rounds, moves and draws together.
_WORK = 100_000
# A sample is further out than this about one time in 16,000, unless it has missed a rare prize.
STANDARD_ERRORS = 4


def sample_payouts(rules: Rules, policy: Policy) -> Counter[int]:
    """The same every time, unless the policy has chance of its own."""
    source, work = luck(random.Random(0)), 0
    payouts: Counter[int] = Counter()
    while work < _WORK:
        played = play_out(Round(rules, source), policy, source)
        payouts[played.payout] += 1
        work += len(played.path) + len(played.draws)
    return payouts


def estimate(rules: Rules, policy: Policy) -> Estimate:
    returns = [payout / rules.stake for payout in sample_payouts(rules, policy).elements()]
    deviation = statistics.stdev(returns)
    return Estimate(
        rtp=statistics.fmean(returns),
        uncertainty=STANDARD_ERRORS * deviation / math.sqrt(len(returns)),
        deviation=deviation,
        win_chance=1 - returns.count(0) / len(returns),
        rounds=len(returns),
    )
