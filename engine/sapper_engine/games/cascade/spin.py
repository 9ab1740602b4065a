"""The rules of `cascade`: from a round's words to its transcript. Amounts are in line stakes."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from sapper_engine.chance import Words, below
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

Board = tuple[int, ...]

_CELLS = range(ROWS * REELS)


class Win(NamedTuple):
    line: int
    symbol: int
    length: int
    pay: int


class Stage(NamedTuple):
    sequence: int  # 0 is the paid one
    board: Board
    wins: list[Win]
    removed: list[int]
    multiplier: int
    payout: int
    awarded: int  # free sequences


def spin(paytable: Paytable, source: Words) -> list[Stage]:
    """A whole round."""
    stages = []
    room = CEILING * LINES
    sequence = free = 0
    while sequence <= free:
        ladder = paytable.ladders.free if sequence else paytable.ladders.base
        for depth, (board, wins, removed) in enumerate(_sequence(paytable, source)):
            multiplier = ladder[min(depth, len(ladder) - 1)]
            payout = min(room, multiplier * sum(win.pay for win in wins))
            room -= payout
            awarded = FREE_SEQUENCES if not free and board.count(paytable.bag) >= BAGS_NEEDED else 0
            free += awarded
            stages.append(Stage(sequence, board, wins, removed, multiplier, payout, awarded))
            if not room:
                return stages
        sequence += 1
    return stages


def _sequence(paytable: Paytable, source: Words) -> Iterator[tuple[Board, list[Win], list[int]]]:
    """Each board, with its wins and their cells. A board is drawn only when it is asked for."""
    board: Board = ()
    removed = list(_CELLS)
    for _ in range(MAX_STAGES):
        board = _refill(paytable, board, removed, source)
        wins = _wins(paytable, board)
        removed = sorted({cell for win in wins for cell in paytable.lines[win.line][: win.length]})
        yield board, wins, removed
        if not wins:
            return


def _refill(paytable: Paytable, board: Board, removed: list[int], source: Words) -> Board:
    """Let what is left fall, and draw the gaps: reel by reel, each from the top down."""
    after = list(_CELLS)
    for reel, bounds in enumerate(paytable.bounds):
        kept = [board[cell] for cell in _CELLS[reel::REELS] if cell not in removed]
        drawn = [bisect_right(bounds, below(source, bounds[-1])) for _ in range(ROWS - len(kept))]
        after[reel::REELS] = drawn + kept
    return tuple(after)


def _wins(paytable: Paytable, board: Board) -> list[Win]:
    wins = []
    for line, cells in enumerate(paytable.lines):
        symbol = board[cells[0]]
        fitting = (symbol, paytable.wild)
        length = 1
        while length < REELS and board[cells[length]] in fitting:
            length += 1
        if length >= SHORTEST_WIN and symbol != paytable.bag:
            wins.append(Win(line, symbol, length, paytable.symbols[symbol].pays[length - SHORTEST_WIN]))
    return wins
