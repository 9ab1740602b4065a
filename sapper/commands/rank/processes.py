"""Scoring each entry in a process of its own, with limits on its time and memory."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from sapper.commands.rank.entries import Entry
from sapper.commands.rank.scoring import Contest, Scored, score_entry
from sapper.loading.python.deadline import alarm, leave_watchdog
from sapper_engine.errors import SapperError, inert

# An entry that waits uses no processor time. On a busy machine, one that works takes longer than it uses.
_WAITS = 3

# A score, the words for an error, or None for a file that is no entry.
Outcome = Scored | str | None


def score_all(contest: Contest, entries: Sequence[Entry], mebibytes: int) -> Iterator[tuple[Entry, Outcome]]:
    """In the order in which they finish, one on each core."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    waiting, running = list(entries[::-1]), list[_Scoring]()
    try:
        while waiting or running:
            while waiting and len(running) < cores:
                running.append(_Scoring(contest, waiting.pop(), mebibytes))
            wait([each.pipe for each in running], 0.2)
            for each in [each for each in running if each.is_over()]:
                running.remove(each)
                yield each.entry, each.outcome()
    finally:
        for each in running:
            each.end()


class _Scoring:
    def __init__(self, contest: Contest, entry: Entry, mebibytes: int) -> None:
        self.entry = entry
        self._seconds = contest.seconds
        self._deadline = time.monotonic() + _WAITS * contest.seconds
        # A fork begins at once, and with the game's nodes that are known already.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.pipe, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(contest, entry, mebibytes, theirs))
        with theirs:
            self._process.start()

    def is_over(self) -> bool:
        return bool(self.pipe.poll() or not self._process.is_alive() or time.monotonic() > self._deadline)

    def outcome(self) -> Outcome:
        try:
            if self.pipe.poll():
                return cast(Outcome, self.pipe.recv())
        except (EOFError, OSError):
            self._process.join(1)
        finally:
            code = self._process.exitcode
            self.end()
        if code is None or (sys.platform != "win32" and code == -signal.SIGXCPU):
            return f"it took more than {self._seconds} s, and --seconds allows more"
        return (
            f"its process died of signal {-code}" if code < 0 else f"it ended its process, with code {code}"
        )

    def end(self) -> None:
        """With any processes that the entry has started."""
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _work(contest: Contest, entry: Entry, mebibytes: int, parent: Connection) -> None:
    outcome: Outcome
    _confine(contest.seconds, mebibytes)
    try:
        with alarm():
            outcome = score_entry(contest, entry)
    except BaseException as error:
        if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
            outcome = f"it needs more than {mebibytes:,} MiB, and --memory allows more"
        else:
            words = str(error) if isinstance(error, SapperError) else f"it raised {error!r}"
            outcome = inert(words.replace(entry.file, entry.name))[:1000]
    parent.send(outcome)


def _confine(seconds: int, mebibytes: int) -> None:
    """What an entry prints would mix with what the others do, so it goes nowhere."""
    sys.stdout = sys.stderr = nowhere = open(os.devnull, "w", errors="replace")  # noqa: PTH123, SIM115
    for stream in (1, 2):
        os.dup2(nowhere.fileno(), stream)
    if sys.platform == "win32":
        return
    import resource

    os.setsid()
    leave_watchdog()
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds, resource.RLIMIT_DATA: mebibytes << 20}
    for kind, most in limits.items():
        # A lower limit that is already in force stays.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most + (kind == resource.RLIMIT_CPU)))
