"""Feed a compiled simulator and the live engine the same words, and compare them move by move."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

from sapper_engine.maths.policy import Policy
from sapper_engine.rules.draw import WORD, Words
from sapper_engine.rules.view import View
from sapper_engine.simulation.simulator import Batch, Simulation, Simulator
from sapper_engine.simulation.streams import Script, Source

_BATCH = 500
# The engine is slow, so a comparison of very long rounds stops after about so many words.
MOST_WORDS = 2_000_000


class Case(NamedTuple):
    """How a round's words begin, and its random picks. Random ones follow."""

    words: tuple[int, ...] = ()
    picks: tuple[int, ...] = ()


class Edge(NamedTuple):
    """Where a draw's outcome changes: the way to that draw, and the least word on the upper side."""

    lead: Case
    bound: int


class Transcript(NamedTuple):
    """One round: what chance decided, the moves that were made, and what each policy was paid and staked."""

    drawn: Hashable
    moves: Hashable
    outcomes: tuple[tuple[int, int], ...]


class Difference(Exception):
    """The simulator and the engine disagree. The message says where."""


class Remembered:
    """A stateless policy that is asked only once about each state."""

    stateless = True

    def __init__(self, policy: Policy) -> None:
        self.name = policy.name
        self._policy = policy
        self._answers: dict[Hashable, tuple[int, ...]] = {}

    def choices(self, view: View) -> tuple[int, ...]:
        if (answer := self._answers.get(key := (view._state, view.steps))) is None:
            answer = self._answers[key] = self._policy.choices(view)
        return answer


class Traceable(Simulator):
    """A simulator that can say what it did in each round."""

    def __init__(self, simulation: Simulation, policies: Sequence[Policy]) -> None:
        super().__init__(simulation, list(map(Remembered, policies)))

    @abstractmethod
    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch: ...

    @abstractmethod
    def play_live(self, source: Words, picks: Sequence[Words]) -> Transcript:
        """One round, on the `Round` that the server plays."""

    @abstractmethod
    def edges(self) -> tuple[list[Edge], int]:
        """The edges to try, and how many there are in all. They come from the rules, not from its arrays."""

    def check_merges(self) -> None:
        """Raise `GameError` if it plays one state for another that pays otherwise."""


def first_word(result: int, total: int) -> int:
    """The least word from which `below(total)` gives this result. Only such a word can be discarded."""
    return -(-result * WORD // total)


def around(edges: Sequence[Edge], pairs: int) -> Iterator[Case]:
    """The words on either side of every edge, and then further from it, until there are `pairs` pairs."""
    sides = ((edge, distance) for distance in count() for edge in edges) if edges else ()
    for ((words, picks), bound), distance in islice(sides, max(pairs, len(edges))):
        yield Case((*words, (bound - 1 - distance) % WORD), picks)
        yield Case((*words, (bound + distance) % WORD), picks)


def compare(simulator: Traceable, cases: Iterable[Case], filler: Words) -> int:
    """Give how many cases were compared, or raise `Difference`."""
    cases, compared, spent = iter(cases), 0, 0
    while True:
        words: list[list[int]] = []
        picks: list[list[int]] = [[] for _ in simulator.policies]
        expected = []
        while len(words) < _BATCH and spent < MOST_WORDS and (case := next(cases, None)):
            words.append([])
            pickers = [_recorded(case.picks, filler, own) for own in picks]
            expected.append(simulator.play_live(_recorded(case.words, filler, words[-1]), pickers))
            spent += len(words[-1])
        if not expected:
            return compared
        _compare_batch(simulator, words, picks, expected)
        compared += len(expected)


def _recorded(beginning: Iterable[int], filler: Words, taken: list[int]) -> Words:
    for word in chain(beginning, filler):
        taken.append(word)
        yield word


def _compare_batch(
    simulator: Traceable, words: list[list[int]], picks: list[list[int]], expected: list[Transcript]
) -> None:
    scripts: list[Source] = [Script(own) for own in (list(chain(*words)), *picks)]
    simulated: list[Transcript] = []
    batch = simulator.run(scripts[0], scripts[1:], len(expected), simulated)
    for own_words, live, fast in zip(words, expected, simulated, strict=True):
        if live != fast:
            raise Difference(f"on the words {own_words} the engine gives {live}, but the simulator {fast}")
    if [script.drawn for script in scripts] != [sum(map(len, words)), *map(len, picks)]:
        raise Difference("the engine and the simulator draw different numbers of words")
    for place, tally in enumerate(batch.tallies):
        if tally.outcomes != Counter(transcript.outcomes[place] for transcript in expected):
            raise Difference(f"the simulator miscounts the payouts of {simulator.policies[place].name}")
