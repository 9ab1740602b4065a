"""Refusing a game that doesn't repeat itself: the same seeds must give the same round in any process.

Fresh processes, each with another hash seed, take the same sample of the game's states. A set of text has the
same order under many a pair of seeds, so a server asks more of them than a command that only computes.
"""

import copy
import faulthandler
import os
import pickle
import random
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from itertools import islice
from subprocess import DEVNULL, PIPE

from sapper.loading.python.deadline import within
from sapper.loading.python.modules import LOAD_SECONDS, quiet
from sapper_engine.errors import GameError, Overdue, Refused, SapperError, inert
from sapper_engine.rules.sample import check_deal, fingerprint, first_difference
from sapper_engine.rules.variant import Variant

PROCESSES, PROCESSES_TO_SERVE = 3, 8
# A sample ends after this long. A call that Python can't interrupt gets longer, and is then a mistake.
SAMPLE_SECONDS, _STUCK_SECONDS = 2.0, 15.0
_OTHER_OPTIONS, _STATES_OF_OTHERS = 6, 100

# For each set of options, its states and what happens in them.
Sample = list[list[tuple[str, str]]]

# How many processes have agreed on each game, under its settings.
_agreed: dict[tuple[type, str], int] = {}


def check_repeatable(variants: Iterable[Variant], processes: int = PROCESSES) -> None:
    """Raises `GameError`. A mistake or an endless loop only ends the sample: others report those."""
    due = [each for each in variants if not each.game.__module__.startswith("sapper_engine.")]
    due = [each for each in due if _agreed.get(_key(each), 0) < processes]
    # A program's own class has no file from which another process could load it.
    for variant in (each for each in due if not each.source):
        with quiet():
            _compare(variant, *_twice(variant, SAMPLE_SECONDS))
    if loaded := [each for each in due if each.source]:
        _compare_processes(loaded, processes)
    for variant in due:
        with quiet(), suppress(Overdue):
            within(LOAD_SECONDS, lambda: check_deal(variant.usual))  # noqa: B023
        _agreed[_key(variant)] = processes


def _key(variant: Variant) -> tuple[type, str]:
    return variant.game, repr(variant.settings)


def _compare_processes(variants: Sequence[Variant], processes: int) -> None:
    # The first finds how far a sample can go, so that only one process runs into a loop.
    first = _ask_process(variants, None, 1)
    sizes = [[*map(len, samples[0])] for samples in first]
    seeds = range(2, processes + 1) if any(map(any, sizes)) else ()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        others = [*pool.map(lambda seed: _ask_process(variants, sizes, seed), seeds)]
    for variant, (ours, again), *theirs in zip(variants, first, *others, strict=True):
        for other in (again, *(samples[0] for samples in theirs)):
            _compare(variant, ours, other)


def _compare(variant: Variant, ours: Sample, theirs: Sample) -> None:
    for mine, other in zip(ours, theirs, strict=False):
        if difference := first_difference(mine[: len(other)], other[: len(mine)]):
            raise GameError(inert(f"game {variant.name} does not repeat itself: {difference}"))


def _ask_process(variants: Sequence[Variant], sizes: list[list[int]] | None, seed: int) -> list[list[Sample]]:
    environment = {**os.environ, "PYTHONHASHSEED": str(seed), "PYTHONPATH": os.pathsep.join(sys.path)}
    jobs = [
        (pickle.dumps(variant), sizes and sizes[place], SAMPLE_SECONDS)
        for place, variant in enumerate(variants)
    ]
    command = [sys.executable, "-P", "-m", __name__]
    answers: list[list[Sample]] = []
    done = subprocess.run(command, input=pickle.dumps(jobs), stdout=PIPE, stderr=DEVNULL, env=environment)
    output = BytesIO(done.stdout)
    for variant in variants:
        try:
            answers.append(answer := pickle.load(output))
        except EOFError:
            answer = f"game {variant.name} has a mistake: a call into it never returns, or ends the process"
        if isinstance(answer, str):
            raise GameError(answer)
    return answers


def _twice(variant: Variant, seconds: float) -> list[Sample]:
    """A seeded `random`, or a counter, is the same in every process, but not from one time to the next."""
    first = _sample(variant, None, seconds)
    return [first, _sample(variant, [*map(len, first)], seconds)]


def _sample(variant: Variant, sizes: Sequence[int] | None, seconds: float) -> Sample:
    sample: Sample = []
    limits = [None, *[_STATES_OF_OTHERS] * _OTHER_OPTIONS] if sizes is None else sizes

    def take() -> None:
        # A copy, since a variant keeps its nodes.
        fresh = copy.copy(variant)
        for options, limit in zip(_option_sets(fresh), limits, strict=False):
            sample.append([])
            with suppress(Refused):
                sample[-1].extend(islice(fingerprint(fresh.rules(options, fresh.min_stake)), limit))

    with suppress(SapperError, Overdue):
        within(seconds, take)
    return sample


def _option_sets(variant: Variant) -> Iterator[dict[str, int]]:
    """The defaults, and then a few in which each option takes its other values in a fixed, shuffled order."""
    yield {}
    others = {
        name: random.Random(0).sample(values, len(values))
        for name, option in variant.options.items()
        if (values := [value for value in option.values if value != option.default])
    }
    for turn in range(max(map(len, others.values()), default=0)):
        yield {name: values[turn % len(values)] for name, values in others.items()}


def _answer() -> None:
    """In a fresh process. What a game prints must not mix with the answers."""
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        for game, sizes, seconds in pickle.load(sys.stdin.buffer):
            answer: list[Sample] | str
            faulthandler.dump_traceback_later(LOAD_SECONDS + _STUCK_SECONDS, exit=True)
            try:
                variant = pickle.loads(game)
                faulthandler.dump_traceback_later(_STUCK_SECONDS, exit=True)
                answer = _twice(variant, seconds) if sizes is None else [_sample(variant, sizes, seconds)]
            except Exception as error:
                answer = inert(f"in a fresh process, {error}")
            pickle.dump(answer, answers)
            answers.flush()
    # Without waiting for any thread that a game has started.
    os._exit(0)


if __name__ == "__main__":
    _answer()
