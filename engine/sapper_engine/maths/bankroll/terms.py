"""The rules of a run under a staking plan: what each round stakes, and when the run ends."""

from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapper_engine.errors import SapperError
from sapper_engine.maths.staking import Integers, StakingPlan
from sapper_engine.rules.contract import Multiplier
from sapper_engine.rules.money import AMOUNT_LIMIT, format_coins
from sapper_engine.rules.rules import Terms

Floats = NDArray[np.float64]

MAX_ROUNDS = 100_000
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


class Ending(IntEnum):
    """In the order in which they are looked for."""

    STOP_WIN = 0
    STOP_LOSS = 1
    RUIN = 2
    ROUNDS = 3


GOING = -1


class Stakes(NamedTuple):
    amounts: Integers
    # Where the plan wanted less than the game's least stake, or more than its largest.
    limited: NDArray[np.bool_]


@dataclass(frozen=True)
class Staking:
    """A plan, and when it stops. Amounts are micros."""

    plan: StakingPlan
    limits: Terms
    stake: int
    bankroll: int
    rounds: int
    stop_win: int | None = None
    stop_loss: int | None = None
    # The most stakes that a round may take. None begins unless the balance covers them all.
    reserve: Multiplier = 1

    def check(self) -> None:
        if not (type(self.rounds) is int and 1 <= self.rounds <= MAX_ROUNDS):
            raise SapperError(f"a run has 1 to {MAX_ROUNDS:,} rounds, not {self.rounds!r}")
        amounts = {"bankroll": self.bankroll, "stop-win": self.stop_win, "stop-loss": self.stop_loss}
        for name, amount in amounts.items():
            if amount is not None and not (type(amount) is int and 0 < amount < AMOUNT_LIMIT):
                raise SapperError(f"the {name} must be a whole number of micros, above 0 and under 2^53")

    def begin(self, runs: int) -> tuple[Integers, Integers, Stakes]:
        """Levels, balances and stakes."""
        levels, balances = self.plan.begin(runs), np.full(runs, self.bankroll)
        stakes = self.stakes(levels, balances)
        if self.needed(stakes.amounts).max() > self.bankroll:
            first, bankroll = format_coins(int(stakes.amounts.max())), format_coins(self.bankroll)
            further = f", and further stakes of up to {self.reserve - 1} times that" * (self.reserve > 1)
            raise SapperError(f"a bankroll of {bankroll} can't cover the first stake, {first}{further}")
        return levels, balances, stakes

    def stakes(self, levels: Integers, balances: Integers) -> Stakes:
        least, most, step = self.limits.min_stake, self.limits.max_stake, self.limits.stake_step
        wanted = self.plan.wanted(levels, balances, self.stake)
        amounts = wanted.clip(least, most).astype(np.int64) // step * step
        return Stakes(amounts, (wanted < least) | (wanted >= most + step))

    def needed(self, stakes: Integers) -> Integers:
        ways, parts = Fraction(self.reserve).as_integer_ratio()
        return stakes if ways == parts else stakes // parts * ways + stakes % parts * ways // parts

    def endings(self, balances: Integers, stakes: Integers, played: int) -> NDArray[np.int8]:
        """After a round, and given the next stakes. The last that is set wins."""
        endings = np.full(len(balances), Ending.ROUNDS if played == self.rounds else GOING, np.int8)
        endings[balances < self.needed(stakes)] = Ending.RUIN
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
    # Of one run: all that it staked; its first stakes alone; its rounds; and those whose stake was limited.
    mean_staked: float
    mean_first_stakes: float
    mean_rounds: float
    mean_limited: float

    def chance(self, among: NDArray[np.bool_]) -> float:
        return min(1.0, float(self.weights @ among))

    def quantiles(self) -> list[int]:
        order = np.argsort(self.balances)
        places = np.searchsorted(self.weights[order].cumsum(), np.array(QUANTILES) - 1e-12)
        found: list[int] = self.balances[order][places].tolist()
        return found


class OneRun:
    """A run whose rounds someone else plays. Its first balance is its bankroll."""

    def __init__(self, staking: Staking) -> None:
        self.staking = staking
        self.ending: Ending | None = None
        # How many rounds had a stake that a limit changed.
        self.limited = 0
        self._played = 0
        # The next round's, once the plan has been asked.
        self._stakes: Stakes | None = None

    def next_stake(self, balance: int) -> int | None:
        """None once the run has ended. Until a round is noted, it stays the same."""
        if self._stakes is None and not self._played:
            self.staking = replace(self.staking, bankroll=balance)
            self._levels, _, self._stakes = self.staking.begin(1)
        elif self._stakes is None:
            self._stakes = self.staking.stakes(self._levels, balances := np.array([balance]))
            (ending,) = self.staking.endings(balances, self._stakes.amounts, self._played)
            self.ending = None if ending == GOING else Ending(ending)
        return int(self._stakes.amounts[0]) if self.ending is None else None

    def note(self, staked: int, payout: int) -> None:
        assert self._stakes, "a round is played at the `next_stake`"
        stakes, limited = self._stakes
        self._levels = self.staking.plan.after(self._levels, stakes, np.array([staked]), np.array([payout]))
        self._played, self.limited, self._stakes = self._played + 1, self.limited + int(limited[0]), None
