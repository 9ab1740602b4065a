"""What an audit needs of a game: a `Simulation`, which makes `Simulator`s for policies."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from sapper_engine.document import Block, Section
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.spread import MAX_STATES, Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.live_draw import EveryDraw, LiveDraw
from sapper_engine.simulation.streams import Source
from sapper_engine.statistics.tally import Tally


class Ending(NamedTuple):
    payout: int
    is_capped: bool = False


@dataclass
class Results(Tally):
    """What one policy got."""

    # Rounds that the prize cap ended.
    capped: int = 0

    def note(self, ending: Ending, rounds: int) -> None:
        if rounds:
            self.payouts[ending.payout] += rounds
            self.capped += rounds * ending.is_capped

    def add(self, other: Self) -> None:
        super().add(other)
        self.capped += other.capped


@dataclass
class Batch:
    """What some rounds gave."""

    results: list[Results]
    # An array of counts that only their simulator can read, if it keeps any.
    events: Any = 0

    def add(self, other: Self) -> None:
        self.events += other.events
        for total, more in zip(self.results, other.results, strict=True):
            total.add(more)


class Findings(NamedTuple):
    """A part of a report: for its JSON, and for people."""

    data: Fields
    sections: Sequence[Section]


class Simulator(ABC):
    """Policies that play the same rounds. Threads share a compiled one, so running changes nothing in it."""

    def __init__(self, simulation: "Simulation", policies: Sequence[Policy]) -> None:
        self.simulation = simulation
        self.rules = simulation.rules
        self.policies = policies

    @abstractmethod
    def run(self, source: Source, picks: Sequence[Source], rounds: int) -> Batch:
        """Draw from `source`. A policy that picks at random draws from its own entry of `picks`."""

    def empty_batch(self) -> Batch:
        return Batch([Results() for _ in self.policies])

    def describe(self, events: Any) -> tuple[Fields, list[Block]]:
        """More for a report's counts."""
        return {}, []


class Simulation(ABC):
    """How one game is simulated and checked. `walker.Walked` serves any game that brings none of its own."""

    # Whether one simulator plays all policies, on the same rounds.
    shares_rounds: ClassVar[bool] = True
    # The solvers' budget at the stakes that an audit adds, only to check rounding.
    states_at_other_stakes: ClassVar[int] = MAX_STATES

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    @abstractmethod
    def simulator(self, policies: Sequence[Policy], budget: Budget) -> Simulator:
        """For policies that have an exact return. Raises `TooLarge` if their table passes the budget."""

    def live_draw(self, deals: int) -> LiveDraw:
        """The tests that suit so many deals."""
        return EveryDraw(self.rules)

    def ending(self, state: State) -> Ending:
        payout = self.rules.quote(state)
        return Ending(payout, payout > 0 and not self.rules.eligible(state) and self._is_cap(state))

    def base_target(self, policy: Policy) -> float | None:
        """The multiplier that a stateless policy banks at without any bonus, if the game knows of one."""
        return None

    def _is_cap(self, state: State) -> bool:
        """Whether it was the cap that ended a round in this state."""
        return self.rules.quote(state) == self.rules.largest_payout


class MeasuredSimulation(Simulation):
    """For a game that has no exact model to be held against, and so brings checks and a report of its own."""

    # Found in a file that holds a whole design of the game, such as a paytable, and not just settings.
    design_mark: ClassVar[re.Pattern[str]]

    @abstractmethod
    def redesigned(self, text: str, origin: str) -> Variant:
        """The game with the design in this text."""

    @abstractmethod
    def judge(self, events: Any, seed: str) -> Findings:
        """Its data has `checks`, and `row`: the figures of any policy."""
