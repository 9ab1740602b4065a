"""Rounds played on the engine, for what is too large to solve."""

import math
import random
from collections import Counter
from collections.abc import Mapping

from sapper_engine.maths.policy import Policy, play_out
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules

# How many rounds had each payout, together with all that was staked for it. Both are micros.
Outcomes = Mapping[tuple[int, int], int]

# A game without an edge is said to have one this seldom at most.
FALSE_EDGES = 1e-6
_BETS = [0.9, *(2.0**-power for power in range(1, 16))]


def sample(rules: Rules, policy: Policy, seed: str = "", work: int = 100_000) -> Counter[tuple[int, int]]:
    """It ends after so many rounds, moves and draws together. One seed always gives the same draws."""
    source = luck(random.Random(seed))
    outcomes: Counter[tuple[int, int]] = Counter()
    while work > 0:
        played = play_out(Round(rules, source), policy, source)
        outcomes[played.payout, played.staked] += 1
        work -= len(played.path) + len(played.draws)
    return outcomes


def returned(outcomes: Outcomes) -> float:
    """All that was paid, as a share of all that was staked."""
    paid, staked = (sum(outcome[part] * count for outcome, count in outcomes.items()) for part in range(2))
    return paid / staked


def standard_error(outcomes: Outcomes) -> float:
    """Of what was `returned`."""
    rtp, staked = returned(outcomes), sum(taken * count for (_, taken), count in outcomes.items())
    return (
        math.sqrt(sum(count * (paid - rtp * taken) ** 2 for (paid, taken), count in outcomes.items()))
        / staked
    )


def shows_edge(rules: Rules, outcomes: Outcomes) -> bool:
    """Whether these rounds prove that their player wins in the long run, however often that is asked.

    Someone who had backed the player with a fixed share of a fortune in each round would have multiplied it.
    Without an edge, a fortune ever grows n-fold with chance 1/n at most, by Ville's inequality. This assumes
    nothing about rare prizes, only that a round can lose no more than it takes.
    """
    most = rules.stake * float(rules.max_staked)
    gains = [((payout - staked) / most, count) for (payout, staked), count in outcomes.items()]
    growth = max(sum(count * math.log1p(bet * gain) for gain, count in gains) for bet in _BETS)
    return growth >= math.log(len(_BETS) / FALSE_EDGES)
