"""The private Redis: on a Unix socket in a data folder, and gone when its server is."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import platformdirs
import redis

from sapper_engine.errors import SapperError
from sapper_server.errors import Unavailable
from sapper_server.store import keys
from sapper_server.store.private.binary import redis_binary
from sapper_server.store.private.memory import memory_bytes
from sapper_server.store.private.output import RedisOutput
from sapper_server.store.private.strays import refuse_strays
from sapper_server.store.private.watchdog import MANIFEST

# A Unix socket's path holds about 104 bytes.
_SOCKET_PATH_BYTES = 100
# How long we wait for the last words of a Redis that is ending.
_EXIT_SECONDS = 5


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
def private_redis(
    folder: Path | None, *, fetch: bool = True, output: RedisOutput | None = None, megabytes: int = 0
) -> Iterator[str]:
    """Run a Redis and give its URL. With no folder it is a throwaway, which keeps nothing."""
    if sys.platform == "win32":
        raise SapperError("on Windows, run Redis yourself (in WSL or Docker) and give --redis URL")
    binary, output = redis_binary(fetch=fetch), output or RedisOutput()
    # Half by default, since Redis can take as much again while it rewrites its log.
    most_bytes = megabytes << 20 or memory_bytes() // 2
    if folder and not os.path.exists(folder / MANIFEST):  # noqa: PTH110 (it never raises)
        refuse_strays(folder)
    with ExitStack() as stack:
        home = _start(stack, [binary, "--maxmemory", str(most_bytes)], folder, output)
        while not (url := running_url(home)) and not output.has_exited.wait(0.005):
            pass
        try:
            if not (url and _loads(home)):
                raise Unavailable("Redis did not start, and gave no reason")
            if folder and not _has_wallets(url):
                refuse_strays(folder)
            yield url
        except Unavailable:
            # It may also get as far as its first write.
            if output.has_exited.wait(_EXIT_SECONDS) and (reason := output.exit_reason()):
                raise SapperError(f"Redis can't open the store in {home}: {reason}") from None
            raise


def _start(stack: ExitStack, program: list[str], folder: Path | None, output: RedisOutput) -> Path:
    """Start a watchdog that ends with the stack, and return the folder that its Redis runs in."""
    scratch = ""
    try:
        if folder is None or len(os.fsencode(folder / "redis.sock")) > _SOCKET_PATH_BYTES:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sapper-", dir=_short_temp()))
    except OSError as error:
        raise SapperError(
            f"can't make a temporary folder for Redis ({error.strerror}): is the disk full?"
        ) from None
    home = folder or Path(scratch)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        stack.enter_context(_lock(home / "server.lock", wait=0))
        # The Redis of a server that was just killed may still be writing its log out.
        lock = stack.enter_context(_lock(home / "redis.lock", wait=15))
        socket_path = _socket_path(home, Path(scratch or home))
    except OSError as error:
        raise SapperError(f"can't use {home} for data ({error.strerror}): give another --data-dir") from None
    command = [*program, *_arguments(home, socket_path, durable=folder is not None)]
    script = Path(__file__).with_name("watchdog.py")
    watchdog = subprocess.Popen(
        [sys.executable, "-I", "-S", script, scratch, str(folder or ""), *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        pass_fds=[lock.fileno()],
        # Out of reach of Ctrl-C: the server needs Redis for its last writes.
        start_new_session=True,
    )
    reader = threading.Thread(target=output.follow, args=(watchdog.stdout, home / "redis.log"), daemon=True)
    reader.start()
    stack.callback(_stop, watchdog, reader)
    return home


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


def _has_wallets(url: str) -> bool:
    try:
        with redis.Redis.from_url(url, protocol=2) as client:
            return bool(client.exists(keys.WALLETS))
    except redis.RedisError as error:
        raise Unavailable(f"Redis did not start: {error}") from None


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


def _socket_path(home: Path, near: Path) -> Path:
    """Where Redis is to listen. If that is not in its home, a link there leads to it."""
    path = home / "redis.sock"
    path.unlink(missing_ok=True)
    if near != home:
        path.symlink_to(near / path.name)
    return near / path.name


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


def _stop(watchdog: "subprocess.Popen[str]", reader: threading.Thread) -> None:
    assert watchdog.stdin
    assert watchdog.stdout
    watchdog.stdin.close()
    if watchdog.wait():
        # The watchdog itself was killed, and its Redis is still in its group.
        with suppress(ProcessLookupError):
            os.killpg(watchdog.pid, signal.SIGTERM)
    reader.join(_EXIT_SECONDS)
    if not reader.is_alive():
        watchdog.stdout.close()
