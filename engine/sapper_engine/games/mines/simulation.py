"""The audit of the mines games: one board a round, which every policy plays."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice, tee
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import special

from sapper_engine.games.mines import kernels
from sapper_engine.games.mines.cells import mask_of
from sapper_engine.games.mines.kernels import Masks
from sapper_engine.games.mines.players import Line, RandomCells, line_of
from sapper_engine.maths.policy import Policy, play_out
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import Words, drawer, words
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget, Table
from sapper_engine.simulation.crosscheck import Case, Edge, Traceable, Transcript, first_word
from sapper_engine.simulation.live_draw import IMPOSSIBLE, Classes, LiveDraw, Test
from sapper_engine.simulation.simulator import Batch, Simulation
from sapper_engine.simulation.streams import Script, Source

# As many boards as stay in the processor's cache.
_BATCH = 1 << 16
# With this many deals to a class, the chi-squared law holds far into its tail.
_PER_CLASS = 50
_MOST_CLASSES = 4096


class BoardSimulation(Simulation):
    # Whether only the number of revealed cells matters, and not which they are.
    cells_alike: ClassVar[bool]
    # How many boards there are. All are equally likely.
    boards: int

    @abstractmethod
    def deal(self, source: Source, boards: Masks) -> None:
        """Fill the array, as the game would."""

    @abstractmethod
    def rank(self, boards: Masks) -> tuple[Classes, NDArray[np.bool_]]:
        """Each board's place among all, and whether it is one of them."""

    @abstractmethod
    def edges(self, policies: Sequence[Policy]) -> Iterator[tuple[list[int], int]]:
        """The words that lead to each edge, and its bound."""

    def simulator(self, policies: Sequence[Policy], tables: Sequence[Table], budget: Budget) -> "Boards":
        return Boards(self, policies, tables)

    def live_draw(self, deals: int) -> "LiveBoards":
        return LiveBoards(self, deals)

    def base_target(self, policy: Policy) -> float | None:
        line, picks = line_of(self.rules, policy)
        return None if picks else self.rules.quote(mask_of(line)) / self.rules.stake

    def is_capped(self, state: State) -> bool:
        """A round also ends by itself when no cell is left that could be safe."""
        if self.rules.eligible(state) or not self.rules.quote(state):
            return False
        unrevealed = (cell for cell in range(len(self.rules.names)) if not state >> cell & 1)
        return any(self.rules.game.survival(state, cell)[0] for cell in unrevealed)


class ListedBoards(BoardSimulation):
    """A board is drawn from a list."""

    cells_alike = False

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.listed: Masks = np.array(rules.game.boards, np.uint64)
        self.boards = len(self.listed)

    def deal(self, source: Source, boards: Masks) -> None:
        kernels.feed(source, kernels.deal_listed, boards, self.listed)

    def rank(self, boards: Masks) -> tuple[Classes, NDArray[np.bool_]]:
        return np.searchsorted(self.listed, boards), np.isin(boards, self.listed)

    def edges(self, policies: Sequence[Policy]) -> Iterator[tuple[list[int], int]]:
        """Every board comes up, and so does every depth that a policy can reach."""
        return (([], first_word(place, self.boards)) for place in range(self.boards))


class ScatteredBoards(BoardSimulation):
    """A board's mines are drawn one by one."""

    cells_alike = True

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self._cells, self._mines = rules.game.cells, rules.game.mines
        self.boards = math.comb(self._cells, self._mines)

    def deal(self, source: Source, boards: Masks) -> None:
        kernels.feed(source, kernels.deal_scattered, boards, self._cells, self._mines)

    def rank(self, boards: Masks) -> tuple[Classes, NDArray[np.bool_]]:
        # The combinatorial number system: the k-th lowest mine, in cell c, adds C(c, k).
        ranks, laid = np.zeros((2, len(boards)), np.int64)
        for cell in range(self._cells):
            mined = (boards >> np.uint64(cell) & np.uint64(1)).astype(np.int64)
            laid += mined
            ranks += mined * np.array([math.comb(cell, k) for k in range(cell + 2)])[laid]
        return ranks, (laid == self._mines) & (np.bitwise_count(boards) == laid)

    def edges(self, policies: Sequence[Policy]) -> Iterator[tuple[list[int], int]]:
        """Boards on which each policy gets to each depth, the cap included; then each place of each mine."""
        cells = self._cells
        for line in dict.fromkeys(line_of(self.rules, policy)[0] for policy in policies):
            order = [*line, *(cell for cell in range(cells) if cell not in line)]
            for depth in range(len(line) + 1):
                mines = enumerate(sorted(order[depth : depth + self._mines]))
                # Each word is in the middle of its result.
                *lead, last = (first_word(2 * (cell - laid) + 1, 2 * (cells - laid)) for laid, cell in mines)
                yield lead, last
        for laid in range(self._mines):
            lead = list(islice(words("edges", "", laid), laid))
            yield from ((lead, first_word(place, cells - laid)) for place in range(cells - laid))


