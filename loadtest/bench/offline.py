"""What needs no server: the engine, the Gymnasium environments and the simulators."""

import itertools
import random
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence

from loadtest.bench.commands import sapper
from loadtest.bench.figures import MIB, Figure, at_least, noted, under
from sapper.loading.games import load_variant
from sapper.loading.rows import choose_rows
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.hilo import HiLo
from sapper_engine.games.mines.pattern import MINES, Pattern
from sapper_engine.maths.optimal import Plan, bounds
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant

_AUDIT_MIB = 500
# The least that has over 30,000 states.
_LARGE_HILO = {"guesses": 6, "cap": 30}


def engine() -> list[Figure]:
    tracemalloc.start()
    game = Variant(Pattern)
    for mines in MINES:
        game.rules({"mines": mines}, COIN).eligible(0)
    game.usual.canonical(0)
    tables, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    reveals = [_reveal_us(game) for _ in range(5)]
    return [
        under("a `pattern` reveal, in deep rounds at 5 and 6 mines", reveals, 2, ".2f µs"),
        under("`pattern`'s tables, for all mine counts", [tables / MIB], 8, ".1f MiB"),
        noted("a `cascade` round with its draw and transcript", [1e6 / r for r in _rates(_spins)], ".0f µs"),
    ]


def solver() -> list[Figure]:
    """Best and worst play, with nothing remembered from the run before."""
    seconds = []
    for _ in range(3):
        rules, began = Variant(HiLo, _LARGE_HILO).rules({}, COIN), time.process_time()
        bounds(rules)
        seconds.append(time.process_time() - began)
    states = len(Plan(rules).graph.vertices)
    return [under(f"the bounds of a `hilo` of {states:,} states", seconds, 5, ".1f s")]


def gym() -> list[Figure]:
    rates = {name: _steps_a_second(name) for name in ("Pattern-v0", "Classic-v0", "Ladder-v0")}
    return [at_least(f"`{name}`", rate, 100_000, ",.0f steps a second") for name, rate in rates.items()]


def audit() -> list[Figure]:
    # First, while this process is small: a child's peak memory counts from its parent's.
    command = "--game ladder --stake 10 --streams 3 --rounds 100M"
    with tempfile.TemporaryDirectory() as out:
        ran = sapper("audit", *command.split(), "--seed", "bench", "--out", out)
    shape = ".0f million rounds a second"
    return [
        under(f"`sapper audit {command}`, with its report", [ran.seconds], 15, ".1f s"),
        under("its peak memory", [ran.peak_mib], _AUDIT_MIB, ".0f MiB"),
        at_least("`ladder` simulator, one core", _millions_simulated("ladder"), 40, shape),
        at_least("`pattern` simulator, one core", _millions_simulated("pattern"), 50, shape),
        noted("`classic` simulator, one core", _millions_simulated("classic"), shape),
        at_least("`towers` on the walker, one core", _millions_simulated("towers", ["end"]), 20, shape),
    ]


def cascade() -> list[Figure]:
    command = "--game cascade --streams 10 --rounds 10M"
    ran = sapper("audit", *command.split(), "--json")
    return [
        under(f"`sapper audit {command}`", [ran.seconds], 120, ".1f s"),
        under("its peak memory", [ran.peak_mib], _AUDIT_MIB, ".0f MiB"),
    ]


def _rates(work: Callable[[], int]) -> list[float]:
    """How many things `work` does in a second of CPU. A first run, which may compile, is left out."""
    rates = []
    for _ in range(6):
        began = time.process_time()
        rates.append(work() / (time.process_time() - began))
    return rates[1:]


def _reveal_us(game: Variant) -> float:
    """Each round reveals its safe cells in a random order, for as long as the rules let it."""
    source = words("bench", "engine")
    rounds = [Round(game.rules({"mines": 5 + number % 2}, COIN), source) for number in range(20_000)]
    reveals = []
    for played in rounds:
        state, mines = played.state, played.disclosed()["mines"]
        while safe := [cell for cell in played.rules.eligible(state) if cell not in mines]:
            reveals.append((played, cell := random.choice(safe)))
            state |= 1 << cell
    began = time.process_time()
    for played, cell in reveals:
        played.play(cell)
    return 1e6 * (time.process_time() - began) / len(reveals)


def _spins(count: int = 5_000) -> int:
    rules = Variant(Cascade).rules({}, COIN)
    for number in range(count):
        Round(rules, words(commit(str(number)), "bench")).describe()
    return count


def _steps_a_second(name: str, steps: int = 50_000) -> list[float]:
    """Under `gymnasium.make`'s wrappers, with resets and a random legal action counted in."""
    import gymnasium

    env = gymnasium.make(f"sapper.gym:sapper/{name}")
    draws = itertools.cycle([random.getrandbits(16) for _ in range(steps + 1)])

    def play() -> int:
        _, info = env.reset(seed=1)
        for _ in range(steps):
            legal = info["action_mask"].nonzero()[0]
            _, _, ended, _, info = env.step(legal[next(draws) % len(legal)])
            if ended:
                _, info = env.reset()
        return steps

    return _rates(play)


def _millions_simulated(
    game: str, policies: Sequence[str] = (), slices: int = 10, size: int = 1 << 20
) -> list[float]:
    """These policies, or else the game's usual rows, with drawing words and counting included."""
    from sapper.commands.audit.lineup import Lineup
    from sapper.commands.audit.run import StreamRun

    run = StreamRun(Lineup(choose_rows(load_variant(game, None), {}, "10", policies)), "bench", "stream-1")

    def simulate() -> int:
        for _ in range(slices):
            run.advance(size)
        return slices * size

    return [rate / 1e6 for rate in _rates(simulate)]
