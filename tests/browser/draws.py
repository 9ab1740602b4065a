"""What seeds give, written from the manual alone, so that a test can choose its round."""

import hashlib
import hmac
import itertools
import struct
from functools import cache

SQUARES = [0b110011 << corner for corner in (0, 1, 2, 4, 5, 6, 8, 9, 10)]
# From the manual. No step's chance is under 0.7 or over 0.9.
HOLDS, SLIPS, RAINS = 0.7 * 2**32, 0.9 * 2**32, 30_064_771
TENTH = range(3_435_973_837, 4_166_118_277)


def words(server_seed, client_seed):
    for block in itertools.count():
        digest = hmac.digest(server_seed.encode(), f"{client_seed}:0:{block}".encode(), "sha256")
        yield from struct.unpack(">8I", digest)


def table_seed(client_seeds):
    return "|".join(hashlib.sha256(seed.encode()).hexdigest() for seed in client_seeds)


def below(words, n):
    return next(word * n >> 32 for word in words if word * n % 2**32 >= 2**32 % n)


@cache
def _legal(mines):
    boards = (board for board in range(1 << 16) if board.bit_count() == mines)
    return [board for board in boards if all((board & square).bit_count() != 3 for square in SQUARES)]


def pattern(words, mines=3):
    board = _legal(mines)[below(words, len(_legal(mines)))]
    return [cell for cell in range(16) if board >> cell & 1]


def classic(words, cells=25, mines=3):
    left = list(range(cells))
    return sorted(left.pop(below(words, len(left))) for _ in range(mines))


def drawing(total, *wanted):
    """Whether words give these draws below `total`. Each is a number, or a range of them."""
    return lambda words: all(below(words, total) in ([one] if type(one) is int else one) for one in wanted)


def climbs(*steps):
    """Whether words make a ladder's steps go so: each is "dry", "rain" (of 0.10×) or "slip"."""

    def fits(words, step):
        if step == "slip":
            return next(words) > SLIPS
        if next(words) >= HOLDS:
            return False
        return next(words) >= RAINS if step == "dry" else next(words) < RAINS and next(words) in TENTH

    return lambda words: all(fits(words, step) for step in steps)
