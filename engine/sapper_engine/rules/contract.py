"""What a game's author writes.

A game says once what chance and the player can do. Play, the solvers, the simulator and the referee follow.
"""

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from sapper_engine.rules.money import CENT
from sapper_engine.rules.scene import Part

State = Any  # hashable
Multiplier = int | Fraction
Options = dict[str, int]
# A JSON map: a game's own fields, and what is still to be checked at the edge.
Fields = dict[str, Any]
# Given n, it draws one of 0 to n − 1, each as likely.
Draw = Callable[[int], int]


class Option(NamedTuple):
    """What a player chooses at the start. `labels` names the values, in order."""

    values: Sequence[int]
    default: int
    labels: Sequence[str] | None = None


class Estimate(NamedTuple):
    """What is known of a return that was simulated. All figures are in stakes."""

    rtp: float
    uncertainty: float  # the true RTP is taken to lie this close to `rtp`
    deviation: float
    win_chance: float
    rounds: int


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
    """The player makes one of these moves, or banks `bank` stakes. None forbids banking.

    `moves` maps each move to its state. Or, which is quicker on a board of up to 64 cells, it is an integer
    whose bit n offers move n, which leads to the pair `(state, n)`.

    `costs` has the further stakes that some of the moves take from the wallet.
    """

    __slots__ = ("_line", "bank", "costs", "moves")

    def __init__(
        self,
        moves: Mapping[Any, Hashable] | int,
        bank: Multiplier | None = None,
        costs: Mapping[Any, Multiplier] | None = None,
    ) -> None:
        self.moves = moves
        self.bank = bank
        self.costs = costs
        self._line = sys._getframe(1).f_lineno


class Paid:
    """The round ends, and pays this many stakes."""

    __slots__ = ("_line", "multiplier")

    def __init__(self, multiplier: Multiplier) -> None:
        self.multiplier = multiplier
        self._line = sys._getframe(1).f_lineno


class StakeRead(BaseException):
    """Most games never read `stake`, so one instance serves all stakes. This says that it can't."""


class _NoStake:
    """What an instance without a stake of its own has in its place."""

    def __get__(self, game: "Game | None", _: object) -> Any:
        if game is None:
            return None
        # In case the game swallows the exception.
        game._has_read_stake = True
        raise StakeRead


class Game:
    # No docstring, since a game's own is its rules as a player reads them.

    name: ClassVar[str]
    options: ClassVar[Mapping[str, Option]] = {}
    settings: ClassVar[Mapping[str, Any]] = {}
    stake_step: ClassVar[int] = CENT
    # What a player calls a move, such as "cell".
    move_noun: ClassVar[str] = "move"
    # Whether the prize shown for a move is the least that it can win, in place of the mean.
    quotes_least: ClassVar[bool] = False
    # The options that a search for the likeliest way to a target varies. None means all.
    searched_options: ClassVar[Sequence[str] | None] = None
    # What `canonical` promises beyond equal payouts. Either lets the solvers merge more. The states that it
    # merges are mirror images, whose moves match one to one:
    canonical_is_symmetry: ClassVar[bool] = False
    # Or the choices that it merges have the same moves, costs and `show`, so no policy can tell them apart:
    canonical_looks_alike: ClassVar[bool] = False
    _has_read_stake = False
    # The SHA-256 of a user's file. A shipped game has none, since its rules never change.
    _source: ClassVar[str | None] = None
    # The same game under the hash of its file alone, without its neighbours', which stored rounds may have.
    _file_only: ClassVar["type[Game] | None"] = None

    if TYPE_CHECKING:
        # In micros. Like each option and setting, it is read from the instance.
        stake: int
        # These may be properties.
        moves: Any
        max_win: Any
        # The largest `max_win` under any options, with which too high a stake limit is found at start-up.
        max_win_of_all: Any
        # The most that a round takes, in stakes.
        max_staked: Any
        # The options and policies to report when a user names none.
        usual_rows: Any
        # An `Estimate`, where the return is known from a long simulation and is not worth trying to solve.
        measured_return: Any

        def __getattr__(self, option_or_setting: str) -> Any: ...

    else:
        stake = _NoStake()
        moves = usual_rows = ()
        max_win_of_all = 0
        max_staked = 1
        measured_return = None

    def start(self) -> Hashable:
        """The first state."""
        raise NotImplementedError("a game needs a method start(self)")

    def node(self, state: State) -> Chance | Choice | Paid:
        """What happens in a state."""
        raise NotImplementedError("a game needs a method node(self, state)")

    def show(self, state: State) -> Mapping[str, Any]:
        """JSON values for players and policies."""
        return {}

    def scene(self, state: State) -> Iterable[Part] | None:
        """What a player sees: grids, hands of cards and lines of text. None lists what `show` gives.

        The states that chance passes through are asked too. There, None shows nothing.
        """
        return None

    def revealed_cells(self, state: State) -> Iterable[int]:
        """On a board whose cells are the moves: the safe ones so far, ascending."""
        return ()

    def situation(self, state: State) -> tuple[str, str] | str | None:
        """The row and column of a choice in the game's strategy chart. A text names one that is not on it."""
        return None

    def why_not(self, state: State, move: int) -> str:
        """Why the move of this number is not on offer, in words that follow its name."""
        return "is not on offer"

    def canonical(self, state: State) -> State:
        """One state to stand for all that have the same future payouts."""
        return state

    def distribution(self) -> Mapping[Multiplier, int] | None:
        """For a game without choices that can count its outcomes quickly: the weight of each multiplier.

        If the game's other methods use this one, it is taken for a helper of theirs, and is not asked.
        """
        return None

    def check(self) -> None:
        """Raise `ValueError` for options or settings that don't go together."""

    @classmethod
    def complete_settings(
        cls, given: Mapping[str, Any], read: Callable[[str], str] | None
    ) -> Mapping[str, Any]:
        """The settings to record with each round. An operator's may name files to `read`.

        One that is left out has its default.
        """
        return {**cls.settings, **given}

    # A game may draw everything as its round begins, such as a board of mines, and disclose it at the end.
    # Its nodes still give the chances, and the maths goes by them alone. It can't read `stake`.

    def deal_ahead(self, draw: Draw) -> Any:
        """What stays hidden until the round has ended."""
        return None

    def uncover(self, state: State, move: int | None, dealt: Any) -> Sequence[State]:
        """Where the deal takes the move of this number, or with None the start.

        The last state is a choice or an end. Any before it are shown on the way.
        """
        raise NotImplementedError("a game that deals ahead needs a method uncover(self, state, move, dealt)")

    def final_scene(self, state: State, dealt: Any) -> Iterable[Part] | None:
        """The scene of an ended round, once its deal may be seen."""
        return self.scene(state)
