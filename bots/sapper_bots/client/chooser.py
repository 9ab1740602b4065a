"""Turning a policy's choices into requests, as far ahead as chance can't change them."""

import copy
import random
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.odds import chances
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import View

BANK: Fields = {"op": "bank"}
Moves = tuple[int | str, ...]

# How far ahead to look, and how many states that chance could lead to the policy is asked about.
_MAX_AHEAD = 100
_MAX_POSSIBLE = 1_000


class _Opening(NamedTuple):
    moves: Moves
    sees_round_out: bool
    is_random: bool


def move_request(move: int) -> Fields:
    return {"op": "move", "move": move}


def for_one_player(policy: Policy) -> Policy:
    """A policy with a memory is loaded anew, so that it remembers one player's rounds and no other's."""
    return policy if policy.stateless else copy.copy(policy)


class Chooser:
    def __init__(self, rules: Rules, policy: Policy) -> None:
        self.rules, self.policy = rules, policy

    @cached_property
    def _first(self) -> _Opening:
        return self._look_ahead()

    def for_one_player(self) -> "Chooser":
        return self if self.policy.stateless else Chooser(self.rules, for_one_player(self.policy))

    @property
    def fixed_moves(self) -> Moves | None:
        """The `moves` that play every round to its end, if there are such. Only those can be repeated."""
        moves, sees_round_out, is_random = self._first
        return moves if sees_round_out and not is_random else None

    def opening_moves(self) -> Moves:
        """The `moves` of a new round: those that the policy makes whatever chance does."""
        return (self._look_ahead() if self._first.is_random else self._first).moves

    def request_in(self, state: State, steps: int, balance: int) -> Fields:
        """Where the balance can't pay for the policy's move, it banks, or else makes the first free one."""
        rules, view = self.rules, View(self.rules, state, steps)
        if choices := [move for move in self.policy.choices(view) if rules.cost(state, move) <= balance]:
            return move_request(random.choice(choices))
        if view.can_bank:
            return BANK
        return move_request(next(move for move in view.eligible if not rules.cost(state, move)))

    def _look_ahead(self) -> _Opening:
        rules, moves, is_random = self.rules, list[int](), False
        if not rules.names:
            return _Opening((), True, False)
        # A policy with a memory must not be shown states that never come.
        possible = self._following([rules.start], None) if self.policy.stateless else None
        while possible is not None and len(moves) < _MAX_AHEAD:
            choosing = [state for state in possible if rules.eligible(state)]
            offers = {self.policy.choices(View(rules, state, len(moves))) for state in choosing}
            if len(offers) > 1:
                break
            if not offers or not (offer := offers.pop()):
                return _Opening((*moves, "bank") if choosing else tuple(moves), True, is_random)
            is_random |= len(offer) > 1
            moves.append(random.choice(offer))
            possible = self._following(choosing, moves[-1])
        return _Opening(tuple(moves), False, is_random)

    def _following(self, states: Iterable[State], move: int | None) -> set[State] | None:
        """None where there are too many to ask the policy about."""
        try:
            found = {after for state in states for _, after in chances(self.rules, state, move)[1]}
        except TooLarge:
            return None
        return found if len(found) <= _MAX_POSSIBLE else None
