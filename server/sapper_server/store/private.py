"""The private Redis: on a Unix socket in a data folder, and gone when its server is."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import platformdirs

from sapper_engine.errors import SapperError
from sapper_server import log
from sapper_server.store.binary import redis_binary

# A Unix socket's path holds about 104 bytes.
_SOCKET_PATH_BYTES = 100


def data_folder(chosen: str | None) -> Path:
    return Path(chosen).expanduser().resolve() if chosen else platformdirs.user_data_path("sapper")


def running_url(folder: Path) -> str | None:
    """The address of the folder's Redis, if it is up."""
    if sys.platform == "win32":
        return None
    path = os.path.realpath(folder / "redis.sock")
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.connect(path)
        return f"unix://{quote(path)}"
    return None


@contextmanager
def private_redis(folder: Path | None, *, fetch: bool = True) -> Iterator[str]:
    """Run a Redis and give its URL. With no folder it is a throwaway, which keeps nothing."""
    if sys.platform == "win32":
        raise SapperError("on Windows, run Redis yourself (in WSL or Docker) and give --redis URL")
    binary = redis_binary(fetch=fetch)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sapper-", dir=_short_temp())))
        home = folder or scratch
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(_lock(home / "server.lock", wait=0))
            # The Redis of a server that was just killed may still be writing its log out.
            lock = stack.enter_context(_lock(home / "redis.lock", wait=15))
            output = stack.enter_context((home / "redis.log").open("w"))
            command = [binary, *_arguments(home, _socket_path(home, scratch), durable=folder is not None)]
        except OSError as error:
            raise SapperError(
                f"can't use {home} for data ({error.strerror}): give another --data-dir"
            ) from None
        keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")), str(scratch), *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            pass_fds=[lock.fileno()],
            # Out of reach of Ctrl-C: the server needs Redis to settle its open rounds.
            start_new_session=True,
        )
        stack.callback(_stop, keeper)
        while not (url := running_url(home)):
            if keeper.poll() is not None:
                break
            time.sleep(0.005)
        if not (url and _loads(home)):
            raise SapperError(f"Redis can't open the store in {home}: {_said(home)[-1]}")
        if any("Truncating the AOF" in line for line in _said(home)):
            log.warning("the store's log ended in half a write, which was dropped", store=str(home))
        yield url


def _loads(home: Path) -> bool:
    """Wait for Redis to read its log. It listens before that, and hangs up if the log is damaged."""
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.connect(os.path.realpath(home / "redis.sock"))
        while True:
            probe.sendall(b"PING\r\n")
            if not (answer := probe.recv(256)).startswith(b"-LOADING"):
                return bool(answer)
            time.sleep(0.05)
    return False


def _said(home: Path) -> list[str]:
    """Redis's own log, without the process id and the date that begin each line."""
    lines = (home / "redis.log").read_text(errors="replace").strip().split("\n")
    return [line.split(" # ", 1)[-1] for line in lines]


def _arguments(home: Path, socket_path: Path, *, durable: bool) -> list[str]:
    settings = {
        "port": "0",
        "unixsocket": str(socket_path),
        "unixsocketperm": "600",
        "dir": str(home),
        "loglevel": "warning",
        "save": "",
        "maxmemory-policy": "noeviction",
        "appendonly": "yes" if durable else "no",
        "appendfsync": "always",
        # Plain commands, which any Redis version can read.
        "aof-use-rdb-preamble": "no",
    }
    return [word for name, value in settings.items() for word in (f"--{name}", value)]


def _short_temp() -> str:
    usual = tempfile.gettempdir()
    return usual if len(os.fsencode(usual)) < _SOCKET_PATH_BYTES - 30 else "/tmp"


def _socket_path(home: Path, scratch: Path) -> Path:
    path = home / "redis.sock"
    path.unlink(missing_ok=True)
    if len(os.fsencode(path)) <= _SOCKET_PATH_BYTES:
        return path
    path.symlink_to(scratch / path.name)
    return scratch / path.name


@contextmanager
def _lock(path: Path, wait: float) -> Iterator[IO[str]]:
    import fcntl

    deadline = time.monotonic() + wait
    with path.open("w") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise SapperError(
                        f"another server is using {path.parent}: stop it, give another --data-dir, "
                        "or share one Redis with --redis URL"
                    ) from None
                time.sleep(0.05)
        yield file


def _stop(keeper: "subprocess.Popen[bytes]") -> None:
    keeper.communicate()
    if keeper.returncode:
        # The keeper itself was killed, and its Redis is still in its group.
        with suppress(ProcessLookupError):
            os.killpg(keeper.pid, signal.SIGTERM)
