from sapper import Chance, Game, Paid


class Balls(Game):
    """Five balls of twelve are drawn, and even ones hit. Twins list their outcomes in other orders."""

    name = "balls"
    max_win = 9

    def start(self):
        return frozenset()

    def node(self, drawn):
        if len(drawn) < 5:
            return Chance((1, drawn | {ball}) for ball in range(12) if ball not in drawn)
        return Paid((0, 0, 0, 1, 4, 9)[self.hits(drawn)])

    def canonical(self, drawn):
        hits = self.hits(drawn)
        return frozenset([*range(0, 2 * hits, 2), *range(1, 2 * (len(drawn) - hits), 2)])

    def hits(self, drawn):
        return sum(ball % 2 == 0 for ball in drawn)
