"""Keno: a board whose tiles are moves, and ten draws that `canonical` merges by their hits.

sapper odds --game examples/keno.py -o spots=all
sapper serve --game examples/keno.py
"""

from typing import NamedTuple

from sapper import Chance, Choice, Game, Grid, Option, Paid, Text, Tile

NUMBERS = range(1, 41)
BALLS = 10
# For so many spots, what so many hits pay.
PAYS = {
    2: {1: 1, 2: 10},
    3: {2: 4, 3: 34},
    4: {2: 2, 3: 8, 4: 90},
    5: {2: 1, 3: 4, 4: 25, 5: 320},
    6: {3: 3, 4: 12, 5: 110, 6: 1400},
}


class Card(NamedTuple):
    picked: frozenset[int] = frozenset()
    drawn: frozenset[int] = frozenset()


class Keno(Game):
    """Pick your spots among 40 numbers. Ten balls are drawn, and the more of them hit, the more you win."""

    name = "keno"
    options = {"spots": Option(tuple(PAYS), default=4)}
    moves = tuple(f"#{number}" for number in NUMBERS)
    max_win = 1400
    canonical_is_symmetry = True
    usual_rows = (({}, "first:end"),)

    def start(self):
        return Card()

    def node(self, card):
        picked, drawn = card
        if len(picked) < self.spots:
            return Choice({f"#{n}": Card(picked | {n}) for n in NUMBERS if n not in picked})
        if len(drawn) < BALLS:
            return Chance((1, Card(picked, drawn | {n})) for n in NUMBERS if n not in drawn)
        return Paid(PAYS[self.spots].get(len(picked & drawn), 0))

    def canonical(self, card):
        # Only the counts matter: let the picks be the lowest numbers, and the misses the highest.
        hits, misses = len(card.picked & card.drawn), len(card.drawn - card.picked)
        return Card(
            frozenset(NUMBERS[: len(card.picked)]), frozenset([*NUMBERS[:hits], *NUMBERS[::-1][:misses]])
        )

    def show(self, card):
        return {"picked": sorted(card.picked), "drawn": sorted(card.drawn)}

    def scene(self, card):
        picked, drawn = card
        tones = {**dict.fromkeys(drawn, "bad"), **dict.fromkeys(picked, "chosen")}
        tones |= dict.fromkeys(picked & drawn, "good")
        hits, pays = len(picked & drawn), PAYS[self.spots]
        if len(picked) < self.spots:
            news = Text(f"Pick {self.spots - len(picked)} more")
        else:
            tone = None if len(drawn) < BALLS else "good" if hits in pays else "bad"
            news = Text(f"{hits} of {self.spots} spots hit", tone)
        return [
            Grid([Tile(str(n), tones.get(n), move=f"#{n}") for n in NUMBERS], columns=8),
            news,
            Text("Hits pay " + ", ".join(f"{count}: {prize}×" for count, prize in pays.items()), "dim"),
        ]
