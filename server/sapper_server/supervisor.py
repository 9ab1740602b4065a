"""Keeping several workers running: one that dies, or falls silent, is replaced."""

import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from sapper_engine.errors import SapperError
from sapper_server.monitoring import log
from sapper_server.monitoring.incidents import Replacements
from sapper_server.monitoring.shared_value import SharedValue
from sapper_server.settings import Settings

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
# Under `nohup`, a hangup stays ignored.
if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
    STOP_SIGNALS.append(signal.SIGHUP)
# Also the pause before a replacement, so that a worker that keeps dying doesn't take a core.
_LOOK_SECONDS = 0.2
_LEAST_SILENCE_SECONDS = 1


def supervise(
    work: Callable[[int, Callable[[], None]], None],
    shared: Sequence[SharedValue],
    ready: Callable[[], None],
    settings: Settings,
    replacements: Replacements,
) -> None:
    """Run `work` once for each shared value, with its number. A live worker keeps changing its value."""
    context = multiprocessing.get_context("fork")
    started = context.Semaphore(0)

    def child(place: int) -> None:
        with suppress(KeyboardInterrupt):
            work(place, started.release)

    def start(place: int) -> multiprocessing.process.BaseProcess:
        process = context.Process(target=child, args=(place,))
        process.start()
        return process

    workers = [start(place) for place in range(len(shared))]
    try:
        if not all(started.acquire(timeout=60) for _ in workers):
            raise SapperError("the workers did not start: see the log above")
        ready()
        # Silence is counted in our own looks, so a pause of the whole machine is held against nobody.
        most_looks = max(settings.lease_seconds, _LEAST_SILENCE_SECONDS) / _LOOK_SECONDS
        seen, silent = [b""] * len(workers), [0] * len(workers)
        while True:
            time.sleep(_LOOK_SECONDS)
            for place, process in enumerate(workers):
                before, seen[place] = seen[place], shared[place].get()
                silent[place] = silent[place] + 1 if seen[place] == before else 0
                if process.is_alive() and silent[place] < most_looks:
                    continue
                why = _why_it_ended(process.exitcode)
                log.warning("replacing a worker", worker=process.pid, why=why)
                replacements.note(why)
                process.kill()
                process.join()
                workers[place], silent[place] = start(place), 0
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        for process in workers:
            process.terminate()
        deadline = time.monotonic() + settings.shutdown_seconds + 2
        for process in workers:
            process.join(max(0, deadline - time.monotonic()))
            process.kill()


def _why_it_ended(exit_code: int | None) -> str:
    if exit_code is None:
        return "it was silent for a lease"
    return f"it got signal {-exit_code}" if exit_code < 0 else f"it exited with status {exit_code}"
