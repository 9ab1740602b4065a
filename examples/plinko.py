"""Plinko: a game without choices, whose every bounce has a scene.

sapper odds --game examples/plinko.py -o risk=all
sapper serve --game examples/plinko.py
"""

from fractions import Fraction

from sapper import Chance, Game, Grid, Option, Paid, Text, Tile

ROWS = 8
# For each risk, what the pockets pay, from the left.
POCKETS = [
    ["5", "2", "1.2", "0.9", "0.5", "0.9", "1.2", "2", "5"],
    ["12", "3", "1.3", "0.7", "0.4", "0.7", "1.3", "3", "12"],
    ["30", "4", "1.4", "0.3", "0.2", "0.3", "1.4", "4", "30"],
]


class Plinko(Game):
    """A ball falls through eight rows of pegs, and bounces left or right at each. Its pocket pays."""

    name = "plinko"
    options = {"risk": Option(range(3), default=1, labels=("low", "medium", "high"))}
    max_win = 30

    def start(self):
        # The rows that the ball has passed, and how often it went right.
        return 0, 0

    def node(self, ball):
        row, rights = ball
        if row < ROWS:
            return Chance([(1, (row + 1, rights)), (1, (row + 1, rights + 1))])
        return Paid(Fraction(POCKETS[self.risk][rights]))

    def show(self, ball):
        return {"row": ball[0], "rights": ball[1]}

    def scene(self, ball):
        row, rights = ball
        # A bounce is half a pocket wide, so the board has two columns to each pocket.
        width = 2 * ROWS + 1
        board = [
            Tile("·" if abs(x - ROWS) <= y and (x + y) % 2 == 0 else "", "dim")
            for y in range(ROWS)
            for x in range(width)
        ]
        prizes = POCKETS[self.risk]
        pockets = [Tile(f"{prize}×") for prize in prizes]
        if row < ROWS:
            board[row * width + ROWS - row + 2 * rights] = Tile("●")
            news = Text("The outer pockets pay the most", "dim")
        else:
            tone = "good" if Fraction(prizes[rights]) >= 1 else "bad"
            pockets[rights] = Tile(pockets[rights].text, tone)
            news = Text(f"The pocket pays {prizes[rights]}×", tone)
        return [Grid(board, width), Grid(pockets, ROWS + 1), news]
