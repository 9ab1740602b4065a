"""Following every state that a run can reach, with its chance."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sapper_engine.errors import TooLarge
from sapper_engine.maths.bankroll.terms import GOING, Ends, Floats, Staking
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.staking import Integers

# What one round takes and pays at a stake.
RoundAt = Callable[[int], Distribution]

# The budget: steps from one state to the next, over all rounds; and different stakes.
MAX_STEPS = 20_000_000
MAX_STAKES = 128


class Outcomes(NamedTuple):
    """A distribution as arrays, from the worst round to the best."""

    payouts: Integers
    staked: Integers
    chances: Floats

    @classmethod
    def of(cls, distribution: Distribution) -> "Outcomes":
        ranked = sorted(distribution.outcomes, key=lambda outcome: (outcome[0] - outcome[1], outcome))
        payouts, staked = np.array(ranked).T
        return cls(payouts, staked, np.array([float(distribution.outcomes[each]) for each in ranked]))


def solve(staking: Staking, round_at: RoundAt) -> Ends:
    """Raises `TooLarge`."""
    if not staking.plan.merges:
        raise TooLarge("the plan has a memory of its own")
    levels, balances, (stakes, limited) = staking.begin(1)
    chances, ended = np.ones(1), []
    tables: dict[int, Outcomes] = {}
    steps, staked, first_stakes, rounds, were_limited = 0, 0.0, 0.0, 0.0, 0.0
    for played in range(1, staking.rounds + 1):
        first_stakes, rounds = first_stakes + float(chances @ stakes), rounds + float(chances.sum())
        were_limited += float(chances @ limited)
        following, distinct = [], np.unique(stakes).tolist()
        if len(tables.keys() | distinct) > MAX_STAKES:
            raise TooLarge("a run can reach too many different stakes")
        for stake in distinct:
            table = tables[stake] = tables.get(stake) or Outcomes.of(round_at(stake))
            own = np.flatnonzero(stakes == stake)
            if (steps := steps + len(own) * len(table.chances)) > MAX_STEPS:
                raise TooLarge("a run can reach too many states")
            staked += float(chances[own].sum() * (table.chances @ table.staked))
            before = own.repeat(len(table.chances))
            taken, paid = np.tile(table.staked, len(own)), np.tile(table.payouts, len(own))
            after = staking.plan.after(levels[before], stakes[before], taken, paid)
            following.append(
                (after, balances[before] - taken + paid, np.outer(chances[own], table.chances).ravel())
            )
        levels, balances, chances = _merged(*map(np.concatenate, zip(*following, strict=True)))
        stakes, limited = staking.stakes(levels, balances)
        endings = staking.endings(balances, stakes, played)
        going = endings == GOING
        ended.append((balances[~going], endings[~going], chances[~going]))
        if not going.any():
            break
        levels, balances, stakes, limited, chances = (
            each[going] for each in (levels, balances, stakes, limited, chances)
        )
    final, endings, weights = map(np.concatenate, zip(*ended, strict=True))
    return Ends(final, endings, weights, staked, first_stakes, rounds, were_limited)


def _merged(levels: Integers, balances: Integers, chances: Floats) -> tuple[Any, Any, Any]:
    order = np.lexsort((balances, levels))
    levels, balances = levels[order], balances[order]
    firsts = np.flatnonzero(np.append(True, (np.diff(levels) != 0) | (np.diff(balances) != 0)))
    return levels[firsts], balances[firsts], np.add.reduceat(chances[order], firsts)
