"""Asking a policy ahead of time, so that a whole round fits one frame."""

import copy
import random
from collections.abc import Hashable, Iterable

from sapper_engine.errors import TooLarge
from sapper_engine.maths.policy import Policy
from sapper_engine.protocol import MAX_BATCH
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import View

BANK: Fields = {"op": "bank"}
_MAX_REMEMBERED = 4096
_MAX_POSSIBLE = 1_000


def reveal_request(rules: Rules, move: int) -> Fields:
    cell = rules.cell_of(move)
    return {"op": "reveal"} if cell is None else {"op": "reveal", "cell": cell}


def for_one_player(policy: Policy) -> Policy:
    """A policy with a memory is copied, so that it remembers one player's rounds and no other's."""
    return policy if policy.stateless else copy.copy(policy)


class Planner:
    def __init__(self, rules: Rules, policy: Policy) -> None:
        self.rules = rules
        self.policy = policy
        self._plans: dict[Hashable, list[Fields]] = {}

    def for_one_bot(self) -> "Planner":
        return self if self.policy.stateless else Planner(self.rules, for_one_player(self.policy))

    def plan(self, state: State, steps: int | None) -> list[Fields]:
        """The requests that the policy makes from `state` on, as far as they are the same whatever
        chance does. Those that come after the round's end are refused, which costs nothing.

        `steps` is how many moves have been made, or None before the round has started.
        """
        if (known := self._plans.get(key := (state, steps))) is not None:
            return known
        rules, policy = self.rules, self.policy
        plan: list[Fields] = []
        repeatable = policy.stateless
        possible = self._following([state], None)
        # One place is kept for `start`. A policy with a memory must not be shown states that never come.
        while len(plan) < MAX_BATCH - 1 and (policy.stateless or (possible == {state} and not plan)):
            made = (steps or 0) + len(plan)
            views = {state: view for state in possible if (view := View(rules, state, made)).eligible}
            offers = set(map(policy.choices, views.values()))
            if len(offers) != 1:
                break
            offer = offers.pop()
            if not offer:
                plan.append(BANK)
                break
            repeatable &= len(offer) == 1
            move = random.choice(offer)
            plan.append(reveal_request(rules, move))
            possible = self._following(views, move)
        if repeatable and len(self._plans) < _MAX_REMEMBERED:
            self._plans[key] = plan
        return plan

    def _following(self, states: Iterable[State], move: int | None) -> set[State]:
        """None at all, where there are too many to ask the policy about."""
        try:
            found = {after for state in states for _, after in self.rules.chances(state, move)[1]}
        except TooLarge:
            return set()
        return found if len(found) <= _MAX_POSSIBLE else set()
