"""What needs no server: the solver, audits and the Gymnasium environments."""

import itertools
import random
import tempfile
import time

from loadtest.bench.commands import sapper
from loadtest.bench.figures import Figure, noted, under


def solver() -> list[Figure]:
    return [_command("odds --game blackjack --bounds", 10)]


def audit() -> list[Figure]:
    command = "audit --game ladder --stake 10 --streams 3 --rounds 100M"
    with tempfile.TemporaryDirectory() as out:
        runs = [sapper(*command.split(), "--seed", "bench", "--out", out) for _ in range(3)]
    return [
        under(f"`sapper {command}`, with its report", [run.seconds for run in runs], 15, ".1f s"),
        under("its peak memory", [run.peak_mib for run in runs], 500, ".0f MiB"),
        _command("audit --game cascade --streams 10 --rounds 10M", 120),
    ]


def gym() -> list[Figure]:
    return [noted("`sapper/Pattern-v0`", _steps_a_second("Pattern-v0"), ",.0f steps a second")]


def _command(command: str, seconds: float) -> Figure:
    return under(f"`sapper {command}`", [sapper(*command.split()).seconds], seconds, ".1f s")


def _steps_a_second(name: str, steps: int = 50_000) -> list[float]:
    """Under `gymnasium.make`'s wrappers, with resets and a random legal action counted in."""
    import gymnasium

    env = gymnasium.make(f"sapper.gym:sapper/{name}")
    draws = itertools.cycle([random.getrandbits(16) for _ in range(steps + 1)])

    def rate() -> float:
        began = time.process_time()
        _, info = env.reset(seed=1)
        for _ in range(steps):
            legal = info["action_mask"].nonzero()[0]
            _, _, ended, _, info = env.step(legal[next(draws) % len(legal)])
            if ended:
                _, info = env.reset()
        return steps / (time.process_time() - began)

    return [rate() for _ in range(5)]
