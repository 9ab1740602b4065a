"""`towers`: one trap on each floor."""

from fractions import Fraction
from typing import ClassVar, NamedTuple

from sapper_engine import formats
from sapper_engine.rules.contract import Chance, Choice, Game, Option, Paid
from sapper_engine.rules.scene import Grid, Part, Tile


class Climb(NamedTuple):
    floor: int = 0
    door: int | None = None  # opened: still to be looked behind, or the trap's
    trapped: bool = False


class Towers(Game):
    """Climb the tower, one floor at a time. One door on each floor hides a trap, and the others lead up.
    Bank on any floor that you have reached. The fewer the doors, the faster the prize grows.
    """

    name = "towers"
    options: ClassVar = {"doors": Option(range(2, 5), default=3)}
    settings: ClassVar = {"rtp": Fraction("0.98"), "floors": 9}
    moves = (0, 1, 2, 3)
    move_noun = "door"
    usual_rows = (
        ({"doors": 2}, "first:1"),
        ({"doors": 3}, "first:3"),
        ({"doors": 3}, "first:end"),
        ({"doors": 4}, "first:end"),
    )

    def check(self) -> None:
        if self.rtp <= 0:
            raise ValueError("rtp must be above 0")
        if not 1 <= self.floors <= 16:
            raise ValueError("floors must be 1 to 16")

    @property
    def max_win(self) -> Fraction:
        return self.prize(self.floors)

    def start(self) -> Climb:
        return Climb()

    def node(self, climb: Climb) -> Chance | Choice | Paid:
        if climb.trapped:
            return Paid(0)
        if climb.door is not None:
            # The draw is the trap's door.
            behind = [Climb(climb.floor + 1)] * self.doors
            behind[climb.door] = climb._replace(trapped=True)
            return Chance((1, outcome) for outcome in behind)
        if climb.floor == self.floors:
            return Paid(self.prize(climb.floor))
        doors = {door: Climb(climb.floor, door) for door in range(self.doors)}
        return Choice(doors, bank=self.prize(climb.floor) if climb.floor else None)

    def show(self, climb: Climb) -> dict[str, int]:
        return {"floor": climb.floor}

    def scene(self, climb: Climb) -> list[Part] | None:
        if climb.door is not None and not climb.trapped:
            return None
        tiles = []
        for floor in reversed(range(self.floors)):
            prize = formats.prize(self.prize(floor + 1))
            tiles += [Tile(prize, "good" if floor + 1 == climb.floor else "dim")]
            tiles += [self._door(climb, floor, door) for door in range(self.doors)]
        return [Grid(tiles, 1 + self.doors)]

    def _door(self, climb: Climb, floor: int, door: int) -> Tile:
        if floor != climb.floor:
            return Tile("-" if floor < climb.floor else "", "dim")
        return Tile("trap", "bad") if door == climb.door else Tile(move=door)

    def prize(self, floor: int) -> Fraction:
        return Fraction(self.rtp) * Fraction(self.doors, self.doors - 1) ** floor
