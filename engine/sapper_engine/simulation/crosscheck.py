"""Feed a simulator and the live engine the same words, and compare them move by move."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice

from sapper_engine.games.ladder.game import CLIMB
from sapper_engine.maths.policy import choices_in
from sapper_engine.rules.draw import Words
from sapper_engine.rules.round import Round
from sapper_engine.simulation.model import Model, Transcript
from sapper_engine.simulation.plain import deal, play
from sapper_engine.simulation.scripts import Beginning
from sapper_engine.simulation.streams import Script, Source

_BATCH = 1_000


class Difference(Exception):
    """The simulator and the engine disagree. The message says where."""


def compare(model: Model, cases: Iterable[Beginning], filler: Words, random_picks: bool = False) -> int:
    """Give how many cases were compared, or raise `Difference`.

    Without `random_picks`, a policy that picks at random takes its lowest cell, so that scripts steer it too.
    """
    engine = _Engine(model)
    cases, compared = iter(cases), 0
    while batch := list(islice(cases, _BATCH)):
        picks = [_Recorder(filler if random_picks else Script()) for _ in model.policies]
        sources = [_Recorder(chain(beginning, filler)) for beginning in batch]
        expected = [engine.transcript(source, picks) for source in sources]
        _compare_batch(model, [source.words for source in sources], [own.words for own in picks], expected)
        compared += len(batch)
    return compared


def _compare_batch(
    model: Model, words: list[list[int]], picks: list[list[int]], expected: list[Transcript]
) -> None:
    scripts: list[Source] = [Script(own) for own in (list(chain(*words)), *picks)]
    simulated: list[Transcript] = []
    batch = model.run(scripts[0], scripts[1:], len(expected), simulated)
    for own_words, live, fast in zip(words, expected, simulated, strict=True):
        if live != fast:
            raise Difference(f"on the words {own_words} the engine gives {live}, but the simulator {fast}")
    if [script.drawn for script in scripts] != [sum(map(len, words)), *map(len, picks)]:
        raise Difference("the engine and the simulator draw different numbers of words")
    for index, results in enumerate(batch.results):
        if results.payouts != Counter(transcript.payouts[index] for transcript in expected):
            raise Difference(f"the simulator miscounts the payouts of {model.policies[index].name}")


class _Recorder(Iterator[int]):
    def __init__(self, source: Words) -> None:
        self._source = source
        self.words: list[int] = []

    def __next__(self) -> int:
        word = next(self._source)
        self.words.append(word)
        return word


class _Engine:
    """The model's policies, on the `Round` that the server plays."""

    def __init__(self, model: Model) -> None:
        self._rules = model.rules
        self._choosers = [cache(partial(choices_in, model.rules, policy)) for policy in model.policies]

    def transcript(self, source: _Recorder, picks: Sequence[Words]) -> Transcript:
        if not self._rules.cells:
            return self._climb(Round(self._rules, source))
        board = deal(self._rules, source)
        rounds = [
            play(Round(self._rules, iter(source.words)), choose, own)
            for choose, own in zip(self._choosers, picks, strict=True)
        ]
        return Transcript(
            board, tuple(tuple(ended.moves) for ended in rounds), tuple(ended.payout for ended in rounds)
        )

    def _climb(self, round_: Round) -> Transcript:
        """With one move to make, a round played to its end passes every policy's exit."""
        path = []
        while round_.is_open:
            round_.play(CLIMB)
            if round_.is_open or round_.payout:
                path.append(round_.state)
        payouts = []
        for choose in self._choosers:
            stop = next((state for state in path if not choose(state, state.step)), None)
            payouts.append(0 if stop is None else self._rules.quote(stop))
        return Transcript(tuple(path), (), tuple(payouts))
