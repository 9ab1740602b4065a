"""The benchmark's parts, by name."""

import gc
import inspect
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pkgutil import resolve_name
from typing import Any

from loadtest.bench.figures import Figure

# Each part is the function of that name in this module.
PARTS = {
    "cost": "solo",
    "cluster": "solo",
    "latency": "solo",
    "fairness": "fairness",
    "bots": "commands",
    "crowd": "crowd",
    "tables": "tables",
    "start": "commands",
    "solver": "offline",
    "gym": "offline",
    "audit": "offline",
}


def measure(name: str) -> list[Figure]:
    """In a process of its own, so that no part inherits another's caches or memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure_here, name).result()


def _measure_here(name: str) -> list[Figure]:
    import uvloop

    part: Callable[[], Any] = resolve_name(f"loadtest.bench.{PARTS[name]}:{name}")
    if not inspect.iscoroutinefunction(part):
        return list(part())
    # The generator's own pauses would count as the server's latency.
    gc.disable()
    return list(uvloop.run(part()))
