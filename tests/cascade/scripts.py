"""Words that draw chosen symbols, and paytables for tests.

A symbol is its initial: Flag, Shovel, Pickaxe, Helmet, Lantern, Emerald, Ruby, Diamond, Wild and Bag.
"""

import json

import numpy as np

from sapper_engine.games.cascade import shipped
from sapper_engine.games.cascade.paytable import Paytable

DIG = shipped.paytables()["dig-2"]
LETTERS = "FSPHLERDWB"


def falling(*reels):
    """The words for what falls into each reel, from the top down."""
    words = []
    for reel, letters in enumerate(reels):
        weights = [symbol.weights[reel] for symbol in DIG.symbols]
        for index in map(LETTERS.index, letters):
            middle = sum(weights[:index]) + weights[index] / 2 + 0.25
            words.append(int(middle / sum(weights) * 2**32))
    return words


def board(rows):
    """The words for a whole board, written as three rows."""
    return falling(*zip(*rows.split(), strict=True))


def drawn(cells):
    letters = "".join(LETTERS[symbol] for symbol in cells)
    return f"{letters[:5]} {letters[5:10]} {letters[10:]}"


class Script:
    """Fixed words for the compiled loop, which wants to see more of them than it uses."""

    def __init__(self, words):
        self.words = np.array(words, np.uint32)
        self.used = 0

    def peek(self, at_least):
        return np.pad(self.words[self.used :], (0, at_least))

    def consume(self, count):
        self.used += count


def paytable_of(symbols, base=(1, 2, 3, 4), free=(2, 3, 4, 6)):
    """`symbols` maps names to (weights, pays). The lines are the shipped ones."""
    rows = ",".join(
        f'{{name="{name}", weights={list(weights)}, pays={list(pays)}}}'
        for name, (weights, pays) in symbols.items()
    )
    return Paytable(
        f'name="trial"\nsymbols=[{rows}]\nlines={json.dumps(DIG.design.lines)}\n'
        f"ladders={{base={list(base)}, free={list(free)}}}"
    )
