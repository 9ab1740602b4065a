"""A user's own staking plan."""

import ast
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapper.loading.policy import CustomPolicy
from sapper.loading.purity.source import shares_data
from sapper.loading.python.program import names_file, suggesting_file
from sapper.loading.python.user_code import CodeError, UserCode
from sapper_engine.errors import quoted
from sapper_engine.maths.policy import Policy
from sapper_engine.maths.staking import Integers, StakingPlan, UnitSlips, parse_plan
from sapper_engine.rules.money import AMOUNT_LIMIT

# So many runs' stakes share one deadline.
ASKED_AT_ONCE = 101


class Played(NamedTuple):
    stake: int
    payout: int

    @property
    def staked(self) -> int:
        """The stake and any further ones."""
        return self.stake


class _PlayedWithCosts(Played):
    staked = 0


def played(stake: int, staked: int, payout: int) -> Played:
    """It is a pair in any game."""
    if staked == stake:
        return Played(stake, payout)
    found = _PlayedWithCosts(stake, payout)
    found.staked = staked
    return found


@dataclass(slots=True)
class Account:
    """What a plan sees. Amounts are micros."""

    balance: int
    base_stake: int
    # Oldest first.
    rounds: Sequence[Played] = field(repr=False)


class CustomPlan(StakingPlan):
    """A run's level is its number. Each run has its own rounds, and its own copy of the file or object."""

    merges = False

    def __init__(self, given: object) -> None:
        self.code = UserCode(given, "plan", "stake", "account")
        self.name = self.code.name
        self.code.fresh()
        self._slips = UnitSlips()

    def begin(self, runs: int) -> Integers:
        self._copies = self.code.copies(runs)
        self._methods = [self.code.method(each.instance) for each in self._copies]
        self._rounds: list[list[Played]] = [[] for _ in range(runs)]
        self._wanted = np.zeros(runs)
        return np.arange(runs)

    def wanted(self, levels: Integers, balances: Integers, base: int) -> NDArray[Any]:
        asked, stakes = list(zip(levels.tolist(), balances.tolist(), strict=True)), []
        for start in range(0, len(asked), ASKED_AT_ONCE):
            some = asked[start : start + ASKED_AT_ONCE]
            stakes += self.ask(
                [(self._methods[run], Account(held, base, self._rounds[run])) for run, held in some]
            )
        before = self._wanted[levels] if self._rounds[levels[0]] else None
        self._wanted[levels] = wanted = self.checked(stakes, before, balances, base)
        return wanted

    def after(self, levels: Integers, stakes: Integers, staked: Integers, payouts: Integers) -> Integers:
        for run, *amounts in zip(*(each.tolist() for each in (levels, stakes, staked, payouts)), strict=True):
            self._rounds[run].append(played(*amounts))
        return levels

    def ask(self, questions: Sequence[tuple[Callable[[Account], Any], Account]]) -> list[Any]:
        return self.code.guard("in stake()", lambda: [method(account) for method, account in questions])

    def checked(
        self, answers: list[Any], before: NDArray[Any] | None, balances: Integers, base: int
    ) -> NDArray[Any]:
        for stake in answers:
            if type(stake) is not int and (
                isinstance(stake, bool) or not isinstance(stake, Real) or math.isnan(stake)
            ):
                raise CodeError(f"{self.code.label} returned {quoted(stake)}, which is no amount of micros")
        stakes = np.array([max(0, min(stake, AMOUNT_LIMIT)) for stake in answers], np.float64)
        if slip := self._slips.find(stakes, before, balances, base):
            raise CodeError(f"{self.code.label} {slip}")
        return stakes

    def is_part_of(self, policy: Policy) -> bool:
        """Whether the policy is in the same file, and may see what the plan keeps, or the other way round."""
        if not (isinstance(policy, CustomPolicy) and (ours := self.code.program) and policy.code.program):
            return False
        is_one_file = ours.main == policy.code.program.main
        return is_one_file and (
            not policy.stateless or shares_data(ast.parse(ours.main.code), "move", "stake")
        )

    def policy_of(self, run: int, policy: CustomPolicy) -> Policy:
        """Of a policy that it `is_part_of`: the one in this run's copy of the file."""
        return policy.asking(policy.code.beside(self._copies[run]))


def load_plan(given: object) -> StakingPlan:
    """What `--plan` names, or a program's own object."""
    given = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(given, str) or names_file(given):
        return CustomPlan(given)
    with suggesting_file(given):
        return parse_plan(given)


def policies_for_runs(policy: Policy, plan: StakingPlan) -> Callable[[int], Policy] | None:
    """Each run's own policy, once the plan has begun. None where one policy serves them all."""
    if isinstance(plan, CustomPlan) and isinstance(policy, CustomPolicy) and plan.is_part_of(policy):
        return lambda run: plan.policy_of(run, policy)
    if isinstance(policy, CustomPolicy) and not policy.stateless:
        return lambda _: policy.asking(policy.code.copies(1)[0].instance)
    return None
