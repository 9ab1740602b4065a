"""The rules written a second time, slowly and plainly. Nothing here comes from the engine."""

import json
import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from pathlib import Path

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text(encoding="utf-8"))
COIN = 1_000_000
SQUARES = [{corner, corner + 1, corner + 4, corner + 5} for corner in (0, 1, 2, 4, 5, 6, 8, 9, 10)]


@cache
def legal_boards(mines):
    boards = map(frozenset, combinations(range(16), mines))
    return [board for board in boards if all(len(board & square) != 3 for square in SQUARES)]


def support(mines, revealed):
    return [board for board in legal_boards(mines) if board.isdisjoint(revealed)]


def pattern_quote(mines, size, stake=COIN):
    return math.floor(Fraction(96, 100) * stake * len(legal_boards(mines)) / size)


def pattern_choices(mines, revealed, cap=1000):
    """Each eligible cell, with the size of the support after it."""
    boards = support(mines, revealed)
    sizes = {cell: sum(cell not in board for board in boards) for cell in range(16) if cell not in revealed}
    pot = Fraction(96, 100) * len(legal_boards(mines))
    return {cell: size for cell, size in sizes.items() if size and pot / size <= cap}


def classic_multiplier(cells, mines, reveals, rake=Fraction(5, 1000), per_round=False):
    fair = Fraction(math.comb(cells, reveals), math.comb(cells - mines, reveals))
    return fair * (1 - rake) ** (min(reveals, 1) if per_round else reveals)


TARGETS = [110, 125, 145, 175, 210, 260, 325, 410, 520, 660, 820, 1000]
RAIN = Fraction(30_064_771, 2**32)
TIERS = {5: 3_435_973_837, 10: 4_166_118_277, 25: 4_286_377_361, 100: 4_294_537_799, 900: 2**32}


def ladder_quote(stake, step, rain):
    cents = Fraction(stake, 10_000) * min(1000, TARGETS[step - 1] + rain) / 100
    return math.floor(cents + Fraction(1, 2)) * 10_000


def ladder_rains(step, rain):
    """The Rain held after a success that reaches `step`, with its chance."""
    if TARGETS[step - 1] + rain >= 1000:
        return {rain: 1}
    lows = [0, *TIERS.values()]
    wet = {rain + tier: RAIN * (TIERS[tier] - low) / 2**32 for tier, low in zip(TIERS, lows, strict=False)}
    return {rain: 1 - RAIN, **wet}


def ladder_threshold(stake, step, rain):
    held = ladder_quote(stake, step, rain) if step else Fraction(97, 100) * stake
    expected = sum(p * ladder_quote(stake, step + 1, wet) for wet, p in ladder_rains(step + 1, rain).items())
    return min(2**32, math.ceil(Fraction(2**32 * held) / expected))


def ladder_payouts(stake, exit_step, step=0, rain=0):
    """Every path, one by one."""
    if step and (step == exit_step or TARGETS[step - 1] + rain >= 1000):
        return {ladder_quote(stake, step, rain): 1}
    success = Fraction(ladder_threshold(stake, step, rain), 2**32)
    payouts = Counter({0: 1 - success})
    for wet, chance in ladder_rains(step + 1, rain).items():
        for payout, later in ladder_payouts(stake, exit_step, step + 1, wet).items():
            payouts[payout] += success * chance * later
    return payouts
