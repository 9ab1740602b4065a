"""The rules of `cascade`: what a board pays, and what follows it. Amounts are in line stakes."""

from bisect import bisect_right
from typing import NamedTuple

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
from sapper_engine.rules.contract import Draw
from sapper_engine.rules.draw import Words, drawer

Board = tuple[int, ...]

GAP = -1
_CELLS = range(ROWS * REELS)
_EMPTY = (GAP,) * len(_CELLS)
# Gaps are drawn reel by reel, each from the top down.
DRAW_ORDER = [cell for reel in range(REELS) for cell in _CELLS[reel::REELS]]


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


class Spin(NamedTuple):
    """A round so far. It has ended once it has no board."""

    board: Board = _EMPTY
    sequence: int = 0
    depth: int = 0
    free: int = 0
    paid: int = 0


def spin(paytable: Paytable, source: Words) -> list[Stage]:
    """A whole round."""
    return deal(paytable, drawer(source))


def deal(paytable: Paytable, draw: Draw) -> list[Stage]:
    stages, state = [], Spin()
    while board := list(state.board):
        for cell in DRAW_ORDER:
            if board[cell] == GAP:
                bounds = paytable.bounds[cell % REELS]
                board[cell] = bisect_right(bounds, draw(bounds[-1]))
        stage, state = pay(paytable, state, tuple(board))
        stages.append(stage)
    return stages


def pay(paytable: Paytable, state: Spin, board: Board) -> tuple[Stage, Spin]:
    """What the board pays once its gaps are filled, and the round after it."""
    _, sequence, depth, free, paid = state
    wins = _wins(paytable, board)
    removed = sorted({cell for win in wins for cell in paytable.lines[win.line][: win.length]})
    ladder = paytable.ladders.free if sequence else paytable.ladders.base
    multiplier = ladder[min(depth, len(ladder) - 1)]
    payout = min(CEILING * LINES - paid, multiplier * sum(win.pay for win in wins))
    awarded = FREE_SEQUENCES if not free and board.count(paytable.bag) >= BAGS_NEEDED else 0
    stage = Stage(sequence, board, wins, removed, multiplier, payout, awarded)
    free, paid = free + awarded, paid + payout
    if paid < CEILING * LINES and wins and depth + 1 < MAX_STAGES:
        return stage, Spin(_fallen(board, removed), sequence, depth + 1, free, paid)
    if paid < CEILING * LINES and sequence < free:
        return stage, Spin(_EMPTY, sequence + 1, 0, free, paid)
    return stage, Spin((), paid=paid)


def _fallen(board: Board, removed: list[int]) -> Board:
    after = list(_CELLS)
    for reel in range(REELS):
        kept = [board[cell] for cell in _CELLS[reel::REELS] if cell not in removed]
        after[reel::REELS] = [GAP] * (ROWS - len(kept)) + kept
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
