"""Sapper and the baseline, each on a Redis of its own that syncs before it replies, and what they use."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from redis import Redis

from sapper.local import LocalServer
from sapper_engine.errors import SapperError
from sapper_server.store.private.launch import private_redis, running_url


class MeteredServer:
    """One process, and its Redis."""

    def __init__(self, url: str, pid: int, redis_url: str) -> None:
        self.url = url
        self._redis_url = redis_url
        self._process = psutil.Process(pid)
        self._redis = psutil.Process(self._redis_info()["process_id"])

    def cpu_seconds(self) -> tuple[float, float]:
        """The server's and Redis's, with the children that Redis forked to rewrite its log."""
        return sum(self._process.cpu_times()[:4]), sum(self._redis.cpu_times()[:4])

    def memory(self) -> int:
        return self._process.memory_info().rss

    def redis_memory(self) -> int:
        return int(self._redis_info()["used_memory"])

    def _redis_info(self) -> Any:
        with Redis.from_url(self._redis_url) as redis:
            return redis.info()


@contextmanager
def product() -> Iterator[MeteredServer]:
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalServer("--data-dir", folder, "--workers", "1") as local,
    ):
        redis_url = running_url(Path(folder))
        assert redis_url
        yield MeteredServer(local.url, local.process.pid, redis_url)


@contextmanager
def baseline() -> Iterator[MeteredServer]:
    with tempfile.TemporaryDirectory() as folder, private_redis(Path(folder)) as redis_url:
        command = [sys.executable, "-m", "loadtest.bench.baseline", redis_url]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
        ) as process:
            assert process.stdout
            if not (url := process.stdout.readline().strip()):
                raise SapperError("the baseline server did not start")
            yield MeteredServer(url, process.pid, redis_url)
