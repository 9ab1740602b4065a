"""One compiled loop that simulates any game and any stateless policy, from a table of its forks."""

import random
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sapper_engine.maths.policy import Policy, play_out
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import WORD, Words
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import MAX_DRAWS, Rules
from sapper_engine.rules.spread import Budget
from sapper_engine.simulation.compiling import ONE, Integers, compiled, unsigned
from sapper_engine.simulation.crosscheck import (
    MOST_WORDS,
    Edge,
    Remembered,
    Traceable,
    Transcript,
    first_word,
)
from sapper_engine.simulation.forks import Fork, Forks
from sapper_engine.simulation.simulator import Batch, Simulation, Simulator
from sapper_engine.simulation.streams import AHEAD, Source, WordArray

MOST_EDGES = 10_000
# Of short cuts in a row, so that the loop needn't ask at each whether the words have run out.
_LONGEST_RUN = 64
# A fork's outcomes are numbered from `first`. A word is discarded as `below` does it, by `total` and `floor`.
# Where none is, there may be a short cut: the `width` words from `low` on give the outcome `onward`, which
# leads to the next fork in the table.
_FORK = np.dtype(
    [
        (name, unsigned)
        for name in ("low", "width", "onward", "total", "floor", "first", "outcomes", "is_pick")
    ]
)


class Walker(Traceable):
    def __init__(
        self, simulation: Simulation, policies: Sequence[Policy], budget: Budget, leader: Policy | None = None
    ) -> None:
        """It plays one policy, or several that make the same moves as a `leader` until they bank."""
        super().__init__(simulation, policies)
        self._leader = Remembered(leader) if leader else self.policies[0]
        self._found = found = Forks(simulation, self._leader, self.policies, budget)
        end = len(found.forks)
        targets = np.array([found.numbers.get(leg.to, end) for leg in found.legs], unsigned)
        self._legs = np.array([leg.number for fork in found.forks for leg in fork.legs], np.int64)
        self.following = targets[self._legs]
        self.sums = np.array([bound for fork in found.forks for bound in fork.sums], unsigned)
        self.table = np.array(list(self._rows()), _FORK)
        self._firsts, self._onward = (self.table[name].tolist() for name in ("first", "onward"))

    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch:
        taken, traced = np.zeros(len(self.sums), np.int64), []
        fork, draws, left = 0, 0, rounds if len(self.table) else 0
        while left:
            words, choices = source.peek(AHEAD), picks[0].peek(AHEAD)
            trace = np.full(0 if log is None else len(words) + len(choices), -1, np.int64)
            fork, draws, left, used, picked = _walk(
                words, choices, self.table, self.sums, self.following, taken, trace, fork, draws, left
            )
            if draws > MAX_DRAWS:
                raise self.rules.endless(self._found.forks[fork].state)
            source.consume(used)
            picks[0].consume(picked)
            traced += trace[trace >= 0].tolist()
        if log is not None:
            outcomes = iter(traced)
            log += [self._transcript(outcomes) for _ in range(rounds)]
        return self._count(self._with_short_cuts(taken, rounds), rounds)

    def play_live(self, source: Words, picks: Sequence[Words]) -> Transcript:
        ended = play_out(Round(self.rules, source), self._leader, picks[0])
        payouts = [ended.payout] * len(self.policies)
        for steps in reversed(range(len(ended.moves))):
            quote = self.rules.quote(state := ended.path[steps])
            for number in self._found.banking(state, steps):
                payouts[number] = quote
        return Transcript(tuple(ended.path), tuple(ended.moves), tuple(payouts))

    def edges(self) -> tuple[list[Edge], int]:
        """Those of each chance that is reached, or else a fixed sample of them."""
        chances: dict[State, Fork] = {}
        for fork in self._found.forks:
            if not fork.is_pick:
                chances.setdefault(fork.state, fork)
        forks = list(chances.values())
        counts = np.cumsum([0, *(len(self._bounds(fork)) for fork in forks)])
        total, edges, spent = int(counts[-1]), {}, 0
        for number in random.Random(0).sample(range(total), min(total, MOST_EDGES)):
            place = int(np.searchsorted(counts, number, "right")) - 1
            lead, bounds = self._found.lead(forks[place]), self._bounds(forks[place])
            edges[number] = Edge(lead, first_word(bounds[number - counts[place]], forks[place].sums[-1]))
            if (spent := spent + 2 * len(lead.words)) > MOST_WORDS:
                break
        return [edges[number] for number in sorted(edges)], total

    def transitions(self, taken: Integers) -> Iterator[tuple[State, State, int]]:
        """Each fork's state, a state that follows it, and how often it did."""
        pairs = ((fork.state, leg.start) for fork in self._found.forks for leg in fork.legs)
        return ((*pair, count) for pair, count in zip(pairs, taken.tolist(), strict=True))

    def _bounds(self, fork: Fork) -> Sequence[int]:
        """The draws at which an outcome begins. The total stands for 0, whose lower side is the last word."""
        return fork.sums

    def _rows(self) -> Iterator[tuple[int, ...]]:
        first = 0
        for after, fork in enumerate(self._found.forks, 1):
            total, onward, low, high = fork.sums[-1], 0, 0, 0
            following = self.following[first : first + len(fork.sums)].tolist()
            may_hurry = not (fork.is_pick or WORD % total) and after % _LONGEST_RUN
            if may_hurry and after in following and after < len(self._found.forks):
                onward = following.index(after)
                low, high = (first_word(bound, total) for bound in [0, *fork.sums][onward : onward + 2])
            yield low, high - low, first + onward, total, WORD % total, first, len(fork.sums), fork.is_pick
            first += len(fork.sums)

    def _with_short_cuts(self, taken: Integers, rounds: int) -> Integers:
        """The loop doesn't count them. Whatever came to a fork and didn't leave by a look-up went onward."""
        if len(self.table):
            came = np.zeros(len(self.table) + 1, np.int64)
            np.add.at(came, self.following, taken)
            left = np.add.reduceat(taken, self._firsts)
            taken[self._onward] += rounds + np.cumsum(came[:-1] - left)
        return taken

    def _count(self, taken: Integers, rounds: int) -> Batch:
        batch, legs = self.empty_batch(), self._found.legs
        walked = np.zeros(len(legs), np.int64)
        np.add.at(walked, self._legs, taken)
        walked[self._found.opening.number] += rounds
        for number in np.flatnonzero(walked).tolist():
            for policy, ending in legs[number].paid:
                batch.results[policy].note(ending, int(walked[number]))
        return batch

    def _transcript(self, outcomes: Iterator[int]) -> Transcript:
        legs, fork = [self._found.opening], 0
        while legs[-1].to:
            outcome = next(outcomes)
            # Short cuts led from here to the fork that has this outcome.
            taken = [*self._onward[fork : bisect_right(self._firsts, outcome) - 1], outcome]
            legs += [self._found.legs[self._legs[each]] for each in taken]
            fork = self.following.item(outcome)
        return Transcript(
            tuple([state for leg in legs for state in leg.path]),
            tuple([move for leg in legs for move in leg.moves]),
            tuple([ending.payout for _, ending in sorted([paid for leg in legs for paid in leg.paid])]),
        )


