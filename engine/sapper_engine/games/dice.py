"""`dice`: one roll, at odds of the player's choosing."""

from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from sapper_engine.formats import prize
from sapper_engine.rules.contract import Chance, Game, Option, Paid
from sapper_engine.rules.scene import Grid, Part, Text, Tile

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

    @cached_property
    def max_win(self) -> Fraction:
        return Fraction(self.rtp * ROLLS, 100 * self.chance)

    def start(self) -> None:
        return None

    def node(self, roll: int | None) -> Chance | Paid:
        return ROLL if roll is None else Paid(self.max_win if self.wins(roll) else 0)

    def show(self, roll: int | None) -> dict[str, float | None]:
        return {"roll": None if roll is None else roll / 100}

    def scene(self, roll: int | None) -> list[Part]:
        die = Tile("?") if roll is None else Tile(f"{roll / 100:.2f}", "good" if self.wins(roll) else "bad")
        winning = f"under {self.chance}.00" if self.side == UNDER else f"over {100 - self.chance}.00"
        return [Grid([die], 1, "Roll"), Text(f"A roll {winning} pays {prize(self.max_win)}.")]

    def canonical(self, roll: int | None) -> int | None:
        """A roll is as good as the lowest, or as the highest."""
        return None if roll is None else 0 if self.wins(roll) == (self.side == UNDER) else ROLLS - 1

    def wins(self, roll: int) -> bool:
        return bool((roll if self.side == UNDER else ROLLS - 1 - roll) < 100 * self.chance)
