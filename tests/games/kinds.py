"""One game of each kind that the contract allows. They live only here, and are loaded as a user's file."""

from fractions import Fraction
from typing import NamedTuple

from sapper import Chance, Choice, Game, Option, Paid


class Climb(NamedTuple):
    floor: int = 0
    door: int | None = None
    trapped: bool = False


class Tower(Game):
    """Pick a door on every floor, and hope that it is not the trapped one."""

    name = "tower"
    options = {"doors": Option(range(2, 5), default=3)}
    settings = {"rtp": Fraction("0.98"), "floors": 9}
    moves = (0, 1, 2, 3)
    max_win = 1000

    def start(self):
        return Climb()

    def node(self, climb):
        if climb.trapped:
            return Paid(0)
        if climb.door is not None:
            outcomes = [Climb(climb.floor + 1)] * self.doors
            outcomes[climb.door] = Climb(climb.floor, trapped=True)
            return Chance((1, outcome) for outcome in outcomes)
        prize = self.rtp * Fraction(self.doors, self.doors - 1) ** climb.floor
        if climb.floor == self.floors:
            return Paid(prize)
        return Choice(
            {door: Climb(climb.floor, door) for door in range(self.doors)}, prize if climb.floor else None
        )

    def show(self, climb):
        return {"floor": climb.floor}


class Guess(Game):
    """A die is rolled. Is the next roll higher or lower? It starts with chance, and has named moves."""

    name = "guess"
    moves = ("higher", "lower")
    max_win = 216

    def start(self):
        return 0, None, Fraction("0.9"), 0

    def node(self, state):
        face, call, prize, wins = state
        if not prize or wins == 3:
            return Paid(prize)
        if not face:
            return Chance((1, (roll, None, prize, 0)) for roll in range(1, 7))
        winning = {"higher": range(face + 1, 7), "lower": range(1, face)}
        if call is None:
            return Choice(
                {call: (face, call, prize, wins) for call in winning if winning[call]},
                prize if wins else None,
            )
        raised = prize * 6 / len(winning[call])
        return Chance((1, (roll, None, raised * (roll in winning[call]), wins + 1)) for roll in range(1, 7))

    def show(self, state):
        return {"face": state[0], "parity": ["even", "odd"][state[0] % 2]}


class Coin(Game):
    """Call a coin. There is no choice after that."""

    name = "coin"
    options = {"side": Option((0, 1), default=0, labels=("heads", "tails"))}
    max_win = 2

    def start(self):
        return None

    def node(self, face):
        if face is None:
            return Chance([(1, 0), (1, 1)])
        return Paid(Fraction("1.94") * (face == self.side))

    def show(self, face):
        return {"face": face}


class Gauntlet(Game):
    """Pass three guards, boldly or with care. Banking is never allowed."""

    name = "gauntlet"
    moves = ("sneak", "charge")
    max_win = 8

    def start(self):
        return 0, Fraction(1), None

    def node(self, state):
        passed, prize, way = state
        if not prize or passed == 3:
            return Paid(prize)
        if way is None:
            return Choice({way: (passed, prize, way) for way in self.moves})
        wins, factor = (3, Fraction(5, 4)) if way == "sneak" else (2, Fraction(19, 10))
        return Chance([(wins, (passed + 1, prize * factor, None)), (4 - wins, (passed, 0, None))])


class Wheel(Game):
    """Spin up to four times. A spin can win in two ways."""

    name = "wheel"
    settings = {"slices": ((4, Fraction(0)), (4, Fraction("1.2")), (2, Fraction("2.4")))}
    moves = ("spin",)
    max_win = 40

    def start(self):
        return 0, Fraction(1), False

    def node(self, state):
        spins, prize, spinning = state
        if spinning:
            return Chance((width, (spins + 1, prize * factor, False)) for width, factor in self.slices)
        if not prize or spins == 4:
            return Paid(prize)
        return Choice({"spin": (spins, prize, True)}, bank=prize if spins else None)


class Flips(Game):
    """Choose, then flip 24 coins. It can be solved only because their order doesn't matter."""

    name = "flips"
    moves = ("steady", "wild")
    max_win = 2

    def start(self):
        return None, ()

    def node(self, state):
        mood, flips = state
        if mood is None:
            return Choice({mood: (mood, ()) for mood in self.moves})
        if len(flips) < 24:
            return Chance((1, (mood, (*flips, flip))) for flip in (0, 1))
        return Paid(Fraction(sum(flips), 13) if mood == "steady" else 2 * (sum(flips) > 12))

    def canonical(self, state):
        return state[0], tuple(sorted(state[1]))


class Lottery(Game):
    """Five numbers are drawn, and win if their sum is even. It has too many states to solve."""

    name = "lottery"
    max_win = 2

    def start(self):
        return ()

    def node(self, drawn):
        if len(drawn) < 5:
            return Chance((1, (*drawn, number)) for number in range(20))
        return Paid(0 if sum(drawn) % 2 else Fraction("1.8"))

    def show(self, drawn):
        return {"numbers": drawn}


class Maze(Game):
    """Take up to twelve turnings. It is too large to solve whole, but one way through it is not."""

    name = "maze"
    moves = tuple(range(10))
    max_win = 3

    def start(self):
        return (), "resting"

    def node(self, state):
        path, phase = state
        if phase == "walking":
            return Chance([(9, (path, "resting")), (1, ((), "lost"))])
        prize = Fraction(11, 10) ** len(path) * Fraction(95, 100)
        if phase == "lost" or len(path) == 12:
            return Paid(prize if path else 0)
        return Choice({turn: ((*path, turn), "walking") for turn in self.moves}, prize if path else None)

    def show(self, state):
        return {"path": state[0]}


class Cups(Game):
    """Find the ball. Its moves depend on an option, whose values are in no order."""

    name = "cups"
    options = {"cups": Option((3, 2, 4), default=3)}
    max_win = 4

    @property
    def moves(self):
        return ("left", *["middle", "other middle"][: self.cups - 2], "right")

    def start(self):
        return "hidden"

    def node(self, state):
        if state == "hidden":
            return Choice({move: move for move in self.moves})
        if state in self.moves:
            return Chance((1, cup == state) for cup in self.moves)
        return Paid(state * self.cups * Fraction("0.9"))


class Craps(Game):
    """The pass line. Its states repeat."""

    name = "craps"
    max_win = 2

    def start(self):
        return 0

    def node(self, point):
        if point in ("won", "lost"):
            return Paid(2 * (point == "won"))
        ends = {point: "won", 7: "lost"} if point else {7: "won", 11: "won", 2: "lost", 3: "lost", 12: "lost"}
        return Chance((6 - abs(roll - 7), ends.get(roll, point or roll)) for roll in range(2, 13))


class Retry(Game):
    """Try for double, as often as you like: most tries change nothing. Its choice repeats."""

    name = "retry"
    moves = ("try", "wait")
    max_win = 2

    def start(self):
        return "ready"

    def node(self, state):
        if state == "ready":
            return Choice({"try": "trying", "wait": "ready"}, bank=Fraction(1, 2))
        if state == "trying":
            return Chance([(2, "won"), (3, "lost"), (5, "ready")])
        return Paid(2 * (state == "won"))
