"""Sapper and the baseline, each on a Redis of its own that syncs before it replies, and what they use."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import psutil
from redis import Redis

from loadtest.bench.redis_nodes import redis_nodes
from sapper.commands.local_server import LocalServer
from sapper_engine.errors import SapperError
from sapper_server.store.private.launch import private_redis, running_url


class MeteredServer:
    """One process, and its Redis, or the primaries of its cluster."""

    def __init__(self, url: str, pid: int, *redis_urls: str) -> None:
        self.url = url
        self._redis_urls = redis_urls
        self._process = psutil.Process(pid)
        self._redis = [psutil.Process(each) for each in self._ask_redis("process_id")]

    def cpu_seconds(self) -> tuple[float, float]:
        """The server's and Redis's, with the children that Redis forked to rewrite its log."""
        return sum(self._process.cpu_times()[:4]), sum(sum(each.cpu_times()[:4]) for each in self._redis)

    def memory(self) -> int:
        return self._process.memory_info().rss

    def redis_memory(self) -> int:
        return sum(self._ask_redis("used_memory"))

    def _ask_redis(self, figure: str) -> Iterator[int]:
        for url in self._redis_urls:
            with Redis.from_url(url) as redis:
                yield int(redis.info()[figure])


@contextmanager
def product(*flags: str, env: Mapping[str, str] | None = None) -> Iterator[MeteredServer]:
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalServer("--data-dir", folder, "--workers", "1", *flags, env=env) as local,
    ):
        redis_url = running_url(Path(folder))
        assert redis_url
        yield MeteredServer(local.url, local.process.pid, redis_url)


@contextmanager
def product_on(primaries: int) -> Iterator[MeteredServer]:
    with redis_nodes(primaries) as urls, LocalServer("--redis", urls[0], "--workers", "1") as local:
        yield MeteredServer(local.url, local.process.pid, *urls)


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
