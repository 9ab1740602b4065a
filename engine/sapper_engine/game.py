"""The contract that every game keeps.

A `Game` is a game as an operator has set it up. With a player's options and stake it gives `Rules`,
which live play, the solver, the verifier and the simulator all run from. A state is public, frozen and
hashable. Whatever the seed decides is kept apart from it, as the round's `hidden` part.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import msgspec

from sapper_engine.chance import Words
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.money import AMOUNT_LIMIT, MAX_STAKE, OPENING_BALANCE, format_coins

State = TypeVar("State", bound=Hashable)
Hidden = TypeVar("Hidden")
Options = dict[str, int]
Fields = dict[str, Any]

# The one move of a game that has no cells.
STEP = 0


class Option(NamedTuple):
    values: Sequence[int]
    default: int


class Estimate(NamedTuple):
    """What is known of a game whose return can only be simulated. All figures are in stakes."""

    rtp: float
    uncertainty: float  # the true RTP is taken to lie this close to `rtp`
    deviation: float
    win_chance: float
    rounds: int


class Rules(ABC, Generic[State, Hidden]):
    """One game, at fixed options and a fixed stake."""

    __slots__ = ("game", "options", "stake")

    first: State
    # How many cells the board has; 0 where the only move is `STEP`.
    cells: int = 0

    def __init__(self, game: "Game", options: Options, stake: int) -> None:
        self.game = game
        self.options = options
        self.stake = stake

    @abstractmethod
    def deal(self, source: Words) -> Any:
        """Draw all that chance decides in a round."""

    def hide(self, source: Words) -> Hidden:
        """What a round keeps secret from its start."""
        hidden: Hidden = self.deal(source)
        return hidden

    def begin(self, hidden: Hidden) -> State:
        """The state after the start. Only a game without choices learns anything from `hidden` here."""
        return self.first

    @abstractmethod
    def eligible(self, state: State) -> tuple[int, ...]:
        """The reveals allowed, ascending. With none left, the round ends and pays its quote."""

    @abstractmethod
    def reveal(self, state: State, move: int, hidden: Hidden) -> State | None:
        """What an eligible reveal does on this round's seed. None is a loss."""

    @abstractmethod
    def chances(self, state: State, move: int) -> tuple[int, Sequence[tuple[int, State]]]:
        """What it could do: a total weight, and each next state with its own. The rest loses.

        The plain success, without any bonus, comes first.
        """

    @abstractmethod
    def quote(self, state: State) -> int:
        """What banking pays."""

    def can_bank(self, state: State) -> bool:
        return state != self.first

    @abstractmethod
    def steps(self, state: State) -> int:
        """How many reveals have succeeded."""

    @abstractmethod
    def largest_payout(self) -> int:
        """No round pays more."""

    def canonical(self, state: State) -> State:
        """One state to stand for all that differ from this one only by a symmetry."""
        return state

    def show(self, state: State) -> Fields:
        """The game's own public fields of a round."""
        return {}

    def disclose(self, hidden: Hidden) -> Fields:
        """The fields that are shown only once the round has ended."""
        return {}

    def why_not(self, state: State, move: int) -> str:
        """Why a reveal is not eligible."""
        return "is not allowed now"


AnyRules = Rules[Any, Any]


class Game(ABC):
    """A game under given settings. Settings that it can't honour raise `SapperError`."""

    name: ClassVar[str]
    options: ClassVar[Mapping[str, Option]] = {}
    stake_step: ClassVar[int]
    # The options and policies that are reported when a user names none.
    usual_rows: ClassVar[Sequence[tuple[Options, str]]] = ()
    # Whether several players can share one board.
    shareable: ClassVar[bool] = False
    # Set where the return has no exact value.
    estimate: Estimate | None = None

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        min_stake: int | None = None,
        max_stake: int | None = MAX_STAKE,
    ) -> None:
        """A `max_stake` of None is for checking rounds that were played elsewhere, under any limits."""
        try:
            # Whatever fixes the maths, as it is published and recorded with each round.
            self.settings: Fields = msgspec.to_builtins(self._configure(settings or {}))
        except (msgspec.ValidationError, ValueError) as error:
            raise SapperError(f"bad settings for {self.name}: {error}") from None
        self.min_stake = self.stake_step if min_stake is None else min_stake
        self.max_stake = MAX_STAKE if max_stake is None else max_stake
        self._defaults = {name: option.default for name, option in self.options.items()}
        if max_stake is not None:
            self._check_stake_limits()

    @abstractmethod
    def _configure(self, settings: Mapping[str, Any]) -> msgspec.Struct:
        """Check the settings, keep what the rules need, and return them with defaults filled in."""

    @abstractmethod
    def _rules(self, options: Options, stake: int) -> AnyRules:
        """The rules for options whose values are each in range."""

    @abstractmethod
    def cap(self) -> int:
        """No round of any options pays more than this many stakes."""

    def rules(self, options: Mapping[str, int], stake: int) -> AnyRules:
        """The rules for a player's choices, or `Refused` with what would be accepted."""
        for name, value in options.items():
            option = self.options.get(name)
            if option is None:
                has = f"its options are {', '.join(self.options)}" if self.options else "it has none"
                raise Refused("bad_option", f"{self.name} has no option {quoted(name)}: {has}")
            if type(value) is not int or value not in option.values:
                raise Refused(
                    "bad_option",
                    f"{name} must be {_listed(option.values)} in {self.name}, not {quoted(value)}",
                )
        if not self.min_stake <= stake <= self.max_stake or stake % self.stake_step:
            low, high, step = map(format_coins, (self.min_stake, self.max_stake, self.stake_step))
            given = f"{format_coins(stake)} ({stake} micros)" if abs(stake) < AMOUNT_LIMIT else "that much"
            raise Refused(
                "bad_stake",
                f"a {self.name} stake is {low} to {high} coins in steps of {step}, not {given}",
            )
        return self._rules({**self._defaults, **options}, stake)

    def describe(self) -> Fields:
        """The game's entry in the `games` reply."""
        return {
            "name": self.name,
            "options": {
                name: {"values": list(option.values), "default": option.default}
                for name, option in self.options.items()
            },
            "stake": {"min": self.min_stake, "max": self.max_stake, "step": self.stake_step},
            "settings": self.settings,
            "tables": self.shareable,
            **({"estimate": self.estimate._asdict()} if self.estimate else {}),
        }

    def _check_stake_limits(self) -> None:
        step = self.stake_step
        low, high = self.min_stake, self.max_stake
        if not 0 < low <= high <= MAX_STAKE or low % step or high % step:
            raise SapperError(
                f"bad settings for {self.name}: min_stake and max_stake must be multiples of "
                f"{format_coins(step)}, in that order, and at most {format_coins(MAX_STAKE)} coins"
            )
        if OPENING_BALANCE + self.max_stake * self.cap() >= AMOUNT_LIMIT:
            raise SapperError(
                f"bad settings for {self.name}: max_stake × cap would pass 2^53 micros; lower one of them"
            )


def check_share(name: str, share: Decimal, *, too_high: str, too_low: str) -> None:
    """Refuse a setting that is no plain decimal from 0 to 1."""
    if not share.is_finite() or not -9 <= int(share.as_tuple().exponent) <= 9:
        raise ValueError(f"{name} must be a decimal with at most 9 places, not {share}")
    if not 0 <= share <= 1:
        raise ValueError(f"{name} = {share} {too_high if share > 1 else too_low}")


def _listed(values: Sequence[int]) -> str:
    if isinstance(values, range):
        return f"{values[0]} to {values[-1]}"
    return "one of " + ", ".join(map(str, values))
