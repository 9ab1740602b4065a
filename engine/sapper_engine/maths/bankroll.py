"""What becomes of a bankroll under a staking plan: over all reachable states, or by simulation."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.maths.exact import Distribution
from sapper_engine.maths.staking import Integers, StakingPlan
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.rules import Terms

Floats = NDArray[np.float64]
# The chance of each payout of one round at a stake.
PayoutsAt = Callable[[int], Distribution]

# The budget of the exact figures: steps from one state to the next, over all rounds; and different stakes.
MAX_STEPS = 20_000_000
MAX_STAKES = 128
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_CHECKPOINTS = 50
_SAMPLES = 5
_SLOTS, _BUCKETS = 1 << 20, 1 << 9


class Ending(IntEnum):
    """In the order in which they are looked for."""

    STOP_WIN = 0
    STOP_LOSS = 1
    RUIN = 2
    ROUNDS = 3


GOING = -1


@dataclass(frozen=True)
class Run:
    """A plan, and when it stops. Amounts are micros."""

    plan: StakingPlan
    limits: Terms
    stake: int
    bankroll: int
    rounds: int
    stop_win: int | None = None
    stop_loss: int | None = None

    def begin(self, runs: int) -> tuple[Integers, Integers, Integers]:
        """Levels, balances and stakes."""
        levels, balances = self.plan.begin(runs), np.full(runs, self.bankroll)
        stakes = self.stakes(levels, balances)
        if stakes.max() > self.bankroll:
            first, bankroll = format_coins(int(stakes.max())), format_coins(self.bankroll)
            raise SapperError(f"a bankroll of {bankroll} can't cover the first stake, {first}")
        return levels, balances, stakes

    def stakes(self, levels: Integers, balances: Integers) -> Integers:
        limits = self.limits
        held = self.plan.wanted(levels, balances, self.stake).clip(limits.min_stake, limits.max_stake)
        stakes: Integers = held.astype(np.int64) // limits.stake_step * limits.stake_step
        return stakes

    def endings(self, balances: Integers, stakes: Integers, played: int) -> NDArray[np.int8]:
        """After a round, and given the next stakes. The last that is set wins."""
        endings = np.full(len(balances), GOING, np.int8)
        endings[balances < stakes] = Ending.RUIN
        if played == self.rounds:
            endings[endings == GOING] = Ending.ROUNDS
        if self.stop_loss is not None:
            endings[balances <= self.bankroll - self.stop_loss] = Ending.STOP_LOSS
        if self.stop_win is not None:
            endings[balances >= self.bankroll + self.stop_win] = Ending.STOP_WIN
        return endings


class Ends(NamedTuple):
    """How runs end, each way with its weight. The weights add up to 1."""

    balances: Integers
    endings: NDArray[np.int8]
    weights: Floats
    mean_staked: float
    mean_rounds: float

    def quantiles(self) -> list[int]:
        order = np.argsort(self.balances)
        places = np.searchsorted(self.weights[order].cumsum(), np.array(QUANTILES) - 1e-12)
        found: list[int] = self.balances[order][places].tolist()
        return found


class Simulated(NamedTuple):
    ends: Ends
    # For each run: all its stakes, and its largest fall from an earlier balance.
    staked: Floats
    drawdowns: Integers
    # The balance's quantiles after so many rounds, and the first few runs round by round.
    fan: dict[int, list[int]]
    samples: list[list[int]]


def solve(run: Run, payouts_at: PayoutsAt) -> Ends:
    """Follow every state that a run can reach, with its chance. Raises `TooLarge`."""
    if not run.plan.merges:
        raise TooLarge("the plan has a memory of its own")
    levels, balances, stakes = run.begin(1)
    chances, ended = np.ones(1), []
    tables: dict[int, tuple[Integers, Floats]] = {}
    steps, staked, rounds = 0, 0.0, 0.0
    for played in range(1, run.rounds + 1):
        staked, rounds = staked + float(chances @ stakes), rounds + float(chances.sum())
        following = []
        for stake in np.unique(stakes).tolist():
            if stake not in tables and len(tables) < MAX_STAKES:
                tables[stake] = _arrays(payouts_at(stake))
            own = np.flatnonzero(stakes == stake)
            if stake not in tables or (steps := steps + len(own) * len(tables[stake][0])) > MAX_STEPS:
                raise TooLarge("a run can reach too many states")
            prizes, shares = tables[stake]
            before, paid = own.repeat(len(prizes)), np.tile(prizes, len(own))
            after = run.plan.after(levels[before], stakes[before], paid)
            following.append((after, balances[before] - stake + paid, np.outer(chances[own], shares).ravel()))
        levels, balances, chances = _merged(*map(np.concatenate, zip(*following, strict=True)))
        stakes = run.stakes(levels, balances)
        endings = run.endings(balances, stakes, played)
        going = endings == GOING
        ended.append((balances[~going], endings[~going], chances[~going]))
        levels, balances, stakes, chances = (each[going] for each in (levels, balances, stakes, chances))
        if not going.any():
            break
    final, endings, weights = map(np.concatenate, zip(*ended, strict=True))
    return Ends(final, endings, weights, staked, rounds)


def simulate(run: Run, payouts_at: PayoutsAt, runs: int, luck: np.random.Generator) -> Simulated:
    payouts = _Payouts(payouts_at, run.limits, luck)
    final, endings = np.full(runs, run.bankroll), np.empty(runs, np.int8)
    staked, drawdowns = np.zeros(runs), np.zeros(runs, np.int64)
    # From here on, the arrays hold only the runs that are still going.
    levels, balances, stakes = run.begin(runs)
    numbers, peaks, own_staked, own_drawdowns = (
        np.arange(runs),
        balances.copy(),
        staked.copy(),
        drawdowns.copy(),
    )
    fan, rounds = {0: [run.bankroll] * len(QUANTILES)}, 0
    samples = [[run.bankroll] for _ in range(min(runs, _SAMPLES))]
    for played in range(1, run.rounds + 1):
        paid = payouts.draw(stakes)
        balances += paid - stakes
        own_staked += stakes
        np.maximum(peaks, balances, out=peaks)
        np.maximum(own_drawdowns, peaks - balances, out=own_drawdowns)
        rounds += len(numbers)
        for number, balance in zip(numbers[:_SAMPLES].tolist(), balances[:_SAMPLES].tolist(), strict=True):
            if number < _SAMPLES:
                samples[number].append(balance)
        levels = run.plan.after(levels, stakes, paid)
        stakes = run.stakes(levels, balances)
        own_endings = run.endings(balances, stakes, played)
        if len(over := np.flatnonzero(own_endings != GOING)):
            for whole, own in (
                (final, balances),
                (endings, own_endings),
                (staked, own_staked),
                (drawdowns, own_drawdowns),
            ):
                whole[numbers[over]] = own[over]
            going = own_endings == GOING
            numbers, levels, balances, stakes, peaks, own_staked, own_drawdowns = (
                each[going] for each in (numbers, levels, balances, stakes, peaks, own_staked, own_drawdowns)
            )
        if not len(numbers) or not played % -(-run.rounds // _CHECKPOINTS):
            final[numbers] = balances
            fan[played] = np.quantile(final, QUANTILES, method="inverted_cdf").tolist()
        if not len(numbers):
            break
    ends = Ends(final, endings, np.full(runs, 1 / runs), float(staked.mean()), rounds / runs)
    return Simulated(ends, staked, drawdowns, fan, samples)


class _Payouts:
    """Draws a round's payout at each run's stake.

    The first `MAX_STAKES` stakes to come up are solved. Any other takes the multipliers of the largest stake,
    which differ from its own by rounding.
    """

    def __init__(self, payouts_at: PayoutsAt, limits: Terms, luck: np.random.Generator) -> None:
        self._payouts_at = payouts_at
        self._luck = luck
        self._step = limits.stake_step
        # Table 0 is the largest stake's. Look-ups take the place of binary searches, which are slower.
        self._stakes = np.zeros(MAX_STAKES, np.int64)
        self._places = np.zeros(_SLOTS, np.uint8)
        self._tables: list[tuple[Floats, Floats]] = []
        self._add([limits.max_stake])

    def draw(self, stakes: Integers) -> Integers:
        places = self._places.take(stakes // self._step & _SLOTS - 1).astype(np.intp)
        known = self._stakes.take(places) == stakes
        if len(self._tables) < MAX_STAKES and not known.all():
            self._add(np.unique(stakes[~known])[: MAX_STAKES - len(self._tables)].tolist())
            return self.draw(stakes)
        # Table n has the part of the line from n to n + 1, in buckets. Most lie within one outcome.
        buckets = places * known * _BUCKETS + self._luck.integers(_BUCKETS, size=len(stakes), dtype=np.uint16)
        multipliers = self._by_bucket.take(buckets)
        mixed = np.flatnonzero(multipliers < 0)
        multipliers[mixed] = self._at((buckets[mixed] + self._luck.random(len(mixed))) / _BUCKETS)
        multipliers *= stakes
        paid: Integers = np.rint(multipliers, out=multipliers).astype(np.int64)
        return paid

    def _at(self, points: Floats) -> Floats:
        return self._multipliers.take(np.searchsorted(self._bounds, points, side="right"), mode="clip")

    def _add(self, stakes: list[int]) -> None:
        for stake in stakes:
            (prizes, shares), place = _arrays(self._payouts_at(stake)), len(self._tables)
            self._stakes[place], self._places[stake // self._step & _SLOTS - 1] = stake, place
            sums = shares.cumsum()
            self._tables.append((prizes / stake, place + sums / sums[-1]))
        self._multipliers, self._bounds = map(np.concatenate, zip(*self._tables, strict=True))
        self._by_bucket = self._at(np.arange(len(self._tables) * _BUCKETS) / _BUCKETS)
        self._by_bucket[(self._bounds * _BUCKETS).astype(int).clip(max=len(self._by_bucket) - 1)] = -1


def _arrays(payouts: Distribution) -> tuple[Integers, Floats]:
    return np.array(list(payouts.chances)), np.array(list(map(float, payouts.chances.values())))


def _merged(levels: Integers, balances: Integers, chances: Floats) -> tuple[Any, Any, Any]:
    order = np.lexsort((balances, levels))
    levels, balances = levels[order], balances[order]
    firsts = np.flatnonzero(np.append(True, (np.diff(levels) != 0) | (np.diff(balances) != 0)))
    return levels[firsts], balances[firsts], np.add.reduceat(chances[order], firsts)
