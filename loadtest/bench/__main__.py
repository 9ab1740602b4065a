"""Measure Sapper against its targets, and print the table that docs/reference/performance.md holds.

Exits with 1 if a target is missed, and with 2 if a part could not run.
"""

import argparse
import os
import platform
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import psutil

from loadtest.bench.figures import markdown
from loadtest.bench.parts import PARTS, measure
from sapper_engine.errors import SapperError, quoted
from sapper_server.store.private.binary import redis_binary

CORES = 2
_OPEN_FILES = 12_000


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m loadtest.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or else all")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := [name for name in names if name not in PARTS]:
        parser.error(f"there is no part {quoted(unknown[0])}: choose from {', '.join(PARTS)}")
    cores = _set_limits()
    found, broken = [], False
    started, others = time.monotonic(), _others_cpu_seconds()
    try:
        for name in names:
            began = time.monotonic()
            print(f"{name}: ", end="", file=sys.stderr, flush=True)
            try:
                found.append((name, measure(name)))
                print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
            except (SapperError, OSError) as error:
                broken = True
                print(f"could not run: {str(error) or repr(error)}", file=sys.stderr)
    except KeyboardInterrupt:
        broken = True
    if found:
        busy = (_others_cpu_seconds() - others) / (time.monotonic() - started)
        warning = f" Other work kept {busy:.1f} cores busy, which slows every figure." if busy > 0.2 else ""
        print(f"\n{_machine(cores)}{warning}\n\n{markdown(found)}")
    return 2 if broken else any(figure.met is False for _, figures in found for figure in figures)


def _set_limits() -> int:
    """Keep to the cores that the targets are set for, where the system allows it, and give their number."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    if not hasattr(os, "sched_setaffinity"):
        return os.cpu_count() or 1
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    return len(os.sched_getaffinity(0))


def _others_cpu_seconds() -> float:
    """The whole machine's, less that of our own processes that have ended."""
    machine = psutil.cpu_times()
    return machine.user + machine.nice + machine.system - sum(os.times()[:4])


def _machine(cores: int) -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", details.read_text() if details.exists() else "")
    said = subprocess.run([redis_binary(fetch=True), "--version"], capture_output=True, text=True).stdout
    redis = re.sub(r" server v=(\S+).*", r" \1", said.strip())
    return (
        f"Measured on {cores} cores of {model[1] if model else platform.machine()}, "
        f"with {platform.system()}, Python {platform.python_version()} and {redis}."
    )


if __name__ == "__main__":
    sys.exit(main())
