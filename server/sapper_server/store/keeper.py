"""Runs the private Redis for as long as its server lives. A script: `keeper.py SCRATCH COMMAND...`.

The server holds the other end of our stdin, which closes however the server ends, SIGKILL included.
"""

import select
import shutil
import subprocess
import sys
import time


def keep(scratch: str, command: list[str]) -> None:
    try:
        while _run(command):
            pass
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _run(command: list[str]) -> bool:
    """Run Redis once, and say whether it should be started again."""
    started = time.monotonic()
    # It inherits the data folder's lock, which must last exactly as long as it does.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, close_fds=False) as redis:
        while redis.poll() is None:
            if select.select([sys.stdin], [], [], 0.1)[0]:
                redis.terminate()
                try:
                    redis.wait(10)
                except subprocess.TimeoutExpired:
                    redis.kill()
                return False
    # One that refuses to start would only refuse again.
    return redis.returncode <= 0 or time.monotonic() - started > 60


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2:])
