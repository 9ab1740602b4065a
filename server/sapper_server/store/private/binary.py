"""Finding a Redis server to run, or fetching one."""

import asyncio
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs

from sapper_engine.errors import SapperError
from sapper_server.store.redis.inspection import OLDEST_REDIS

_FETCHED_MAJOR = 8


def redis_binary(*, fetch: bool = True) -> str:
    for name in ("redis-server", "valkey-server"):
        if (found := shutil.which(name)) and _is_recent(found):
            return found
    return fetched_binary(fetch=fetch)


def fetched_binary(*, fetch: bool = True) -> str:
    prefix = platformdirs.user_cache_path("sapper") / f"redis-{_FETCHED_MAJOR}"
    if not (prefix / "complete").exists():
        if not fetch:
            raise SapperError(
                f"no Redis {OLDEST_REDIS} or later was found, and fetch_redis is off: {_advice()}"
            )
        _fetch(prefix)
    return str(prefix / "bin" / "redis-server")


def _is_recent(binary: str) -> bool:
    try:
        said = subprocess.run([binary, "--version"], capture_output=True, text=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    version = re.search(r"v=(\d+)", said)
    return version is not None and int(version[1]) >= OLDEST_REDIS


def _fetch(prefix: Path) -> None:
    import fcntl

    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with prefix.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (prefix / "complete").exists():
                return
            print(
                f"No Redis found: fetching Redis {_FETCHED_MAJOR} from conda-forge into {prefix}, once. "
                "SAPPER_FETCH_REDIS=false forbids this.",
                file=sys.stderr,
            )
            # In a thread, since the caller may be running an event loop of its own.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _install(prefix)).result()
            (prefix / "complete").touch()
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise SapperError(f"can't fetch Redis ({cause}): {_advice()}") from None


async def _install(prefix: Path) -> None:
    import rattler

    cache = prefix.with_name("downloads")
    records = await rattler.solve(
        ["conda-forge"],
        [f"redis-server {_FETCHED_MAJOR}.*"],
        gateway=rattler.Gateway(cache_dir=cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)


def _advice() -> str:
    installers = {
        "brew": "brew install redis",
        "apt-get": "sudo apt-get install redis-server",
        "dnf": "sudo dnf install valkey",
        "pacman": "sudo pacman -S valkey",
        "apk": "sudo apk add redis",
    }
    line = next(
        (f"`{line}`" for tool, line in installers.items() if shutil.which(tool)), "your package manager"
    )
    return f"install it with {line}, or give --redis URL"
