"""What a player sees of an open round."""

from fractions import Fraction

from sapper_engine.errors import Refused
from sapper_engine.rules.contract import Fields, Options, State
from sapper_engine.rules.odds import move_odds, prizes
from sapper_engine.rules.rules import Rules


class View:
    """Built from the rules and the public state, so there is nothing hidden in it to leak."""

    __slots__ = ("_rules", "_state", "eligible", "steps")

    def __init__(self, rules: Rules, state: State, steps: int) -> None:
        self._rules = rules
        self._state = state
        # How many moves have been made.
        self.steps = steps
        # The numbers of the moves on offer, ascending.
        self.eligible: tuple[int, ...] = rules.eligible(state)

    @property
    def game(self) -> str:
        return self._rules.name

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
    def names(self) -> tuple[str | int, ...]:
        """The name of every move there is, by its number."""
        return self._rules.names

    @property
    def shown(self) -> Fields:
        """What the game shows of its state."""
        return self._rules.show(self._state)

    @property
    def revealed(self) -> tuple[int, ...]:
        """On a board, the safe cells so far, ascending."""
        return self._rules.revealed(self._state)

    def chance(self, cell: int | str) -> Fraction:
        """The chance that an eligible move doesn't lose before the next choice.

        It is exact, unless the move has thousands of states of chance: then it is that of a fixed sample.
        """
        return prizes(self._rules, self._state, self._eligible(cell)).chance

    def quote_after(self, cell: int | str) -> int:
        """The quote after an eligible move that doesn't lose, as `odds` gives it, or 0 if that has none."""
        return move_odds(self._rules, self._state, self._eligible(cell)).prize or 0

    def cost(self, move: int | str) -> int:
        """The further stake that an eligible move takes."""
        return self._rules.cost(self._state, self._eligible(move))

    def __repr__(self) -> str:
        shown = {**self.options, "stake": self.stake, **self.shown, "quote": self.quote}
        shown |= {"revealed": self.revealed} if self.revealed else {}
        listed = ", ".join(f"{name}={value}" for name, value in shown.items())
        return f"View({self.game}, {listed}, eligible={self.eligible})"

    def _eligible(self, move: int | str) -> int:
        number = self._rules.number_of(move) if isinstance(move, str) else move
        if number not in self.eligible:
            raise Refused("bad_cell", f"{move!r} is not eligible in {self!r}")
        return number
