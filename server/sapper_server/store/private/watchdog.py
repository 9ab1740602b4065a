"""Runs the private Redis for as long as its server lives. A script: `watchdog.py SCRATCH HOME COMMAND...`.

The server holds the other end of our stdin, which closes however the server ends, SIGKILL included.
It reads our stdout, which has Redis's log and a line for each exit.

Each run of a Redis that keeps its data in HOME also gets its era, in the name of a config file. The era
stays the same only while the log is the very file that we last saw, and has only grown since.
"""

import json
import os
import re
import secrets
import select
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

EXITED = "watchdog: Redis exited with status "
ERA_FILE = "sapper-era-{}.conf"
MANIFEST = "appendonlydir/appendonly.aof.manifest"
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0
_LOOK_SECONDS = 0.1


class _Log(NamedTuple):
    """Of the file that Redis appends to. No copy can be given the same times of change."""

    number: int
    # A machine that has started again may have been put back to a snapshot.
    boot_and_inode: str
    size: int
    changed: int
    manifest_changed: int

    def continues(self, earlier: "_Log") -> bool:
        """As a running Redis may change it: by appending, or by beginning the next."""
        is_same = (self.number, self.boot_and_inode) == (earlier.number, earlier.boot_and_inode)
        return self.number > earlier.number or (is_same and self.size >= earlier.size)

    def is_left_by(self, seen: "_Log") -> bool:
        """A Redis that was killed with us may have appended a little more than we saw."""
        has_grown = self.size > seen.size and self.manifest_changed == seen.manifest_changed
        return self == seen or (has_grown and self.continues(seen))


class _Era:
    """Its config file holds nothing but a comment, with the log as we last saw it, and when that was."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._boot = ""
        with suppress(OSError):
            self._boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        self._file = home
        self._seen: _Log | None = None
        self._is_broken = False
        with suppress(OSError, ValueError, TypeError):
            [self._file] = home.glob(ERA_FILE.format("*"))
            written, *seen = json.loads(self._file.read_text().removeprefix("#"))
            # Otherwise this file was put back together with the log.
            if abs(self._file.stat().st_ctime - written) < 1:
                self._seen = _Log(*seen)

    def begin_run(self) -> Path:
        log = self._look()
        if not (log and self._seen and log.is_left_by(self._seen) and os.access(self._file, os.W_OK)):
            for old in self._home.glob(ERA_FILE.format("*")):
                old.unlink()
            self._file = self._home / ERA_FILE.format(secrets.token_hex(16))
            self._file.touch()
        self._seen, self._is_broken = log, False
        self._save()
        return self._file

    def follow(self) -> None:
        """Files that are swapped under a running Redis must not pass for its own."""
        if self._is_broken or (log := self._look()) in (None, self._seen):
            return
        assert log
        self._is_broken = bool(self._seen and not log.continues(self._seen)) or self._was_refilled()
        self._seen = None if self._is_broken else log
        self._save()

    def _was_refilled(self) -> bool:
        """Redis counts these commands in its era, but forgets the counts when it exits."""
        with suppress(OSError), socket.socket(socket.AF_UNIX) as redis:
            redis.settimeout(_LOOK_SECONDS)
            redis.connect(os.path.realpath(self._home / "redis.sock"))
            redis.sendall(b"INFO commandstats\r\n")
            return bool(re.search(rb"_(flushall|flushdb|swapdb|restore):calls=[1-9]", redis.recv(1 << 16)))
        return False

    def _look(self) -> _Log | None:
        manifest = self._home / MANIFEST
        with suppress(OSError, ValueError):
            *_, (name, number) = re.findall(r"file (\S+) seq (\d+) type i", manifest.read_text())
            log = manifest.with_name(name).stat()
            identity = f"{self._boot} {log.st_dev} {log.st_ino}"
            return _Log(int(number), identity, log.st_size, log.st_ctime_ns, manifest.stat().st_ctime_ns)
        return None

    def _save(self) -> None:
        # In place and at one length, so that neither a kill nor a full disk leaves half of it.
        with suppress(OSError), self._file.open("r+") as file:
            file.write(f"#{json.dumps([time.time(), *(self._seen or ())]):255}\n")


def keep(scratch: str, home: str, command: list[str]) -> None:
    """Never give up: a full disk, say, refuses every start until the moment that it has room again."""
    pause, era = 0.0, _Era(Path(home)) if home else None
    try:
        while not _server_ends_within(pause):
            started = time.monotonic()
            _run(command, era)
            has_lasted = time.monotonic() - started > 2 * _LONGEST_PAUSE
            pause = _FIRST_PAUSE if has_lasted else min(2 * pause or _FIRST_PAUSE, _LONGEST_PAUSE)
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _run(command: list[str], era: _Era | None) -> None:
    try:
        redis = subprocess.Popen(
            [command[0], *([era.begin_run()] if era else []), *command[1:]],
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
        is_ending = _server_ends_within(_LOOK_SECONDS)
        if era:
            era.follow()
        if is_ending:
            redis.terminate()
            with suppress(subprocess.TimeoutExpired):
                redis.wait(10)
            redis.kill()
    if era:
        era.follow()
    return _say(f"{EXITED}{redis.returncode}")


def _server_ends_within(seconds: float) -> bool:
    return bool(select.select([sys.stdin], [], [], seconds)[0])


def _say(text: str) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), os.fsencode(f"{text}\n"))


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2], sys.argv[3:])
