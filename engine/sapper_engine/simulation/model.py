"""What every simulator offers: it plays rounds from words, and counts what they paid."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from sapper_engine.maths.policy import Policy
from sapper_engine.maths.tally import Tally
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Rules
from sapper_engine.simulation.streams import Source, WordArray

# Far more words than one round takes, discards included.
_AHEAD = 4096


class Transcript(NamedTuple):
    """One round, as each policy played it."""

    # The mines, or the states that a game without cells went through.
    path: Hashable
    # Each policy's reveals, where there are cells.
    moves: tuple[tuple[int, ...], ...]
    payouts: tuple[int, ...]


@dataclass
class Results(Tally):
    """What one policy got."""

    # Rounds that the prize cap ended.
    capped: int = 0

    def add(self, other: Self) -> None:
        super().add(other)
        self.capped += other.capped

    def pay(self, rules: Rules, state: Hashable, rounds: int) -> None:
        """Count rounds that ended in `state` without a loss."""
        if rounds:
            self.payouts[rules.quote(state)] += rounds
            self.capped += rounds * is_capped(rules, state)

    def lose(self, rounds: int) -> None:
        if rounds:
            self.payouts[0] += rounds


class Batch(NamedTuple):
    results: list[Results]
    # What happened on the paths, whatever the policies did.
    events: Counter[str]


class Model(ABC):
    """Policies that play the same rounds of one `Rules`. Running changes nothing here: threads share it."""

    def __init__(self, rules: Rules, policies: Sequence[Policy]) -> None:
        self.rules = rules
        self.policies = policies

    @abstractmethod
    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch:
        """Deal from `source`. A policy that picks at random draws from its own entry of `picks`."""

    def describe(self, events: Counter[str]) -> Fields:
        """The events, as fields of a report."""
        return {}


def is_capped(rules: Rules, state: Hashable) -> bool:
    """Whether it is the cap, and not a lack of safe cells, that allows no further reveal."""
    if rules.eligible(state):
        return False
    revealed = rules.revealed(state)
    unrevealed = (cell for cell in range(rules.cells) if cell not in revealed)
    return not rules.cells or any(rules.chances(state, cell)[1][0][0] for cell in unrevealed)


def drive(source: Source, rounds: int, kernel: Callable[[WordArray, int], tuple[int, int]]) -> None:
    """Feed a kernel until it has played `rounds`.

    It gets words and the rounds done, plays whole rounds, and gives the rounds done and the words used.
    """
    done = 0
    while done < rounds:
        done, used = kernel(source.peek(_AHEAD), done)
        source.consume(used)
