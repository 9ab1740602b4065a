"""Whether live play shows that players have an edge, in a game that no check could settle.

Let r be what a player is sure to have of a round: 1, plus the profit of banking as a share of the most that
the round can take; or 0 where it can't be banked. Without an edge, r has a mean of 1 at most, however the
player picks and stops. So for a bet λ in (0, 1), the product of 1 + λ(r − 1) over the rounds lies under a
supermartingale, and by Ville's inequality it *ever* reaches 1/α with chance α at most.

Open rounds count, so nobody can close a fair game by ending only their good hands. The sums are logarithms
of these products, and those of several workers add up.
"""

import math
import zlib
from collections.abc import Iterator

from sapper_engine.statistics.score import Steps
from sapper_server.monitoring.evidence import Sums

_BETS = [2.0**-power for power in (1, 2, 4, 6, 8, 10)]
# Besides counting for the whole game, a round counts in one of these by its options and its size of stake.
# Cheap losses elsewhere in the game then don't hide an edge.
_GROUPS = 16


def edge_sums(steps: Steps, times: int) -> Iterator[tuple[str, float]]:
    rules, path, moves, since = steps

    def sure_of(made: int) -> float:
        state = path[made]
        if rules.eligible(state) and not rules.can_bank(state):
            return 0
        staked = rules.stake + sum(map(rules.cost, path, moves[:made]))
        return 1 + (rules.quote(state) - staked) / float(rules.stake * rules.max_staked)

    before, after = sure_of(since - 1) if since else 1, sure_of(len(moves))
    if after != before:
        group = zlib.crc32(f"{rules.options} {len(str(rules.stake))}".encode()) % _GROUPS
        for place, bet in enumerate(_BETS):
            growth = times * (math.log1p(bet * (after - 1)) - math.log1p(bet * (before - 1)))
            yield f"edge {place}", growth
            yield f"edge {place} {group}", growth


def shows_edge(sums: Sums, alpha: float) -> bool:
    best = max((value for name, value in sums.items() if name.startswith("edge ")), default=0)
    return best >= math.log(len(_BETS) * (_GROUPS + 1) / alpha)