class Boards(Traceable):
    simulation: BoardSimulation

    def __init__(
        self, simulation: BoardSimulation, policies: Sequence[Policy], tables: Sequence[Table]
    ) -> None:
        super().__init__(simulation, policies)
        self._players: list[Line | RandomCells] = []
        for policy, table in zip(policies, tables, strict=True):
            line, picks = line_of(self.rules, policy)
            self._players.append(RandomCells(table, simulation.cells_alike) if picks else Line(line))
        # For each player's ends: the payout, and whether that is the cap.
        self._endings = [
            [(self.rules.quote(end), simulation.is_capped(end)) for end in player.ends]
            for player in self._players
        ]

    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch:
        batch = self.empty_batch()
        for start in range(0, rounds, _BATCH):
            boards = np.empty(min(_BATCH, rounds - start), np.uint64)
            self.simulation.deal(source, boards)
            traces = np.full((len(picks), 0 if log is None else len(boards), len(self.rules.names)), -1)
            for place, tally in enumerate(batch.tallies):
                paid = self._players[place].play(boards, picks[place], traces[place])
                for (payout, is_capped), count in zip(self._endings[place], paid, strict=True):
                    tally.count(payout, self.rules.stake, count)
                    tally.capped += count * is_capped
                tally.count(0, self.rules.stake, len(boards) - sum(paid))
            if log is not None:
                log += map(self._transcript, boards.tolist(), traces.swapaxes(0, 1).tolist())
        return batch

    def play_live(self, source: Words, picks: Sequence[Words]) -> Transcript:
        first, *copies = tee(source, 1 + len(picks))
        board = self.rules.tree.deal(drawer(first))
        ended = list(map(play_out, [Round(self.rules, copy) for copy in copies], self.policies, picks))
        return Transcript(
            board, tuple([tuple(r.moves) for r in ended]), tuple([(r.payout, r.staked) for r in ended])
        )

    def edges(self) -> tuple[list[Edge], int]:
        # A policy that picks at random takes its lowest cell, so that the boards steer it too.
        lowest = (Script.PLAIN,) * len(self.rules.names)
        found = [Edge(Case(tuple(lead), lowest), at) for lead, at in self.simulation.edges(self.policies)]
        return found, len(found)

    def _transcript(self, board: int, traces: list[list[int]]) -> Transcript:
        moves, outcomes = [], []
        for trace in traces:
            cells = [cell for cell in trace if cell >= 0]
            hit = next((place for place, cell in enumerate(cells, 1) if board >> cell & 1), None)
            moves.append(tuple(cells[:hit]))
            outcomes.append((0 if hit else self.rules.quote(mask_of(cells)), self.rules.stake))
        return Transcript(board, tuple(moves), tuple(outcomes))


class LiveBoards(LiveDraw):
    """A board's class is its rank, modulo the number of classes."""

    def __init__(self, simulation: BoardSimulation, deals: int) -> None:
        boards = simulation.boards
        classes = min(boards, _MOST_CLASSES, max(2, deals // _PER_CLASS))
        each, extra = divmod(boards, classes)
        super().__init__(simulation.rules, np.array([(each + (n < extra)) / boards for n in range(classes)]))
        self._simulation = simulation
        self._mined = np.zeros(len(self.rules.names), np.int64)

    def deal(self, source: Words) -> int:
        board: int = self.rules.tree.deal(drawer(source))
        return board

    def classify(self, dealt: Sequence[int]) -> Classes:
        boards = np.array(dealt, np.uint64)
        self._mined += [np.count_nonzero(boards & np.uint64(1 << cell)) for cell in range(len(self._mined))]
        ranks, legal = self._simulation.rank(boards)
        return np.where(legal, ranks % len(self.chances), IMPOSSIBLE)

    def _own_tests(self) -> list[Test]:
        """An exact binomial test of each cell. The most extreme one answers for all, by Bonferroni."""
        first = (self._simulation.rules.game.survival(0, cell) for cell in range(len(self._mined)))
        deals, mined, chances = (
            self.sorted,
            self._mined,
            np.array([1 - safe / total for safe, total in first]),
        )
        tails = np.minimum(special.bdtr(mined, deals, chances), special.bdtrc(mined - 1, deals, chances))
        due, chance = deals * chances[cell := tails.argmin()], chances[cell]
        score = (mined[cell] - due) / (math.sqrt(due * (1 - chance)) or 1)
        return [Test("cell frequencies", float(score), None, min(1.0, float(2 * len(tails) * tails[cell])))]
