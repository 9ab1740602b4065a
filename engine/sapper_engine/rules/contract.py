"""What a game's author writes. `docs/games.md` explains it.

A game says once what chance and the player can do. Play, the solvers, the simulator and the referee follow.
"""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from sapper_engine.rules.money import CENT

State = Any  # hashable
Multiplier = int | Fraction
Options = dict[str, int]
# A JSON map: a game's own fields, and what is still to be checked at the edge.
Fields = dict[str, Any]


class Option(NamedTuple):
    """What a player chooses at the start. `labels` names the values, in order."""

    values: Sequence[int]
    default: int
    labels: Sequence[str] | None = None


# Each node notes the line that made it, for the message about a mistake in it.


class Chance:
    """Draws one of these states, each as often as its whole weight says."""

    __slots__ = ("_line", "_node", "outcomes")

    def __init__(self, outcomes: Iterable[tuple[int, Hashable]]) -> None:
        self.outcomes = list(outcomes)
        # What Sapper has made of it, in case a game returns the same large one again and again.
        self._node: Any = None
        self._line = sys._getframe(1).f_lineno


class Choice:
    """The player makes one of these moves, or banks `bank` stakes. None forbids banking."""

    __slots__ = ("_line", "bank", "moves")

    def __init__(self, moves: Mapping[Any, Hashable], bank: Multiplier | None = None) -> None:
        self.moves = moves
        self.bank = bank
        self._line = sys._getframe(1).f_lineno


class Paid:
    """The round ends, and pays this many stakes."""

    __slots__ = ("_line", "multiplier")

    def __init__(self, multiplier: Multiplier) -> None:
        self.multiplier = multiplier
        self._line = sys._getframe(1).f_lineno


class Game:
    # No docstring, since a game's own is its rules as a player reads them.

    name: ClassVar[str]
    options: ClassVar[Mapping[str, Option]] = {}
    settings: ClassVar[Mapping[str, Any]] = {}
    stake_step: ClassVar[int] = CENT
    # In micros. Like each option and setting, it is set on the instance.
    stake: int
    # The SHA-256 of a user's file. A shipped game has none, since its rules never change.
    _source: ClassVar[str | None] = None

    if TYPE_CHECKING:
        # These may be properties. The last has the options and policies to report when a user names none.
        moves: Any
        max_win: Any
        usual_rows: Any

        def __getattr__(self, option_or_setting: str) -> Any: ...

    else:
        moves = usual_rows = ()

    def start(self) -> Hashable:
        """The first state."""
        raise NotImplementedError("a game needs a method start(self)")

    def node(self, state: State) -> Chance | Choice | Paid:
        """What happens in a state."""
        raise NotImplementedError("a game needs a method node(self, state)")

    def show(self, state: State) -> Mapping[str, Any]:
        """JSON values for players and policies."""
        return {}

    def canonical(self, state: State) -> State:
        """One state to stand for all that have the same future payouts."""
        return state

    def check(self) -> None:
        """Raise `ValueError` for options or settings that don't go together."""
