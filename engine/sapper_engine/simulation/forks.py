"""A policy's table as the compiled loop reads it, and that loop.

A fork is a state in which a word is drawn: a chance, or a policy's random pick. Other moves are skipped.
"""

from typing import Any

import numpy as np

from sapper_engine.rules.draw import WORD
from sapper_engine.rules.rules import MAX_DRAWS
from sapper_engine.rules.table import CHANCE, Table
from sapper_engine.simulation.compiling import ONE, Integers, compiled, unsigned
from sapper_engine.simulation.crosscheck import first_word
from sapper_engine.simulation.streams import WordArray

# Of short cuts in a row, so that the loop needn't ask at each whether the words have run out.
_LONGEST_RUN = 64
# A fork's edges are numbered from `first`. A word is discarded as `below` does it, by `total` and `floor`.
# Where none is, there may be a short cut: the `width` words from `low` on take the edge `onward`, which leads
# to the next fork in the list.
_FORK = np.dtype(
    [(name, unsigned) for name in ("low", "width", "onward", "total", "floor", "first", "edges", "is_pick")]
)


class Forks:
    """Edges keep their numbers from the table."""

    def __init__(self, table: Table) -> None:
        self._table = table
        firsts, following = np.array(table.firsts), np.array(table.following, np.int64)
        sizes = np.diff(firsts)
        is_chance = np.array(table.kinds) == CHANCE
        # For each edge: the state that it leaves, its weight, and the running sum of its state's weights.
        self.sources = np.repeat(np.arange(len(table)), sizes)
        self._weights = np.where(is_chance[self.sources], np.array(table.labels), 1)
        running = np.append(0, self._weights.cumsum())
        self.sums = (running[1:] - running[firsts[self.sources]]).astype(unsigned)
        costs = np.zeros(len(following), np.int64)
        costs[list(table.costs)] = [table.rules.micros(cost) for cost in table.costs.values()]

        # For each state: the fork or the end that its certain moves lead to, and what they cost.
        lands, tolls = np.arange(len(table)), np.zeros(len(table), np.int64)
        is_certain = ~is_chance & (sizes == 1)
        while (moving := is_certain[lands]).any():
            edges = firsts[lands[moving]]
            tolls[moving] += costs[edges]
            lands[moving] = following[edges]
        self.opening, self.opening_toll = int(lands[0]), int(tolls[0])
        self.landings, self.tolls = lands[following], costs + tolls[following]

        # The forks' states; and for each edge its next fork, which is one past the last at a round's end.
        self.numbers = self._likeliest_first()
        self.places = np.full(len(table), len(self.numbers), unsigned)
        self.places[self.numbers] = np.arange(len(self.numbers))
        self.following = self.places[self.landings]
        self.rows = np.array([self._row(place) for place in range(len(self.numbers))], _FORK)

    def add_short_cuts(self, taken: Integers, rounds: int) -> None:
        """The loop doesn't count them. Whatever came to a fork and didn't leave by a look-up went onward."""
        size = len(self.numbers) + 1
        came, left = (
            np.bincount(places.astype(np.int64), taken, size).astype(np.int64)
            for places in (self.following, self.places[self.sources])
        )
        taken[self.rows["onward"]] += rounds + np.cumsum(came - left)[:-1]

    def _likeliest_first(self) -> list[int]:
        """Each fork is followed by its likeliest successor that is not yet listed."""
        table, landings, weights = self._table, self.landings.tolist(), self._weights.tolist()
        listed: dict[int, None] = {}
        for number in (self.opening, *landings):
            while number not in listed and (edges := table.edges(number)):
                listed[number] = None
                onward = [
                    edge for edge in edges if landings[edge] not in listed and table.edges(landings[edge])
                ]
                number = landings[max(onward, key=weights.__getitem__)] if onward else number
        return list(listed)

    def _row(self, place: int) -> tuple[int, ...]:
        edges = self._table.edges(number := self.numbers[place])
        total, is_pick = self.sums.item(edges[-1]), self._table.kinds[number] != CHANCE
        onward, low, high = edges[0], 0, 0
        if (
            not (is_pick or WORD % total)
            and (after := place + 1) % _LONGEST_RUN
            and after < len(self.numbers)
        ):
            free = [
                edge for edge in edges if self.following.item(edge) == after and not self.tolls.item(edge)
            ]
            if free:
                end = self.sums.item(onward := max(free, key=self._weights.item))
                low, high = first_word(end - self._weights.item(onward), total), first_word(end, total)
        return low, high - low, onward, total, WORD % total, edges[0], len(edges), is_pick


@compiled
def walk(
    words: WordArray,
    picks: WordArray,
    forks: tuple[Any, Any, Any, Integers],
    taken: Integers,
    costly: Integers,
    trace: Integers,
    at_start: tuple[int, int, int, int],
) -> tuple[tuple[int, int, int, int], int, int, int]:
    """Play while rounds are left and the words last, and count in `taken` the edges that are looked up.

    It goes on from, and gives again: the fork, the round's draws and further stakes so far, and the rounds
    left. Then it gives the words and picks used, and how many rounds with further stakes it put in `costly`.
    """
    rows, sums, following, tolls = forks
    start, draws, further, left = at_start
    fork, end, last = unsigned(start), unsigned(len(rows)), unsigned(len(words) - _LONGEST_RUN)
    at = picked = unsigned(0)
    noted = 0
    while left and at < last and picked < len(picks):
        # A short cut needs no look-up, so the processor can run ahead, which doubles the speed.
        began = at
        while unsigned(words[at]) - rows[fork].low < rows[fork].width:
            fork, at = fork + ONE, at + ONE
        draws += int(np.int64(at - began))

        row = rows[fork]
        product = unsigned(picks[picked] if row.is_pick else words[at]) * row.total
        at, picked = at + ONE - row.is_pick, picked + row.is_pick
        if np.uint32(product) < row.floor:
            continue
        draws += not row.is_pick
        if draws > MAX_DRAWS:
            break
        edge = _edge(row, sums, product >> unsigned(32))
        taken[edge] += 1
        further += tolls[edge]
        if len(trace):
            trace[at + picked - ONE] = edge
        fork = following[edge]
        if fork == end:
            if further:
                costly[noted, 0], costly[noted, 1] = edge, further
                noted += 1
            fork, draws, further, left = unsigned(0), 0, 0, left - 1
    return (int(np.int64(fork)), draws, further, left), int(np.int64(at)), int(np.int64(picked)), noted


@compiled
def _edge(row: Any, sums: Any, drawn: Any) -> Any:
    """The first whose running sum is above the draw."""
    if row.edges == row.total:
        return row.first + drawn
    edge, among = row.first, row.edges
    while among > ONE:
        half = among >> ONE
        edge += half * unsigned(drawn >= sums[edge + half - ONE])
        among -= half
    return edge
