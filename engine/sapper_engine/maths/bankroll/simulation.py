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
    # For each run: all that it staked, its first stakes alone, its rounds, and its largest fall from a peak.
    staked: Floats
    first_stakes: Floats
    rounds: Integers
    drawdowns: Integers
    # The balance's quantiles after so many rounds, and the first few runs round by round.
    fan: dict[int, list[int]]
    samples: list[list[int]]


def simulate(staking: Staking, rounds: Rounds, runs: int) -> SimulatedRuns:
    final, endings = np.full(runs, staking.bankroll), np.empty(runs, np.int8)
    staked, lengths, drawdowns = np.zeros(runs), np.zeros(runs, np.int64), np.zeros(runs, np.int64)
    first_stakes, were_limited = np.zeros(runs), 0
    # From here on, the arrays hold only the runs that are still going.
    levels, balances, (stakes, limited) = staking.begin(runs)
    numbers, peaks, falls = np.arange(runs), balances.copy(), drawdowns.copy()
    own_staked, own_first = np.zeros(runs), np.zeros(runs)
    fan = {0: [staking.bankroll] * len(QUANTILES)}
    samples = [[staking.bankroll] for _ in range(min(runs, _SAMPLES))]
    for played in range(1, staking.rounds + 1):
        taken, paid = rounds.play(numbers, stakes, played)
        balances += paid - taken
        own_staked += taken
        own_first += stakes
        were_limited += int(np.count_nonzero(limited))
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
            staked[done], first_stakes[done], drawdowns[done] = own_staked[over], own_first[over], falls[over]
            numbers, levels, stakes, limited = numbers[going], levels[going], stakes[going], limited[going]
            balances, peaks, falls = balances[going], peaks[going], falls[going]
            own_staked, own_first = own_staked[going], own_first[going]
        if not len(numbers) or not played % -(-staking.rounds // _CHECKPOINTS):
            final[numbers] = balances
            fan[played] = np.quantile(final, QUANTILES, method="inverted_cdf").tolist()
        if not len(numbers):
            break
    means = float(staked.mean()), float(first_stakes.mean()), float(lengths.mean()), were_limited / runs
    ends = Ends(final, endings, np.full(runs, 1 / runs), *means)
    return SimulatedRuns(ends, staked, first_stakes, lengths, drawdowns, fan, samples)
