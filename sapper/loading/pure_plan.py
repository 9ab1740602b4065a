"""A user's plan that looks at the balance and its last few rounds alone. Its chances can be computed."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from sapper.loading.plan import ASKED_AT_ONCE, Account, CustomPlan, Played, played
from sapper.loading.purity.snapshots import Opaque, file_snapshots
from sapper.loading.purity.source import keeps_values, outside_reach
from sapper.loading.python.user_code import CodeError
from sapper_engine.errors import TooLarge
from sapper_engine.maths.bankroll.exact import RoundAt, solve
from sapper_engine.maths.bankroll.terms import Ends, Staking
from sapper_engine.maths.staking import Integers, StakingPlan

_MOST_ROUNDS_SEEN = 3
_MOST_QUESTIONS = 200_000


def solve_any_plan(staking: Staking, round_at: RoundAt) -> Ends:
    """Raises `TooLarge`, with the reason, if the plan may depend on more, or reaches too many states."""
    if not isinstance(plan := staking.plan, CustomPlan):
        return solve(staking, round_at)
    if not (program := plan.code.program):
        raise TooLarge("the plan is no file, so it may have a memory")
    tree = ast.parse(program.main.code)
    if doubt := outside_reach(tree) or (keeps_values(tree) and "keeps values from round to round"):
        raise TooLarge(f"the plan {doubt}")
    for depth in range(_MOST_ROUNDS_SEEN + 1):
        try:
            return solve(replace(staking, plan=_PurePlan(plan, depth)), round_at)
        except _LooksFurtherBack:
            continue
        except Opaque as memory:
            raise TooLarge(f"the plan {memory}") from None
    raise TooLarge(f"the plan looks back more than {_MOST_ROUNDS_SEEN} rounds")


class _LooksFurtherBack(BaseException):
    """Not an `Exception`, so that the plan doesn't swallow it."""


class _Recent(Sequence[Played]):
    """A run's rounds, of which only the last are known."""

    def __init__(self, count: int, last: tuple[Played, ...]) -> None:
        self.played = count
        self.last = last

    def __len__(self) -> int:
        return self.played

    @overload
    def __getitem__(self, place: int) -> Played: ...

    @overload
    def __getitem__(self, place: slice) -> list[Played]: ...

    def __getitem__(self, place: int | slice) -> Played | list[Played]:
        found = range(-self.played, 0)[place]
        try:
            return self.last[found] if isinstance(found, int) else [self.last[each] for each in found]
        except IndexError:
            raise _LooksFurtherBack from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(other) == self.played and list(other) == self[:]


class _PurePlan(StakingPlan):
    """A level stands for the number of rounds so far and the last `depth` of them."""

    def __init__(self, plan: CustomPlan, depth: int) -> None:
        self.name = plan.name
        self._plan = plan
        self._depth = depth
        (own,) = plan.code.copies(1)
        self._method = plan.code.method(own.instance)
        self._snapshots = file_snapshots(plan.code.module, own.instance)
        self._before = self._snapshots()
        self._recent = [_Recent(0, ())]
        self._levels: dict[object, int] = {}
        self._asked = 0

    def wanted(self, levels: Integers, balances: Integers, base: int) -> NDArray[Any]:
        self._asked += len(levels)
        if self._asked > _MOST_QUESTIONS:
            raise TooLarge("a run can reach too many balances: try fewer --rounds")
        asked, stakes = list(zip(levels.tolist(), balances.tolist(), strict=True)), []
        for start in range(0, len(asked), ASKED_AT_ONCE):
            some = asked[start : start + ASKED_AT_ONCE]
            stakes += self._plan.ask(
                [(self._method, Account(held, base, self._recent[at])) for at, held in some]
            )
            if self._snapshots() != self._before:
                raise Opaque("remembers something from round to round")
        try:
            return self._plan.checked(
                stakes, np.full(len(levels), base) if levels[0] else None, balances, base
            )
        except CodeError:
            # Only whole runs show whether a tiny stake came all of a sudden.
            raise TooLarge("the plan's stakes may be mistaken") from None

    def after(self, levels: Integers, stakes: Integers, staked: Integers, payouts: Integers) -> Integers:
        steps = list(zip(*(each.tolist() for each in (levels, stakes, staked, payouts)), strict=True))
        following = {step: self._level_after(*step) for step in dict.fromkeys(steps)}
        return np.array([following[step] for step in steps])

    def _level_after(self, level: int, stake: int, staked: int, payout: int) -> int:
        before = self._recent[level]
        last = (*before.last, played(stake, staked, payout))[-self._depth :] if self._depth else ()
        key = before.played + 1, *((*each, each.staked) for each in last)
        if key not in self._levels:
            self._levels[key] = len(self._recent)
            self._recent.append(_Recent(before.played + 1, last))
        return self._levels[key]
