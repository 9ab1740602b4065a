"""The simulators' speed and memory, against their targets. Exits with 1 if one is missed."""

import os
import subprocess
import sys
import tempfile
import time

from sapper.audit.simulate import StreamRun, build_groups
from sapper.config import load_game
from sapper.rows import choose_rows

# Each game's usual rows, and the rounds per CPU second that it must reach.
TARGETS = {"ladder": 40e6, "pattern": 50e6, "classic": None}
FULL_AUDIT = "--game ladder --stake 10 --streams 3 --rounds 100M --seed bench"
MOST_SECONDS = 15
MOST_MIB = 500

_SLICE, _SLICES = 1 << 20, 50


def rounds_per_cpu_second(game: str) -> float:
    """On one core, words and counting included, but not compilation."""
    run = StreamRun(build_groups(choose_rows(load_game(game, None), {}, "10", None)), "bench", "stream-1")
    run.advance(1)
    started = time.process_time()
    for _ in range(_SLICES):
        run.advance(_SLICE)
    return _SLICES * _SLICE / (time.process_time() - started)


def full_audit() -> tuple[float, float, float]:
    """The whole command's seconds, CPU seconds and peak MiB."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "sapper", "audit", *FULL_AUDIT.split(), "--out", out]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit(f"the audit did not pass: {child.communicate()[1]}")
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def shown(what: str, figure: str, target: str = "", met: bool = True) -> bool:
    outcome = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"{what:<28}{figure:<26}{outcome}".rstrip())
    return met


def main() -> int:
    # First, because a child's peak memory is never less than its parent's at the fork.
    seconds, cpu, peak = full_audit()
    met = [
        shown(
            "audit of 300M ladder paths",
            f"{seconds:.1f} s, {cpu:.1f} s of CPU",
            f"{MOST_SECONDS} s",
            seconds < MOST_SECONDS,
        ),
        shown("its peak memory", f"{peak:.0f} MiB", f"{MOST_MIB} MiB", peak < MOST_MIB),
    ]
    for game, target in TARGETS.items():
        rate = rounds_per_cpu_second(game)
        wanted = f"{target / 1e6:.0f}M" if target else ""
        met.append(
            shown(
                f"{game} simulator", f"{rate / 1e6:.0f}M rounds a CPU second", wanted, rate >= (target or 0)
            )
        )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
