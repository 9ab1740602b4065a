"""Asking a policy ahead of time, so that a whole round fits one frame."""

import copy
import random
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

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
        self._converted: tuple[list[Fields] | None, tuple[int | str, ...]] = None, ()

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
        possible = self._following([state], [None])
        # One place is kept for `start`. A policy with a memory must not be shown states that never come.
        while (
            possible
            and len(plan) < MAX_BATCH - 1
            and (policy.stateless or (possible == {state} and not plan))
        ):
            choosing, offers = self._ask(possible, (steps or 0) + len(plan))
            if len(offers) != 1:
                break
            if not (offer := offers.pop()):
                plan.append(BANK)
                break
            repeatable &= len(offer) == 1
            move = random.choice(offer)
            plan.append(reveal_request(rules, move))
            possible = self._following(choosing, [move])
        if repeatable and len(self._plans) < _MAX_REMEMBERED:
            self._plans[key] = plan
        return plan

    @cached_property
    def plans_whole_rounds(self) -> bool:
        """Whether every plan from the start sees its round to the end, whatever chance does."""
        rules = self.rules
        if not rules.names or not self.policy.stateless or rules.order_free:
            return not rules.names or self.policy.stateless
        possible = self._following([rules.start], [None])
        for made in range(MAX_BATCH - 1):
            if possible is None:
                break
            choosing, offers = self._ask(possible, made)
            if len(offers) != 1 or not (offer := offers.pop()):
                return not offers
            possible = self._following(choosing, offer)
        return False

    def whole_round(self) -> tuple[int | str, ...]:
        """A plan from the start, as the `moves` of a `start`."""
        if (plan := self.plan(self.rules.start, None)) is not self._converted[0]:
            moves: list[int | str] = [
                "bank" if each is BANK else self.rules.move_of(each.get("cell")) for each in plan
            ]
            self._converted = plan, tuple(moves)
        return self._converted[1]

    def _ask(self, states: Iterable[State], made: int) -> tuple[list[State], set[Sequence[int]]]:
        """The states that have a choice, and the different answers that the policy gives in them."""
        views = {state: view for state in states if (view := View(self.rules, state, made)).eligible}
        return list(views), set(map(self.policy.choices, views.values()))

    def _following(self, states: Iterable[State], moves: Sequence[int | None]) -> set[State] | None:
        """None where there are too many to ask the policy about."""
        chances = self.rules.chances
        try:
            found = {after for state in states for move in moves for _, after in chances(state, move)[1]}
        except TooLarge:
            return None
        return found if len(found) <= _MAX_POSSIBLE else None
