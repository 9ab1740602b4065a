"""A user's own staking plan."""

import copy
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapper.loading.program import names_file
from sapper.loading.user_code import CodeError, UserCode
from sapper_engine.errors import quoted
from sapper_engine.maths.staking import Integers, StakingPlan, parse_plan

# So many runs' stakes share one deadline.
_ASKED_AT_ONCE = 100


class Played(NamedTuple):
    stake: int
    payout: int


@dataclass(slots=True)
class Account:
    """What a plan sees. Amounts are micros."""

    balance: int
    base_stake: int
    # Oldest first.
    rounds: Sequence[Played] = field(repr=False)


class CustomPlan(StakingPlan):
    """A run's level is its number. Each run has its own rounds, and its own instance of a class."""

    merges = False

    def __init__(self, given: object) -> None:
        self._code = UserCode(given, "plan", "stake", "account")
        self.name = self._code.name
        self._code.fresh()

    def begin(self, runs: int) -> Integers:
        code = self._code
        self._methods = [
            code.method(code.fresh() if code.program else copy.deepcopy(code.fresh())) for _ in range(runs)
        ]
        self._rounds: list[list[Played]] = [[] for _ in range(runs)]
        return np.arange(runs)

    def wanted(self, levels: Integers, balances: Integers, base: int) -> NDArray[Any]:
        asked, stakes = list(zip(levels.tolist(), balances.tolist(), strict=True)), []
        for start in range(0, len(asked), _ASKED_AT_ONCE):
            some = [
                (self._methods[run], Account(balance, base, self._rounds[run]))
                for run, balance in asked[start : start + _ASKED_AT_ONCE]
            ]
            stakes += self._code.guard("in stake()", lambda: [method(account) for method, account in some])  # noqa: B023
        for stake in stakes:
            if type(stake) is not int and (
                isinstance(stake, bool) or not isinstance(stake, Real) or math.isnan(stake)
            ):
                raise CodeError(f"{self._code.label} returned {quoted(stake)}, which is no amount of micros")
        return np.array([max(0, min(stake, 2**53)) for stake in stakes], np.float64)

    def after(self, levels: Integers, stakes: Integers, payouts: Integers) -> Integers:
        for run, *played in zip(levels.tolist(), stakes.tolist(), payouts.tolist(), strict=True):
            self._rounds[run].append(Played(*played))
        return levels


def load_plan(given: object) -> StakingPlan:
    """What `--plan` names, or a program's own object."""
    given = os.fspath(given) if isinstance(given, os.PathLike) else given
    return parse_plan(given) if isinstance(given, str) and not names_file(given) else CustomPlan(given)
