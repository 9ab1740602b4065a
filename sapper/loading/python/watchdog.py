"""Ending a command whose policy is stuck in a C call, where Python hears no signal at all.

The command runs in a child process. Each time that its deadline rings, `faulthandler` writes the stack to a
file, which needs no Python. A stack that comes again and again shows that the rings are not heard.
"""

import os
import re
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import IO, NoReturn

from sapper.loading.python.deadline import STACKS_VARIABLE


def supervise() -> None:
    """Returns in the child. The parent passes signals on, and exits as the child does."""
    stacks = tempfile.NamedTemporaryFile("r", prefix="sapper-", errors="replace", delete=False)  # noqa: SIM115
    os.environ[STACKS_VARIABLE] = stacks.name
    lifeline, held = os.pipe()
    if child := os.fork():
        with suppress(OSError):
            os.setpgid(child, child)
        try:
            _watch(child, stacks)
        finally:
            os.unlink(stacks.name)  # noqa: PTH108
    # In a group of its own, so that it gets each Ctrl-C once.
    os.setpgid(0, 0)
    os.close(held)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def _watch(child: int, stacks: IO[str]) -> NoReturn:
    interrupts: list[float] = []

    def pass_on(number: int, _: object) -> None:
        if number == signal.SIGINT:
            interrupts.append(time.monotonic())
        with suppress(ProcessLookupError):
            os.killpg(child, number)
        if number == signal.SIGTSTP:
            os.kill(os.getpid(), signal.SIGSTOP)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP, signal.SIGCONT):
        signal.signal(number, pass_on)
    written = ""
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        time.sleep(0.02)
        written += stacks.read()
        if (stuck := _stuck(written)) or _insisted(interrupts):
            os.killpg(child, signal.SIGKILL)
            print(f"sapper: {stuck or 'interrupted'}", file=sys.stderr)
            sys.exit(2)
    code = os.waitstatus_to_exitcode(ended[1])
    sys.exit(code if code >= 0 else 128 - code)


def _insisted(interrupts: list[float]) -> bool:
    """A second Ctrl-C ends a command at once, so one that outlives it is not listening."""
    return len(interrupts) > 1 and time.monotonic() > interrupts[1] + 1


def _stuck(written: str) -> str | None:
    stacks = written.split("Stack (most recent call first):\n")[1:]
    if not any(stacks.count(stack) > 2 for stack in stacks):
        return None
    places = re.findall(r'File "(.*)", line (\d+)', stacks[-1]) or [("your code", "?")]
    named = " ".join(sys.argv)
    path, line = next((place for place in places if os.path.basename(place[0]) in named), places[0])  # noqa: PTH119
    return f"{path} gave no answer in time: on line {line} it is stuck in a call that can't be interrupted"
