"""All that can happen to one way of playing, as forks and the legs between them.

A fork is where a word is drawn: a `Chance`, or a policy's random pick. A leg is all that then follows for
certain, up to the next fork or the end of the round.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from sapper_engine.maths.policy import Policy, choices_in
from sapper_engine.rules.contract import State
from sapper_engine.rules.rules import MAX_MOVES
from sapper_engine.rules.spread import Budget
from sapper_engine.simulation.crosscheck import Case, first_word
from sapper_engine.simulation.simulator import Ending, Simulation


class Place(NamedTuple):
    state: State
    steps: int
    # The policies that are still in the round, by their numbers.
    unpaid: frozenset[int]


class Leg(NamedTuple):
    number: int
    start: State
    # The states in which the round rests, and the moves made.
    path: tuple[State, ...]
    moves: tuple[int, ...]
    paid: tuple[tuple[int, Ending], ...]
    to: Place | None
    # The first fork that was found to lead here, and a word that does it.
    before: "tuple[Fork, int] | None"


class Fork(NamedTuple):
    state: State
    is_pick: bool
    via: Leg
    # Each outcome's running weight. Neighbours that lead to the same state are one outcome.
    sums: list[int]
    legs: list[Leg]


class Forks:
    """`leader` makes the moves. Each of `policies` is paid where it would bank, or else with the leader.

    Forks are listed so that each one's likeliest new successor comes next. Raises `TooLarge`.
    """

    def __init__(
        self, simulation: Simulation, leader: Policy, policies: Sequence[Policy], budget: Budget
    ) -> None:
        self._simulation = simulation
        self._rules = rules = simulation.rules
        self._leader = leader
        self._budget = budget
        self.banking: Callable[[State, int], frozenset[int]] = cache(
            lambda *at: frozenset(n for n, each in enumerate(policies) if not choices_in(rules, each, *at))
        )
        self.forks: list[Fork] = []
        self.numbers: dict[Place | None, int] = {}
        self.legs: list[Leg] = []
        self._known: dict[tuple[Place, int | None], Leg] = {}
        self._waiting: deque[Leg] = deque()
        self.opening = self._leg(Place(rules.start, 0, frozenset(range(len(policies)))), None, None)
        while self._waiting:
            leg = self._waiting.popleft()
            while self._leads_on(leg):
                fork = self._add_fork(leg)
                weights = map(int.__sub__, fork.sums, [0, *fork.sums])
                ranked = sorted(zip(weights, fork.legs, strict=True), key=lambda outcome: -outcome[0])
                leg = next((each for _, each in ranked if self._leads_on(each)), leg)
        self._known.clear()

    def lead(self, fork: Fork) -> Case:
        """Words and picks that take a round to this fork."""
        words: list[int] = []
        picks: list[int] = []
        while fork.via.before:
            fork, word = fork.via.before
            (picks if fork.is_pick else words).append(word)
        return Case(tuple(words[::-1]), tuple(picks[::-1]))

    def _leads_on(self, leg: Leg) -> bool:
        return leg.to is not None and leg.to not in self.numbers

    def _add_fork(self, via: Leg) -> Fork:
        assert via.to
        state, steps, unpaid = via.to
        node = self._rules.node(state)
        outcomes: list[tuple[int, State, int | None]]
        if node.sums:
            alike = groupby(zip(node.sums, node.following, strict=True), key=lambda outcome: outcome[1])
            outcomes = [(list(run)[-1][0], after, None) for after, run in alike]
        else:
            moves = choices_in(self._rules, self._leader, state, steps)
            outcomes = [(bound, state, move) for bound, move in enumerate(moves, 1)]
        self._budget.spend(0, len(outcomes))
        fork = Fork(state, not node.sums, via, [bound for bound, _, _ in outcomes], [])
        self.numbers[via.to] = len(self.forks)
        self.forks.append(fork)
        for bound, after, move in outcomes:
            last_word = first_word(bound, fork.sums[-1]) - 1
            fork.legs.append(self._leg(Place(after, steps, unpaid), move, (fork, last_word)))
        return fork

    def _leg(self, start: Place, move: int | None, before: tuple[Fork, int] | None) -> Leg:
        if (leg := self._known.get((start, move))) is None:
            self._budget.spend()
            leg = self._known[start, move] = self._go(start, move, before)
            self.legs.append(leg)
            self._waiting.append(leg)
        return leg

    def _go(self, start: Place, move: int | None, before: tuple[Fork, int] | None) -> Leg:
        rules, (state, steps, unpaid) = self._rules, start
        path, moves, paid = [], [], []
        while True:
            if move is not None:
                moves.append(move)
                state, steps = rules.chosen(state, move), steps + 1
            if is_fork := bool(rules.node(state).sums):
                break
            path.append(state)
            choices = choices_in(rules, self._leader, state, steps) if steps < MAX_MOVES else ()
            leaving = unpaid & self.banking(state, steps) if choices else unpaid
            paid += [(number, self._simulation.ending(state)) for number in leaving]
            unpaid -= leaving
            if len(choices) != 1:
                is_fork = bool(choices)
                break
            (move,) = choices
        to = Place(state, steps, unpaid) if is_fork else None
        return Leg(len(self.legs), start.state, tuple(path), tuple(moves), tuple(paid), to, before)