class Walked(Simulation):
    """Each policy draws only what its own moves call for."""

    shares_rounds = False
    states_at_other_stakes = 5_000

    def simulator(self, policies: Sequence[Policy], budget: Budget) -> Simulator:
        return Walker(self, policies, budget)


def simulation_of(rules: Rules) -> Simulation:
    return rules.simulation() or Walked(rules)


@compiled
def _walk(
    words: WordArray,
    picks: WordArray,
    table: Any,
    sums: Any,
    following: Any,
    taken: Integers,
    trace: Integers,
    start: int,
    draws: int,
    left: int,
) -> tuple[int, int, int, int, int]:
    """Go on from fork `start`, while rounds are `left` and the words last, and count the outcomes looked up.

    It gives the fork, the round's draws so far, the rounds left, and the words and the picks used.
    """
    fork, end, last = unsigned(start), unsigned(len(table)), unsigned(len(words) - _LONGEST_RUN)
    at = picked = unsigned(0)
    while left and at < last and picked < len(picks):
        # A short cut needs no look-up, so the processor can run ahead, which doubles the speed.
        began = at
        while unsigned(words[at]) - table[fork].low < table[fork].width:
            fork, at = fork + ONE, at + ONE
        draws += int(np.int64(at - began))

        row = table[fork]
        product = unsigned(picks[picked] if row.is_pick else words[at]) * row.total
        at, picked = at + ONE - row.is_pick, picked + row.is_pick
        if np.uint32(product) < row.floor:
            continue
        draws += not row.is_pick
        if draws > MAX_DRAWS:
            break
        outcome = _outcome(row, sums, product >> unsigned(32))
        taken[outcome] += 1
        if len(trace):
            trace[at + picked - ONE] = outcome
        fork = following[outcome]
        if fork == end:
            fork, draws, left = unsigned(0), 0, left - 1
    return int(fork), draws, left, int(at), int(picked)


@compiled
def _outcome(row: Any, sums: Any, drawn: Any) -> Any:
    """The first whose running sum is above the draw."""
    if row.outcomes == row.total:
        return row.first + drawn
    outcome, among = row.first, row.outcomes
    while among > ONE:
        half = among >> ONE
        outcome += half * unsigned(drawn >= sums[outcome + half - ONE])
        among -= half
    return outcome
