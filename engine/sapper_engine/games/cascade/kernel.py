"""`cascade` at speed, written apart from its plain rules so that each checks the other.

The plain rules walk each line. Here a symbol is a bitboard, one bit a cell with the reels side by side, and
one look-up in a table over all 2¹⁵ bitboards gives its wins on every line at once.
"""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sapper_engine.games.cascade.paytable import (
    BAGS_NEEDED,
    CEILING,
    FREE_SEQUENCES,
    LINES,
    MAX_STAGES,
    REELS,
    ROWS,
    SHORTEST_WIN,
    Paytable,
)
from sapper_engine.games.cascade.spin import Stage, Win
from sapper_engine.simulation.compiling import Integers, compiled
from sapper_engine.simulation.streams import Source, WordArray

Bytes = NDArray[np.uint8]

CELLS = REELS * ROWS
LENGTHS = REELS - SHORTEST_WIN + 1
TOP = CEILING * LINES
LONGEST_ROUND = (1 + FREE_SEQUENCES) * MAX_STAGES
# A round is begun only with this many words left: twice what the longest needs without a discard.
RESERVE = 2 * LONGEST_ROUND * CELLS
TOTAL, FIRST_BOARD, LATER_STAGES, FREE = range(4)
FEATURES, STAGE_LIMITS = range(2)
# A logged stage is five figures, then the board, then each line's winning length.
BOARD = 5
RUNS = BOARD + CELLS
TRACE_WIDTH = RUNS + LINES


class Machine(NamedTuple):
    """A paytable as look-up tables."""

    totals: Integers  # [reel]: its whole weight
    strips: Bytes  # [reel, draw]: the symbol
    runs: Bytes  # [bitboard, line]: the length of its win, or 0
    lengths: Bytes  # [bitboard, length − 3]: how many lines win with it
    covered: NDArray[np.uint16]  # [bitboard]: the cells of all its wins
    starts: Integers  # [line]: its row on the first reel
    pays: Integers  # [symbol, length − 3]
    ladders: Integers  # [free?, depth]
    wild: int
    bag: int


class Counts(NamedTuple):
    """Amounts are in line stakes."""

    payouts: Integers  # [TOTAL or a part, amount]: rounds
    paid: Integers  # [free?, depth]: the amount paid by stages that deep
    chains: Integers  # [free?, winning stages]: sequences
    exposure: Integers  # [symbol, length − 3]: wins, each counted by its multiplier
    events: Integers  # [FEATURES or STAGE_LIMITS]: rounds


def machine(paytable: Paytable) -> Machine:
    design = paytable.design
    weights = np.array([symbol.weights for symbol in design.symbols], np.int64).T
    totals = weights.sum(axis=1)
    strips = np.zeros((REELS, totals.max()), np.uint8)
    for reel in range(REELS):
        strips[reel, : totals[reel]] = np.repeat(np.arange(len(design.symbols)), weights[reel])

    bitboards = np.arange(1 << CELLS, dtype=np.uint16)
    runs = np.zeros((1 << CELLS, LINES), np.uint8)
    covered = np.zeros_like(bitboards)
    for line, rows in enumerate(design.lines):
        for length in range(SHORTEST_WIN, REELS + 1):
            bits = sum(1 << (reel * ROWS + rows[reel]) for reel in range(length))
            filled = bitboards & bits == bits
            runs[filled, line] = length
            covered[filled] |= bits
    lengths = np.stack([(runs == SHORTEST_WIN + k).sum(axis=1, dtype=np.uint8) for k in range(LENGTHS)], 1)

    pays = np.array([symbol.pays or (0,) * LENGTHS for symbol in design.symbols], np.int64)
    steps = (design.ladders.base, design.ladders.free)
    ladders = np.array([np.pad(ladder, (0, MAX_STAGES - len(ladder)), "edge") for ladder in steps], np.int64)
    starts = np.array([rows[0] for rows in design.lines], np.int64)
    return Machine(totals, strips, runs, lengths, covered, starts, pays, ladders, paytable.wild, paytable.bag)


def counts_of(paytable: Paytable, flat: Integers | None = None) -> Counts:
    """Zeros, or the counts that `flatten` has made into one array, so that they can be added up."""
    shapes = ((4, TOP + 1), (2, MAX_STAGES), (2, MAX_STAGES + 1), (len(paytable.symbols), LENGTHS), (2,))
    *starts, size = accumulate(map(math.prod, shapes))
    parts = np.split(np.zeros(size, np.int64) if flat is None else flat, starts)
    return Counts(*map(np.reshape, parts, shapes))


def flatten(counts: Counts) -> Integers:
    return np.concatenate(counts, axis=None)


def run(m: Machine, source: Source, rounds: int, counts: Counts) -> None:
    """Play rounds, and count them."""
    untraced = np.zeros((0, TRACE_WIDTH), np.int64)
    while rounds:
        played, used, _ = _play(m, source.peek(RESERVE), rounds, counts, untraced)
        source.consume(used)
        rounds -= played


