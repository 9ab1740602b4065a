"""What a player sees of an open round."""

from collections.abc import Hashable
from fractions import Fraction

from sapper_engine.cells import cells_of
from sapper_engine.errors import Refused
from sapper_engine.game import AnyRules, Fields, Options


class View:
    """Built from the rules and the public state, so there is nothing hidden in it to leak."""

    __slots__ = ("_rules", "_state", "eligible")

    def __init__(self, rules: AnyRules, state: Hashable) -> None:
        self._rules = rules
        self._state = state
        # The reveals allowed, ascending. In a game without cells, the one move is 0.
        self.eligible: tuple[int, ...] = rules.eligible(state)

    @property
    def game(self) -> str:
        return self._rules.game.name

    @property
    def options(self) -> Options:
        return dict(self._rules.options)

    @property
    def stake(self) -> int:
        return self._rules.stake

    @property
    def quote(self) -> int:
        """What banking pays now."""
        return self._rules.quote(self._state)

    @property
    def can_bank(self) -> bool:
        return self._rules.can_bank(self._state)

    @property
    def steps(self) -> int:
        """How many reveals have succeeded."""
        return self._rules.steps(self._state)

    @property
    def revealed(self) -> tuple[int, ...]:
        """The safe cells so far, ascending."""
        return cells_of(self._state) if isinstance(self._state, int) and self._rules.cells else ()

    def chance(self, cell: int) -> Fraction:
        """The exact chance that an eligible reveal succeeds."""
        total, successes = self._rules.chances(self._state, self._checked(cell))
        return Fraction(sum(weight for weight, _ in successes), total)

    def quote_after(self, cell: int) -> int:
        """The quote if an eligible reveal succeeds, before any new bonus."""
        return self._rules.quote(after_success(self._rules, self._state, self._checked(cell)))

    def __repr__(self) -> str:
        shown = {**self.options, "stake": self.stake, **self._rules.show(self._state), "quote": self.quote}
        if self._rules.cells:
            return f"View({self.game}, {_listed(shown)}, revealed={self.revealed}, eligible={self.eligible})"
        return f"View({self.game}, {_listed(shown)})"

    def _checked(self, move: int) -> int:
        if move not in self.eligible:
            raise Refused("bad_cell", f"{move!r} is not eligible in {self!r}")
        return move


def after_success(rules: AnyRules, state: Hashable, move: int) -> Hashable:
    """The state that a reveal leads to if it succeeds, without any new bonus."""
    after: Hashable = rules.chances(state, move)[1][0][1]
    return after


def moments(rules: AnyRules, state: Hashable, move: int) -> tuple[float, float]:
    """The mean and the variance of the quote after a reveal, in stakes. A loss counts as 0."""
    total, successes = rules.chances(state, move)
    prizes = [(weight / total, rules.quote(after) / rules.stake) for weight, after in successes]
    mean = sum(chance * prize for chance, prize in prizes)
    return mean, max(0.0, sum(chance * prize**2 for chance, prize in prizes) - mean**2)


def odds(rules: AnyRules, state: Hashable) -> list[Fields]:
    """The `odds` reply: each eligible reveal's chance, for display, and the quote after it."""
    rows = []
    for move in rules.eligible(state):
        total, successes = rules.chances(state, move)
        rows.append(
            {
                "cell": move if rules.cells else None,
                "chance": sum([weight for weight, _ in successes]) / total,
                "quote": rules.quote(successes[0][1]),
            }
        )
    return rows


def _listed(fields: Fields) -> str:
    return ", ".join(f"{name}={value}" for name, value in fields.items())
