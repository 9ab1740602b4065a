"""Policies: ways of playing, written `PICKER:STOP`."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from sapper_engine.errors import SapperError, quoted
from sapper_engine.game import AnyRules
from sapper_engine.view import View

_PICKER = re.compile(r"first|random|safest|riskiest|order=([0-9]{1,2}(?:,[0-9]{1,2}){0,63})")
_STOP = re.compile(r"end|([0-9]{1,3})|([0-9]{1,9}(?:\.[0-9]{1,9})?)[x×]")


class Policy(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def stateless(self) -> bool:
        """Whether `choices` depends on the view alone. Only then has the policy an exact return."""

    def choices(self, view: View) -> tuple[int, ...]:
        """The reveals to choose from, uniformly; none means bank. Asked only where a reveal is eligible.

        A policy that offers several must treat symmetric states alike, because the solver merges them.
        """


@dataclass(frozen=True, slots=True)
class Simple:
    """A picker and a stop. With neither `after` nor `at`, it plays to the end."""

    name: str
    picker: str
    order: tuple[int, ...] = ()
    after: int | None = None
    at: Fraction | None = None
    stateless: bool = True

    def choices(self, view: View) -> tuple[int, ...]:
        if self._stops(view) and view.can_bank:
            return ()
        eligible = view.eligible
        match self.picker:
            case "random":
                return eligible
            case "safest":
                return (max(eligible, key=view.chance),)
            case "riskiest":
                return (min(eligible, key=view.chance),)
        return (next((cell for cell in self.order if cell in eligible), eligible[0]),)

    def _stops(self, view: View) -> bool:
        if self.after is not None:
            return view.steps >= self.after
        return self.at is not None and view.quote * self.at.denominator >= self.at.numerator * view.stake


def choices_in(rules: AnyRules, policy: Policy, state: Hashable) -> tuple[int, ...]:
    """The reveals that a policy chooses from. With none, the round is paid."""
    view = View(rules, state)
    return policy.choices(view) if view.eligible else ()


def parse_policy(text: str, rules: AnyRules | None = None) -> Simple:
    """Read a policy. Given the rules, also refuse one that makes no sense under them."""
    picker, colon, stop = "".join(text.lower().split()).rpartition(":")
    if not colon:
        picker = "first"
    picked, stopped = _PICKER.fullmatch(picker), _STOP.fullmatch(stop)
    if not picked:
        raise SapperError(
            f"policy {quoted(text)} has no picker {quoted(picker)}: "
            "use first, random, safest, riskiest or order=15,10"
        )
    if not stopped:
        raise SapperError(
            f"policy {quoted(text)} needs a stop: a count of reveals, a multiplier or end, "
            "as in first:3, safest:2x or random:end"
        )
    policy = Simple(
        name=f"{picker}:{stop.replace('×', 'x')}",
        picker=picker.partition("=")[0],
        order=tuple(map(int, picked[1].split(","))) if picked[1] else (),
        after=int(stopped[1]) if stopped[1] else None,
        at=Fraction(stopped[2]) if stopped[2] else None,
    )
    if rules is not None:
        _check_fit(policy, rules)
    return policy


def _check_fit(policy: Simple, rules: AnyRules) -> None:
    if rules.cells and max(policy.order, default=0) >= rules.cells:
        raise SapperError(
            f"policy {policy.name} names a cell off the board: cells are 0 to {rules.cells - 1}"
        )
    if policy.after == 0 and not rules.can_bank(rules.first):
        raise SapperError(f"policy {policy.name} banks at once, but {rules.game.name} needs a reveal first")
