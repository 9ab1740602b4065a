"""Many runs at once, as arrays."""

from typing import NamedTuple

import numpy as np

from sapper_engine.maths.bankroll.rounds import Rounds
from sapper_engine.maths.bankroll.terms import GOING, QUANTILES, Ends, Floats, Staking
from sapper_engine.maths.staking import Integers

_CHECKPOINTS = 50
_SAMPLES = 5


class SimulatedRuns(NamedTuple):
    ends: Ends
    # For each run: all that it staked, its rounds, and its largest fall from an earlier balance.
    staked: Floats
    rounds: Integers
    drawdowns: Integers
    # The balance's quantiles after so many rounds, and the first few runs round by round.
    fan: dict[int, list[int]]
    samples: list[list[int]]


def simulate(staking: Staking, rounds: Rounds, runs: int) -> SimulatedRuns:
    final, endings = np.full(runs, staking.bankroll), np.empty(runs, np.int8)
    staked, lengths, drawdowns = np.zeros(runs), np.zeros(runs, np.int64), np.zeros(runs, np.int64)
    first_stakes, were_limited = 0.0, 0
    # From here on, the arrays hold only the runs that are still going.
    levels, balances, (stakes, limited) = staking.begin(runs)
    numbers, peaks, own_staked, falls = np.arange(runs), balances.copy(), staked.copy(), drawdowns.copy()
    fan = {0: [staking.bankroll] * len(QUANTILES)}
    samples = [[staking.bankroll] for _ in range(min(runs, _SAMPLES))]
    for played in range(1, staking.rounds + 1):
        taken, paid = rounds.play(numbers, stakes, played)
        balances += paid - taken
        own_staked += taken
        first_stakes, were_limited = (
            first_stakes + int(stakes.sum()),
            were_limited + np.count_nonzero(limited),
        )
        np.maximum(peaks, balances, out=peaks)
        np.maximum(falls, peaks - balances, out=falls)
        for number, balance in zip(numbers[:_SAMPLES].tolist(), balances[:_SAMPLES].tolist(), strict=True):
            if number < _SAMPLES:
                samples[number].append(balance)
        levels = staking.plan.after(levels, stakes, taken, paid)
        stakes, limited = staking.stakes(levels, balances)
        own_endings = staking.endings(balances, stakes, played)
        if len(over := np.flatnonzero(own_endings != GOING)):
            done, going = numbers[over], own_endings == GOING
            final[done], endings[done], lengths[done] = balances[over], own_endings[over], played
            staked[done], drawdowns[done] = own_staked[over], falls[over]
            numbers, levels, balances, stakes, limited, peaks, own_staked, falls = (
                each[going] for each in (numbers, levels, balances, stakes, limited, peaks, own_staked, falls)
            )
        if not len(numbers) or not played % -(-staking.rounds // _CHECKPOINTS):
            final[numbers] = balances
            fan[played] = np.quantile(final, QUANTILES, method="inverted_cdf").tolist()
        if not len(numbers):
            break
    means = float(staked.mean()), first_stakes / runs, float(lengths.mean()), int(were_limited) / runs
    ends = Ends(final, endings, np.full(runs, 1 / runs), *means)
    return SimulatedRuns(ends, staked, lengths, drawdowns, fan, samples)
