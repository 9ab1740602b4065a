"""What a seeded server will deal, from the rules alone, so that a test can choose to win or lose."""

import hashlib
import hmac
import itertools


def boards(mines):
    squares = [(c, c + 1, c + 4, c + 5) for c in range(11) if c % 4 < 3]
    legal = [
        cells
        for cells in itertools.combinations(range(16), mines)
        if all(len(set(square) & set(cells)) != 3 for square in squares)
    ]
    return sorted(legal, key=lambda cells: sum(1 << cell for cell in cells))


THREE_MINES = boards(3)


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def mines_of(server_seed, client_seed=""):
    """The three-mine pattern board. No test seed meets the one word in ten million that is discarded."""
    word = int.from_bytes(hmac.digest(server_seed.encode(), f"{client_seed}:0:0".encode(), "sha256")[:4])
    return list(THREE_MINES[word * len(THREE_MINES) >> 32])


def seeds_where(wanted, client_seed="", name=""):
    """A source of server seeds, all different, whose boards `wanted` likes."""
    candidates = (sha256(f"{name}{number}") for number in itertools.count())
    return (seed for seed in candidates if wanted(mines_of(seed, client_seed))).__next__


def rigged(client_seed="", name=""):
    """Seeds on whose three-mine boards cells 0, 1 and 2 are safe and cell 15 is a mine."""
    return seeds_where(lambda mines: mines[0] > 2 and mines[2] == 15, client_seed, name)


# The quotes of a one-coin stake after revealing cell 0, and 0 to 2, from the reference table.
ONE_REVEAL = 1_192_037
THREE_REVEALS = 1_927_356
MINE = 15
