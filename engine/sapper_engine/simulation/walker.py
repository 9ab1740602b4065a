"""One compiled loop that simulates any game and any stateless policy, from the policy's table of states."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from sapper_engine.maths.merges import check_policy_merges
from sapper_engine.maths.policy import Policy, play_out
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import Words
from sapper_engine.rules.memo import keep
from sapper_engine.rules.nodes import Node
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import MAX_DRAWS, Rules
from sapper_engine.rules.table import CHANCE, END, Budget, Table
from sapper_engine.simulation.compiling import Integers
from sapper_engine.simulation.crosscheck import MOST_WORDS, Case, Edge, Traceable, Transcript, first_word
from sapper_engine.simulation.forks import Forks, walk
from sapper_engine.simulation.simulator import Batch, Simulation, Simulator
from sapper_engine.simulation.streams import AHEAD, Source
from sapper_engine.statistics.tally import Tally

MOST_EDGES = 10_000
_MERGE_WORK = 50_000


class Walker(Traceable):
    """It plays one policy, from that policy's table."""

    def __init__(self, simulation: Simulation, policies: Sequence[Policy], table: Table) -> None:
        super().__init__(simulation, policies)
        self.table = table
        self.forks = Forks(table)
        self._sums: dict[int, list[int]] = {}
        self._mover = policies[0]
        self._live = _Merging(table) if table.has_merged or self.rules.deals_ahead else self.rules
        # For each state: what stopping there pays, and whether that is the cap.
        self.quotes = np.array(list(map(self.rules.micros, table.multipliers)))[np.array(table.prizes)]
        self._is_capped = (np.array(table.kinds) == END) & (self.quotes == self.rules.largest_payout)

    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch:
        forks, traced = self.forks, []
        arrays = forks.rows, forks.sums, forks.following, forks.tolls
        taken = np.zeros(len(forks.sums), np.int64)
        costly = [np.zeros((0, 2), np.int64)]
        position = 0, 0, 0, rounds if forks.numbers else 0
        while position[-1]:
            words, choices = source.peek(AHEAD), picks[0].peek(AHEAD)
            trace = np.full(0 if log is None else len(words) + len(choices), -1, np.int64)
            notes = np.empty((len(words) + len(choices) if self.table.costs else 0, 2), np.int64)
            position, used, picked, noted = walk(words, choices, arrays, taken, notes, trace, position)
            if position[1] > MAX_DRAWS:
                raise self.rules.endless(self.table.states[forks.numbers[position[0]]])
            source.consume(used)
            picks[0].consume(picked)
            if noted:
                costly.append(notes[:noted].copy())
            if log is not None:
                traced += trace[trace >= 0].tolist()
        if log is not None:
            edges = iter(traced)
            log += [self._transcript(edges) for _ in range(rounds)]
        forks.add_short_cuts(taken, rounds)
        return self.count(taken, np.concatenate(costly), rounds)

    def count(self, taken: Integers, costly: Integers, rounds: int) -> Batch:
        """From how often each edge was taken, and the last edge and further stakes of the rounds with any."""
        forks, staked, tally = self.forks, self.rules.stake + self.forks.opening_toll, Tally()
        last_edges = np.flatnonzero((forks.following == len(forks.numbers)) & (taken > 0))
        ends, counts = (
            (forks.landings[last_edges], taken[last_edges])
            if forks.numbers
            else (np.array([forks.opening]), np.array([rounds]))
        )
        plain = sums_by(self.quotes[ends], counts)
        costly_payouts = self.quotes[forks.landings[costly[:, 0]]]
        for further in np.unique(costly[:, 1]).tolist():
            for payout, times in sums_by(costly_payouts[costly[:, 1] == further], 1).items():
                tally.count(payout, staked + further, times)
                plain[payout] -= times
        for payout, times in plain.items():
            tally.count(payout, staked, times)
        tally.capped = int(counts[self._is_capped[ends] & (self.quotes[ends] > 0)].sum())
        return Batch([tally])

    def play_live(self, source: Words, picks: Sequence[Words]) -> Transcript:
        ended = play_out(Round(self._live, source), self.policies[0], picks[0])
        return Transcript(tuple(ended.path), tuple(ended.moves), ((ended.payout, ended.staked),))

    def walked_outcomes(self, path: tuple[int, ...], further: int) -> tuple[tuple[int, int], ...]:
        return ((self.quotes.item(path[-1]), self.rules.stake + further),)

    def check_merges(self) -> None:
        check_policy_merges(self.table, self._mover, _MERGE_WORK)

    def edges(self) -> tuple[list[Edge], int]:
        """Those of each chance that is reached, or else a fixed sample of them."""
        table, sources = self.table, self.forks.sources
        # One state can be in the table at several counts of moves.
        chances = {table.states[n]: n for n in reversed(self.forks.numbers) if table.kinds[n] == CHANCE}
        every = np.flatnonzero(np.isin(sources, list(chances.values())))
        edges, spent = {}, 0
        for place in random.Random(0).sample(range(len(every)), min(len(every), MOST_EDGES)):
            # The end of a chance's last outcome stands for 0, whose lower side is the last word.
            edges[place] = Edge(self._lead(sources.item(every[place])), self._end_word(every.item(place)))
            if (spent := spent + 2 * len(edges[place].lead.words)) > MOST_WORDS:
                break
        return [edges[place] for place in sorted(edges)], len(every)

    @cached_property
    def _first_edges(self) -> dict[int, int]:
        """The edge by which each state was found."""
        numbers, edges = np.unique(np.array(self.table.following), return_index=True)
        return dict(zip(numbers.tolist(), edges.tolist(), strict=True))

    def _lead(self, number: int) -> Case:
        """Words and picks that take a round to a state."""
        words: list[int] = []
        picks: list[int] = []
        while number:
            number = self.forks.sources.item(edge := self._first_edges[number])
            if self.table.kinds[number] == CHANCE:
                words.append(self._end_word(edge) - 1)
            elif len(self.table.edges(number)) > 1:
                picks.append(self._end_word(edge) - 1)
        return Case(tuple(words[::-1]), tuple(picks[::-1]))

    def _end_word(self, edge: int) -> int:
        """The least word past an edge's own. It is from the table, since the loop's arrays are on trial."""
        edges = self.table.edges(number := self.forks.sources.item(edge))
        if self.table.kinds[number] != CHANCE:
            return first_word(edges.index(edge) + 1, len(edges))
        if (sums := self._sums.get(number)) is None:
            sums = self._sums[number] = list(accumulate(self.table.labels[edges.start : edges.stop]))
        return first_word(sums[edges.index(edge)], sums[-1])

    @cached_property
    def _onward(self) -> dict[int, int]:
        return dict(zip(self.forks.numbers, self.forks.rows["onward"].tolist(), strict=True))

    def _transcript(self, traced: Iterator[int]) -> Transcript:
        table, onward = self.table, self._onward
        number, further, looked_up, path, moves = 0, 0, None, [], []
        while (first := table.firsts[number]) < (last := table.firsts[number + 1]):
            edge = first
            if number in onward:
                # Short cuts lead on to the fork that has the next edge of the trace.
                looked_up = next(traced) if looked_up is None else looked_up
                edge, looked_up = (
                    (looked_up, None) if first <= looked_up < last else (onward[number], looked_up)
                )
            if table.kinds[number] != CHANCE:
                path.append(number)
                moves.append(table.labels[edge])
                further += self.rules.micros(table.costs[edge]) if edge in table.costs else 0
            number = table.following[edge]
        path.append(number)
        states = tuple([table.states[each] for each in path])
        return Transcript(states, tuple(moves), self.walked_outcomes(tuple(path), further))


class Walked(Simulation):
    """Each policy draws only what its own moves call for."""

    shares_rounds = False
    states_at_other_stakes = 5_000

    def simulator(self, policies: Sequence[Policy], tables: Sequence[Table], budget: Budget) -> Simulator:
        return Walker(self, policies, *tables)


def sums_by(keys: Integers, counts: Integers | int) -> Counter[int]:
    distinct, places = np.unique(keys, return_inverse=True)
    sums = np.zeros(len(distinct), np.int64)
    np.add.at(sums, places, counts)
    return Counter(dict(zip(distinct.tolist(), sums.tolist(), strict=True)))


class _Merging(Rules):
    """The engine on the walker's states: it goes by the nodes, and merges each state that it meets."""

    def __init__(self, table: Table) -> None:
        rules = table.rules
        super().__init__(rules.variant, rules.tree, rules.options, rules.stake)
        self.start, self.deals_ahead = table.states[0], False
        self._merge = table.merge
        self._nodes: dict[State, Node] = {}

    def node(self, state: State) -> Node:
        if (node := self._nodes.get(state)) is None:
            node = super().node(state)
            node = replace(node, following=tuple(map(self._merge, node.following)))
            keep(self._nodes, state, node, 2 + len(node.following))
        return node
