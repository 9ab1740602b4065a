"""What the counts of `cascade` rounds say, and the checks that they are held to. Figures are in stakes."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy import special

from sapper_engine.formats import verdict
from sapper_engine.games.cascade import kernel
from sapper_engine.games.cascade.kernel import FEATURES, STAGE_LIMITS, TOP, TOTAL, Counts
from sapper_engine.games.cascade.paytable import LINES, MAX_STAGES, SHORTEST_WIN, Paytable
from sapper_engine.games.cascade.spin import Stage, spin
from sapper_engine.rules.contract import Fields
from sapper_engine.simulation.compiling import Integers
from sapper_engine.simulation.streams import Stream
from sapper_engine.statistics.verdict import normal_interval

PARTS = ("first_board", "later_stages", "free_sequences")
SHARES = ("nothing", "under_stake", "even", "over_stake")

_AMOUNTS = np.arange(TOP + 1) / LINES
# A paytable that nearly always wins has very long rounds, and the plain rules are slow.
_MOST_COMPARED_STAGES = 50_000


def enter(counts: Counts, stages: Sequence[Stage]) -> None:
    """Count a round of the plain rules, as the compiled loop counts its own."""
    total = sum(stage.payout for stage in stages)
    first, base = stages[0].payout, sum(stage.payout for stage in stages if not stage.sequence)
    for part, amount in enumerate((total, first, base - first, total - base)):
        counts.payouts[part, amount] += 1
    longest = 0
    for sequence, group in groupby(stages, key=lambda stage: stage.sequence):
        free, winning = min(sequence, 1), [stage for stage in group if stage.wins]
        counts.chains[free, len(winning)] += 1
        longest = max(longest, len(winning))
        for depth, stage in enumerate(winning):
            counts.paid[free, depth] += stage.payout
            for win in stage.wins:
                counts.exposure[win.symbol, win.length - SHORTEST_WIN] += stage.multiplier
    counts.events[FEATURES] += any(stage.awarded for stage in stages)
    counts.events[STAGE_LIMITS] += longest == MAX_STAGES


def compare_engines(paytable: Paytable, seed: str, rounds: int) -> Fields:
    """Play the same words through the plain rules and the compiled loop, and compare every transcript."""
    machine = kernel.machine(paytable)
    plain_words, compiled_words = Stream(seed, "transcripts"), Stream(seed, "transcripts")
    plain, compiled = kernel.counts_of(paytable), kernel.counts_of(paytable)
    played = stages = different = 0
    while played < rounds and stages < _MOST_COMPARED_STAGES:
        transcript = spin(paytable, plain_words)
        different += transcript != kernel.trace(machine, compiled_words, compiled)
        enter(plain, transcript)
        played, stages = played + 1, stages + len(transcript)
    agree = not different and all(map(np.array_equal, plain, compiled))
    return {
        "rounds": played,
        "stages": stages,
        "features": int(plain.events[FEATURES]),
        "different": different,
        "verdict": verdict(agree),
    }


def figures(counts: Counts) -> Fields:
    totals = counts.payouts[TOTAL]
    rounds = int(totals.sum())
    rtp, deviation = _moments(totals)
    outcomes = np.add.reduceat(totals, [0, 1, LINES, LINES + 1])
    reached = {"ceiling": int(totals[TOP]), "stages": int(counts.events[STAGE_LIMITS])}
    parts = dict(zip(PARTS, counts.payouts[TOTAL + 1 :], strict=True))
    return {
        "rounds": rounds,
        "measured_rtp": rtp,
        "interval": _interval(totals),
        "deviation": deviation,
        "parts": {name: _moments(amounts)[0] for name, amounts in parts.items()},
        "part_intervals": {name: _interval(amounts) for name, amounts in parts.items()},
        "shares": {name: int(count) / rounds for name, count in zip(SHARES, outcomes, strict=True)},
        "feature_chance": int(counts.events[FEATURES]) / rounds,
        "largest_win": int(totals.nonzero()[0][-1]) / LINES,
        "limits": {
            name: {"reached": count, "upper_bound": _upper_bound(count, rounds)}
            for name, count in reached.items()
        },
    }


def margin(amounts: Integers, largest: float, alpha: float) -> float:
    """A sample's mean is further than this from the true one with chance `alpha` at most.

    This is Maurer and Pontil's empirical Bernstein bound. Unlike the normal one, it holds for a small
    sample that has missed the rare prizes.
    """
    freedom = int(amounts.sum()) - 1
    if not freedom:
        return largest
    evidence = math.log(4 / alpha) / freedom
    return min(largest, _moments(amounts)[1] * math.sqrt(2 * evidence) + 7 * largest * evidence / 3)


def _moments(amounts: Integers) -> tuple[float, float]:
    """The mean and the standard deviation."""
    mean = float(np.average(_AMOUNTS, weights=amounts))
    return mean, math.sqrt(np.average((_AMOUNTS - mean) ** 2, weights=amounts))


def _interval(amounts: Integers) -> list[float]:
    mean, deviation = _moments(amounts)
    return list(normal_interval(mean, deviation / math.sqrt(amounts.sum())))


def _upper_bound(count: int, rounds: int) -> float:
    """Clopper and Pearson's one-sided 95% bound on a chance: about 3 ÷ rounds for what never came."""
    return 1.0 if count == rounds else float(special.betaincinv(count + 1, rounds - count, 0.95))