def trace(m: Machine, source: Source, counts: Counts) -> list[Stage]:
    """Play one round through the same compiled code, and write it down as the plain rules would."""
    log = np.empty((LONGEST_ROUND, TRACE_WIDTH), np.int64)
    _, used, logged = _play(m, source.peek(RESERVE), 1, counts, log)
    source.consume(used)
    bits = [reel * ROWS + row for row in range(ROWS) for reel in range(REELS)]
    stages = []
    for row in log[:logged].tolist():
        sequence, multiplier, payout, awarded, gaps = row[:BOARD]
        wins = []
        for line, length in enumerate(row[RUNS:]):
            if length:
                symbol = row[BOARD + m.starts[line]]
                wins.append(Win(line, symbol, length, int(m.pays[symbol, length - SHORTEST_WIN])))
        board = tuple(row[BOARD + bit] for bit in bits)
        removed = [cell for cell, bit in enumerate(bits) if gaps >> bit & 1]
        stages.append(Stage(sequence, board, wins, removed, multiplier, payout, awarded))
    return stages


@compiled
def _play(m: Machine, words: WordArray, rounds: int, counts: Counts, log: Integers) -> tuple[int, int, int]:
    """Play while the words last. Gives the rounds played, the words used and the stages logged."""
    board = np.zeros(CELLS, np.int64)
    bitboards = np.zeros(len(m.pays), np.int64)
    played = at = logged = 0
    while played < rounds and at + RESERVE <= len(words):
        total = first = base = sequence = last = 0
        limited = False
        while sequence <= last and total < TOP:
            free = min(sequence, 1)
            gaps, chain = (1 << CELLS) - 1, 0
            while gaps and chain < MAX_STAGES and total < TOP:
                at = _drop(m.totals, m.strips, board, gaps, words, at)
                bags = _sort(board, bitboards, m.bag)
                multiplier = m.ladders[free, chain]
                gaps = pay = 0
                for row in range(ROWS):
                    symbol = board[row]
                    fitting = bitboards[symbol] | bitboards[m.wild]
                    # A symbol that is twice on the first reel is paid once.
                    if symbol != m.bag and m.covered[fitting] & ~gaps:
                        gaps |= m.covered[fitting]
                        for k in range(LENGTHS):
                            hits = m.lengths[fitting, k] * multiplier
                            counts.exposure[symbol, k] += hits
                            pay += hits * m.pays[symbol, k]
                pay = min(pay, TOP - total)
                total += pay
                awarded = FREE_SEQUENCES if bags >= BAGS_NEEDED and last == 0 else 0
                last += awarded
                if len(log):
                    _record(m, log[logged], board, bitboards, (sequence, multiplier, pay, awarded, gaps))
                    logged += 1
                counts.paid[free, chain] += pay
                if sequence == 0:
                    first, base = first if chain else pay, total
                chain += gaps != 0
            counts.chains[free, chain] += 1
            limited |= chain == MAX_STAGES
            sequence += 1
        for part, amount in enumerate((total, first, base - first, total - base)):
            counts.payouts[part, amount] += 1
        counts.events[FEATURES] += last != 0
        counts.events[STAGE_LIMITS] += limited
        played += 1
    return played, at, logged


@njit(inline="always")
def _drop(totals: Integers, strips: Bytes, board: Integers, gaps: int, words: WordArray, at: int) -> int:
    """Close the gaps from above, and draw what is missing. Gives the next word's place."""
    for reel in range(REELS):
        top = reel * ROWS
        floor = top + ROWS
        for cell in range(top + ROWS - 1, top - 1, -1):
            if not gaps >> cell & 1:
                floor -= 1
                board[floor] = board[cell]
        total = totals[reel]
        while top < floor:
            if at == len(words):
                raise ValueError("the words ran out within a round")
            product = np.int64(words[at]) * total
            at += 1
            low = product & 0xFFFFFFFF
            # The first test spares nearly every draw a division.
            if low >= total or low >= (1 << 32) % total:
                board[top] = strips[reel, product >> 32]
                top += 1
    return at


@njit(inline="always")
def _sort(board: Integers, bitboards: Integers, bag: int) -> int:
    """Fill in each symbol's bitboard, and count the bags."""
    for symbol in range(len(bitboards)):
        bitboards[symbol] = 0
    bags = 0
    for cell in range(CELLS):
        bitboards[board[cell]] |= 1 << cell
        bags += board[cell] == bag
    return bags


@compiled
def _record(m: Machine, row: Integers, board: Integers, bitboards: Integers, head: tuple[int, ...]) -> None:
    for column in range(BOARD):
        row[column] = head[column]
    for cell in range(CELLS):
        row[BOARD + cell] = board[cell]
    for line in range(LINES):
        row[RUNS + line] = 0
        for symbol in range(len(bitboards)):
            if m.pays[symbol, 0]:
                row[RUNS + line] += m.runs[bitboards[symbol] | bitboards[m.wild], line]
