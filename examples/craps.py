"""The pass line of craps, with 3-4-5× odds: a move that costs further stakes.

sapper odds --game examples/craps.py
sapper serve --game examples/craps.py
"""

from fractions import Fraction
from itertools import product
from typing import NamedTuple

from sapper import Chance, Choice, Game, Grid, Paid, Text, Tile

# The odds that may be taken behind each point, in stakes, and what each stake of them wins.
ODDS = {4: 3, 5: 4, 6: 5, 8: 5, 9: 4, 10: 3}
TRUE_ODDS = {4: 2, 5: Fraction(3, 2), 6: Fraction(6, 5), 8: Fraction(6, 5), 9: Fraction(3, 2), 10: 2}


class Table(NamedTuple):
    point: int | None = None
    odds: int = 0
    # The last roll, or none while the dice are in the air.
    dice: tuple[int, ...] = ()


class Craps(Game):
    """A first roll of 7 or 11 wins, and 2, 3 or 12 loses. Any other is the point, which wins if it comes
    again before a 7. You may back it with three to five more stakes, which are paid at true odds.
    """

    name = "craps"
    moves = ("odds", "roll")
    max_win = 13
    max_staked = 6
    usual_rows = (({}, "order=0:end"), ({}, "order=1:end"))

    def start(self):
        return Table()

    def node(self, table):
        if (prize := self.prize(table)) is not None:
            return Paid(prize)
        if table.dice and not table.point:
            point = sum(table.dice)
            moves = {"odds": Table(point, ODDS[point]), "roll": Table(point)}
            return Choice(moves, costs={"odds": ODDS[point]})
        return Chance((1, table._replace(dice=dice)) for dice in product(range(1, 7), repeat=2))

    def prize(self, table):
        """All that is paid back, once the last roll has decided the round."""
        total = sum(table.dice)
        if not table.point:
            return {7: 2, 11: 2, 2: 0, 3: 0, 12: 0}.get(total)
        return {table.point: 2 + table.odds * (1 + TRUE_ODDS[table.point]), 7: 0}.get(total)

    def canonical(self, table):
        # After the point is set, a roll that decides nothing is as good as none.
        return table._replace(dice=()) if table.point and self.prize(table) is None else table

    def show(self, table):
        return table._asdict()

    def scene(self, table):
        total, prize = sum(table.dice), self.prize(table)
        point = table.point or total
        points = [Tile(str(number), "chosen" if number == point else "dim") for number in ODDS]
        dice = [Tile("⚀⚁⚂⚃⚄⚅"[die - 1]) for die in table.dice] or [Tile(), Tile()]
        if prize is not None:
            news = Text(f"{total} wins", "good") if prize else Text(f"{total} loses", "bad")
        elif point:
            news = Text(f"Roll {point} before a 7" + f", with {table.odds}× odds" * bool(table.odds))
        else:
            news = Text("7 or 11 wins, and 2, 3 or 12 loses", "dim")
        return [Grid(points, columns=6, label="Point"), Grid(dice, columns=2), news]
