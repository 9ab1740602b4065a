"""What an audit needs of a game: a `Simulation`, which makes `Simulator`s for policies."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from sapper_engine.document import Block, Section
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.draw import Words
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget, Table
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.live_draw import EveryDraw, LiveDraw
from sapper_engine.simulation.streams import Source
from sapper_engine.statistics.tally import Tally


@dataclass
class Batch:
    """What some rounds gave to each policy."""

    tallies: list[Tally]
    # An array of counts that only their simulator can read, if it keeps any.
    events: Any = 0

    def add(self, other: Self) -> None:
        self.events += other.events
        for total, more in zip(self.tallies, other.tallies, strict=True):
            total.add(more)


@dataclass
class Findings:
    """What a game's own simulator adds to a report."""

    # To its JSON: more `counts`, more fields for each row, and more `checks`.
    counts: Fields = field(default_factory=dict)
    row: Fields = field(default_factory=dict)
    checks: Fields = field(default_factory=dict)
    # For people: more among the counts, and sections of its own.
    blocks: Sequence[Block] = ()
    sections: Sequence[Section] = ()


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
        return Batch([Tally() for _ in self.policies])

    def findings(self, events: Any, seed: str) -> Findings:
        return Findings()


class Simulation(ABC):
    """How one game is simulated and checked. `walker.Walked` serves any game that brings none of its own."""

    # Whether one simulator plays all policies, on the same rounds.
    shares_rounds: ClassVar[bool] = True
    # Without an exact model to be held against, a game has only its simulator's own checks.
    has_model: ClassVar[bool] = True
    # The most states to solve at the stakes that an audit adds, only to check rounding.
    states_at_other_stakes: ClassVar[int] = 200_000
    # A pattern that is found in a file that holds a whole design of the game, such as a paytable.
    design_mark: ClassVar[str] = ""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    @abstractmethod
    def simulator(self, policies: Sequence[Policy], tables: Sequence[Table], budget: Budget) -> Simulator:
        """`tables` has each policy's, if the game has a model. `TooLarge` leaves them to the engine."""

    def live_draw(self, deals: int) -> LiveDraw:
        """The tests that suit so many deals."""
        return EveryDraw(self.rules)

    def is_capped(self, state: State) -> bool:
        """Whether it was the prize cap that ended a round in this state."""
        return not self.rules.eligible(state) and 0 < self.rules.quote(state) == self.rules.largest_payout

    def base_target(self, policy: Policy) -> float | None:
        """The multiplier that a stateless policy banks at without any bonus, if the game knows of one."""
        return None

    def finish_round(self, state: State, source: Words) -> None:
        """Draw whatever the compiled simulator draws after a policy has banked in this state."""
        return

    def redesigned(self, text: str, origin: str) -> Variant:
        """The game with the design in this text, which has its `design_mark`."""
        raise NotImplementedError
