"""Asking a policy ahead of time, so that a whole round fits one frame."""

import copy
import random
from collections.abc import Hashable

from sapper_engine.game import AnyRules, Fields
from sapper_engine.policy import Policy
from sapper_engine.protocol import MAX_BATCH
from sapper_engine.view import View

BANK: Fields = {"op": "bank"}
_MAX_REMEMBERED = 4096


def reveal_request(rules: AnyRules, move: int) -> Fields:
    return {"op": "reveal", "cell": move} if rules.cells else {"op": "reveal"}


class Planner:
    def __init__(self, rules: AnyRules, policy: Policy) -> None:
        self.rules = rules
        self.policy = policy
        self._plans: dict[Hashable, list[Fields]] = {}

    def for_one_bot(self) -> "Planner":
        """A policy with a memory is copied, so that it remembers one bot's rounds and no other's."""
        return self if self.policy.stateless else Planner(self.rules, copy.copy(self.policy))

    def plan(self, state: Hashable) -> list[Fields]:
        """The requests that the policy makes from `state` on, as far as they are the same whatever
        chance does. Those that come after the round's end are refused, which costs nothing.
        """
        if (known := self._plans.get(state)) is not None:
            return known
        rules, policy = self.rules, self.policy
        plan: list[Fields] = []
        repeatable = policy.stateless
        possible = {state}
        # One place is kept for `start`.
        while len(plan) < MAX_BATCH - 1:
            views = {state: view for state in possible if (view := View(rules, state)).eligible}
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
            if not policy.stateless:
                # A policy with a memory must not be shown states that never come.
                break
            possible = {after for before in views for _, after in rules.chances(before, move)[1]}
        if repeatable and len(self._plans) < _MAX_REMEMBERED:
            self._plans[state] = plan
        return plan
