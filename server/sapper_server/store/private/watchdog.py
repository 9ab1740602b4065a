"""Runs the private Redis for as long as its server lives. A script: `watchdog.py SCRATCH COMMAND...`.

The server holds the other end of our stdin, which closes however the server ends, SIGKILL included.
It reads our stdout, which has Redis's log and a line for each exit.
"""

import os
import select
import shutil
import subprocess
import sys
import time
from contextlib import suppress

EXITED = "watchdog: Redis exited with status "
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0


def keep(scratch: str, command: list[str]) -> None:
    """Never give up: a full disk, say, refuses every start until the moment that it has room again."""
    pause = 0.0
    try:
        while not _server_ends_within(pause):
            started = time.monotonic()
            _run(command)
            has_lasted = time.monotonic() - started > 2 * _LONGEST_PAUSE
            pause = _FIRST_PAUSE if has_lasted else min(2 * pause or _FIRST_PAUSE, _LONGEST_PAUSE)
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _run(command: list[str]) -> None:
    try:
        redis = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            # It inherits the data folder's lock, which must last as long as it does.
            close_fds=False,
            # It exits if the environment names a locale that isn't installed.
            env={**os.environ, "LC_ALL": "C"},
            # With SIGXFSZ ignored, as it is here, a limit on file size is an error that Redis reports.
            restore_signals=False,
        )
    except OSError as error:
        return _say(f"{error}\n{EXITED}1")
    while redis.poll() is None:
        if _server_ends_within(0.1):
            redis.terminate()
            with suppress(subprocess.TimeoutExpired):
                redis.wait(10)
            redis.kill()
    return _say(f"{EXITED}{redis.returncode}")


def _server_ends_within(seconds: float) -> bool:
    return bool(select.select([sys.stdin], [], [], seconds)[0])


def _say(text: str) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), os.fsencode(f"{text}\n"))


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2:])
