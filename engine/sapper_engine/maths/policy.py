"""Policies: ways of playing, written `PICKER:STOP`."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from sapper_engine.errors import SapperError, quoted
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import Words, below
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import View

_PICKER = re.compile(r"first|random|safest|riskiest|order=([0-9]{1,3}(?:,[0-9]{1,3}){0,63})")
_STOP = re.compile(r"end|([0-9]{1,3})|([0-9]{1,9}(?:\.[0-9]{1,9})?)[x×]")


class Policy(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def stateless(self) -> bool:
        """Whether `choices` depends on the view alone. Only then has the policy an exact return."""

    def choices(self, view: View) -> tuple[int, ...]:
        """The moves to choose from, uniformly; none means bank. Asked only where a move is eligible.

        On a board, a policy that offers several must treat symmetric states alike: the solver merges them.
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


def choices_in(rules: Rules, policy: Policy, state: State, steps: int) -> tuple[int, ...]:
    """The moves that a policy chooses from. With none, the round is paid."""
    view = View(rules, state, steps)
    return policy.choices(view) if view.eligible else ()


def play_out(played: Round, policy: Policy, picks: Words) -> Round:
    """Play a round to its end. A policy that picks at random draws from `picks`."""
    while played.is_open:
        if choices := policy.choices(View(played.rules, played.state, len(played.moves))):
            played.play(choices[below(picks, len(choices)) if len(choices) > 1 else 0])
        else:
            played.bank()
    return played


def parse_policy(text: str, rules: Rules | None = None) -> Simple:
    """Read a policy. Given the rules, also refuse one that makes no sense under them."""
    picker, colon, stop = "".join(text.lower().split()).rpartition(":")
    if not colon:
        picker = "first"
    picked, stopped = _PICKER.fullmatch(picker), _STOP.fullmatch(stop)
    if not picked:
        raise SapperError(
            f"policy {quoted(text)} has no picker {quoted(picker)}: "
            "use first, random, safest, riskiest or order=15,10; or just best"
        )
    if not stopped:
        raise SapperError(
            f"policy {quoted(text)} needs a stop: a count of moves, a multiplier or end, "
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


def _check_fit(policy: Simple, rules: Rules) -> None:
    if policy.order and max(policy.order) >= len(rules.names):
        move = max(policy.order)
        raise SapperError(
            f"in policy {policy.name}, {rules.name_of(move)} {rules.why_not(rules.start, move)}"
        )
    if policy.after == 0 and rules.starts_with_choice() and not rules.can_bank(rules.start):
        raise SapperError(f"policy {policy.name} banks at once, but {rules.name} needs a move first")
