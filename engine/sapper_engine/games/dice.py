"""`dice`: one roll, at odds of the player's choosing."""

from fractions import Fraction
from typing import ClassVar

from sapper_engine.rules.contract import Chance, Game, Option, Paid

ROLLS = 10_001
ROLL = Chance((1, roll) for roll in range(ROLLS))
UNDER, OVER = 0, 1


class Dice(Game):
    """One roll, from 0.00 to 100.00. Choose your chance to win, and whether low or high rolls win.
    The smaller the chance, the larger the prize.
    """

    name = "dice"
    options: ClassVar = {
        "chance": Option(range(1, 99), default=50),
        "side": Option((UNDER, OVER), default=UNDER, labels=("under", "over")),
    }
    settings: ClassVar = {"rtp": Fraction("0.99")}
    usual_rows = tuple(({"chance": chance}, "first:end") for chance in (1, 10, 50, 98))

    def check(self) -> None:
        if self.rtp <= 0:
            raise ValueError("rtp must be above 0")

    @property
    def max_win(self) -> Fraction:
        return Fraction(self.rtp * ROLLS, 100 * self.chance)

    def start(self) -> None:
        return None

    def node(self, roll: int | None) -> Chance | Paid:
        return ROLL if roll is None else Paid(self.max_win if self.wins(roll) else 0)

    def show(self, roll: int | None) -> dict[str, float | None]:
        return {"roll": None if roll is None else roll / 100}

    def canonical(self, roll: int | None) -> int | None:
        """A roll is as good as the lowest, or as the highest."""
        return None if roll is None else 0 if self.wins(roll) == (self.side == UNDER) else ROLLS - 1

    def wins(self, roll: int) -> bool:
        return bool((roll if self.side == UNDER else ROLLS - 1 - roll) < 100 * self.chance)
