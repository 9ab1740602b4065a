"""Running streams side by side, a slice at a time, with a progress bar and a clean stop on Ctrl-C."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from sapper.audit.request import Plan
from sapper.interrupts import interrupts
from sapper.progress import progress_bar

# Plays this many more rounds of one stream.
Advance = Callable[[int], object]

_FIRST_SLICE = 1_000


def run_streams(
    plan: Plan, streams: Mapping[str, Advance], *, largest_slice: int = 1 << 20, workers: int | None = None
) -> dict[str, int]:
    """Run each stream to its size, or until Ctrl-C. Gives the rounds that each has played: some at least.

    A stream's slices are played in order and grow by a third, which suits a chart of convergence. They
    run in threads, so compiled code should release the GIL; one worker means the calling thread.
    """
    done = dict.fromkeys(streams, 0)
    workers = min(workers or os.cpu_count() or 1, len(streams))

    def play_slice(name: str) -> int:
        size = min(max(done[name] // 3, _FIRST_SLICE), largest_slice, plan.rounds[name] - done[name])
        streams[name](size)
        done[name] += size
        return size

    with interrupts() as stop, progress_bar("Simulating", sum(plan.rounds.values())) as advance:

        def unfinished(name: str) -> bool:
            return done[name] < (1 if stop.is_set() else plan.rounds[name])

        if workers == 1:
            while waiting := list(filter(unfinished, streams)):
                for name in filter(unfinished, waiting):
                    advance(play_slice(name))
            return done
        with ThreadPoolExecutor(workers) as pool:
            running: dict[Future[int], str] = {pool.submit(play_slice, name): name for name in streams}
            while running:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    name = running.pop(future)
                    advance(future.result())
                    if unfinished(name):
                        running[pool.submit(play_slice, name)] = name
    return done
