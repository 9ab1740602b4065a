"""Staking plans: how much to stake next. They work on many runs at once, as arrays."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapper_engine.errors import SapperError, quoted
from sapper_engine.rules.money import CENT, COIN

Integers = NDArray[np.int64]

_FRACTION = re.compile(r"fraction=([0-9]{0,3}[.,]?[0-9]{1,6})(%?)")
# No stake is this many base stakes, so a plan that grows without end can stop counting here.
_MOST_UNITS = 2**40


class StakingPlan(ABC):
    """All that a plan remembers of a run is its level, a whole number."""

    name: str
    # Whether runs with the same level and balance go on alike. Only then can their chances be computed.
    merges = True

    def begin(self, runs: int) -> Integers:
        return np.zeros(runs, np.int64)

    @abstractmethod
    def wanted(self, levels: Integers, balances: Integers, base: int) -> NDArray[Any]:
        """The next stakes, before they are rounded and held within the game's limits."""

    def after(self, levels: Integers, stakes: Integers, staked: Integers, payouts: Integers) -> Integers:
        """After a round, which took `staked` with its further stakes."""
        return levels


class Progression(StakingPlan):
    """Stakes so many base stakes at each level. `move` gives the next levels from each round's profit."""

    def __init__(self, name: str, units: list[int], move: Callable[[Integers, Integers], Integers]) -> None:
        self.name = name
        self._units = np.array(units, np.float64)
        self._move = move

    def wanted(self, levels: Integers, balances: Integers, base: int) -> NDArray[Any]:
        return self._units[levels] * base

    def after(self, levels: Integers, stakes: Integers, staked: Integers, payouts: Integers) -> Integers:
        return self._move(levels, payouts - staked).clip(0, len(self._units) - 1)


class Share(StakingPlan):
    def __init__(self, name: str, share: Fraction) -> None:
        self.name = name
        self._share = share

    def wanted(self, levels: Integers, balances: Integers, base: int) -> NDArray[Any]:
        ways, parts = self._share.as_integer_ratio()
        # In this order, a share that comes to a whole amount is exact.
        return balances * float(ways) / parts


class UnitSlips:
    """Finds a stake that was meant as coins and is read as micros, or the other way round.

    A sound plan can want very little, by halving its stake again and again, or as the last step to its goal.
    But it doesn't begin so, nor drop to one and the same tiny amount at balances that lie a stake apart.
    """

    def __init__(self) -> None:
        # The balance at which each tiny amount was first wanted.
        self._balances: dict[float, int] = {}

    def find(
        self, wanted: NDArray[Any], before: NDArray[Any] | None, balances: Integers, base: int
    ) -> str | None:
        """In words that follow the plan's name. `before` has what it wanted a round earlier."""
        is_first = before is None
        is_tiny = (
            (wanted > 0)
            & (wanted < min(CENT, base))
            & (wanted * 1000 < (balances if before is None else before))
        )
        for amount, balance in zip(wanted[is_tiny].tolist(), balances[is_tiny].tolist(), strict=True):
            if is_first or abs(self._balances.setdefault(amount, balance) - balance) >= base:
                return (
                    f"returned {amount:g}, but a stake is in micros: "
                    f"for {amount:g} coins, return {amount:g} * sapper.COIN"
                )
        if (
            is_first
            and (most := int(wanted.max()))
            and not most % (base * COIN)
            and most <= int(balances[0]) * COIN
        ):
            return f"returned {most // COIN:,} coins: the account's amounts are micros already"
        return None


def parse_plan(text: str) -> StakingPlan:
    name = re.sub(r"[\s'’]", "", text.lower())
    if typed := _FRACTION.fullmatch(name):
        share = Fraction(typed[1].replace(",", ".")) / (100 if typed[2] else 1)
        if not 0 < share <= 1:
            raise SapperError(f"{quoted(text)} needs a share of the balance up to 100%, as in fraction=2%")
        return Share(name, share)
    match name:
        case "flat":
            return Progression(name, [1], lambda levels, _: levels)
        case "martingale":
            doubled = [2**level for level in range(_MOST_UNITS.bit_length())]
            return Progression(name, doubled, lambda levels, profits: (levels + 1) * (profits < 0))
        case "paroli":
            return Progression(name, [1, 2, 4], lambda levels, profits: (levels + 1) % 3 * (profits > 0))
        case "dalembert":
            return Progression(
                name, list(range(1, 1_000_001)), lambda levels, profits: levels - np.sign(profits)
            )
        case "fibonacci":
            units = [1, 1]
            while units[-1] < _MOST_UNITS:
                units.append(sum(units[-2:]))
            return Progression(
                name, units, lambda levels, profits: levels + (profits < 0) - 2 * (profits > 0)
            )
    raise SapperError(
        f"there is no plan {quoted(text)}: use flat, martingale, paroli, dalembert, fibonacci, fraction=2% "
        "or a FILE.py of your own"
    )
