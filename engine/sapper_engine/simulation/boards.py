"""The simulators for the mines games: one board a round, which every policy plays."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from sapper_engine.games.mines.cells import mask_of
from sapper_engine.games.mines.pattern import PatternRules
from sapper_engine.maths.policy import Policy, choices_in
from sapper_engine.rules.rules import Rules
from sapper_engine.simulation import kernels
from sapper_engine.simulation.kernels import Masks
from sapper_engine.simulation.model import Batch, Model, Results, Transcript, drive, is_capped
from sapper_engine.simulation.streams import Source, WordArray

# As many boards as stay in the processor's cache.
_BATCH = 1 << 16

# One policy's reveals and payout in each round.
_Plays = list[tuple[tuple[int, ...], int]]


def line_of(rules: Rules, policy: Policy) -> tuple[tuple[int, ...], bool]:
    """The cells that a policy reveals while none is a mine, and whether it ever picks at random.

    Where it does, this is the line of its lowest picks.
    """
    line: list[int] = []
    picks = False
    while choices := choices_in(rules, policy, mask_of(line), len(line)):
        line.append(choices[0])
        picks |= len(choices) > 1
    return tuple(line), picks


class _Line:
    """A safe reveal shows nothing else, so a policy without chance of its own always takes the same cells."""

    def __init__(self, rules: Rules, cells: tuple[int, ...]) -> None:
        self._rules = rules
        self._cells = cells
        self._mask = mask_of(cells)

    def play(self, boards: Masks, picks: Source, results: Results, log: _Plays | None) -> None:
        hit = boards & np.uint64(self._mask)
        lost = int(np.count_nonzero(hit))
        results.lose(lost)
        results.pay(self._rules, self._mask, len(boards) - lost)
        if log is not None:
            log += map(self._played, hit.tolist())

    def _played(self, hit: int) -> tuple[tuple[int, ...], int]:
        for place, cell in enumerate(self._cells):
            if hit >> cell & 1:
                return self._cells[: place + 1], 0
        return self._cells, self._rules.quote(self._mask)


class _Picker:
    """A policy that picks at random, as a table of what it picks from."""

    def __init__(self, rules: Rules, policy: Policy, by_size: bool) -> None:
        self._rules = rules
        self._by_size = by_size
        self._choices: Masks = np.zeros(rules.cells + 1 if by_size else 1 << rules.cells, np.uint64)
        # Thousands of states pay alike. Each is counted under the first of its kind.
        self._counted_as = np.zeros(len(self._choices), np.int64)
        kinds: dict[tuple[int, bool], int] = {}
        reached = {0}
        while reached:
            following: set[int] = set()
            for state in reached:
                cells = choices_in(rules, policy, state, state.bit_count())
                key = state.bit_count() if by_size else state
                if not cells:
                    kind = rules.quote(state), is_capped(rules, state)
                    self._counted_as[key] = kinds.setdefault(kind, key)
                elif by_size:
                    # Cells are all alike here, so it picks from all that are left.
                    self._choices[key] = (1 << rules.cells) - 1
                    following.add(2 * state + 1)
                else:
                    self._choices[key] = mask_of(cells)
                    following.update([state | 1 << cell for cell in cells])
            reached = following

    def play(self, boards: Masks, picks: Source, results: Results, log: _Plays | None) -> None:
        paid = np.zeros(len(self._choices), np.int64)
        trace = np.full((0 if log is None else len(boards), self._rules.cells), -1, np.int64)
        drive(
            picks,
            len(boards),
            lambda words, done: kernels.pick_cells(
                words, done, boards, self._choices, self._by_size, self._counted_as, paid, trace
            ),
        )
        results.lose(len(boards) - int(paid.sum()))
        for key in np.flatnonzero(paid).tolist():
            results.pay(self._rules, (1 << key) - 1 if self._by_size else key, int(paid[key]))
        if log is not None:
            log += map(self._played, boards.tolist(), trace.tolist())

    def _played(self, board: int, trace: list[int]) -> tuple[tuple[int, ...], int]:
        cells = tuple(cell for cell in trace if cell >= 0)
        return cells, 0 if board & mask_of(cells) else self._rules.quote(mask_of(cells))


class Boards(Model):
    # Whether only the number of revealed cells matters, and not which they are.
    cells_alike: ClassVar[bool]

    def __init__(self, rules: Rules, policies: Sequence[Policy]) -> None:
        super().__init__(rules, policies)
        self._players: list[_Line | _Picker] = []
        for policy in policies:
            line, picks = line_of(rules, policy)
            self._players.append(_Picker(rules, policy, self.cells_alike) if picks else _Line(rules, line))

    @abstractmethod
    def deal(self, words: WordArray, done: int, boards: Masks) -> tuple[int, int]:
        """A kernel that fills `boards`."""

    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch:
        results = [Results() for _ in self._players]
        for start in range(0, rounds, _BATCH):
            boards = self._dealt(source, min(_BATCH, rounds - start))
            logs: list[_Plays] = [[] for _ in self._players]
            for player, own_picks, result, own_log in zip(self._players, picks, results, logs, strict=True):
                player.play(boards, own_picks, result, None if log is None else own_log)
            if log is not None:
                for board, *plays in zip(boards.tolist(), *logs, strict=True):
                    log.append(Transcript(board, *zip(*plays, strict=True)))
        return Batch(results, Counter())

    def _dealt(self, source: Source, count: int) -> Masks:
        boards = np.empty(count, np.uint64)
        drive(source, count, lambda words, done: self.deal(words, done, boards))
        return boards


class ListedBoards(Boards):
    cells_alike = False

    def __init__(self, rules: PatternRules, policies: Sequence[Policy]) -> None:
        super().__init__(rules, policies)
        self._listed: Masks = np.array(rules.game.boards, np.uint64)

    def deal(self, words: WordArray, done: int, boards: Masks) -> tuple[int, int]:
        return kernels.deal_listed(words, done, self._listed, boards)


class ScatteredBoards(Boards):
    cells_alike = True

    def deal(self, words: WordArray, done: int, boards: Masks) -> tuple[int, int]:
        return kernels.deal_scattered(words, done, self.rules.cells, self.rules.options["mines"], boards)
