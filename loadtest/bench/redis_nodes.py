"""Durable Redis processes on loopback ports: one alone, or several as a cluster."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from redis import Redis, RedisError

from sapper_engine.errors import SapperError
from sapper_server.store.private.binary import redis_binary

_SLOTS = 16_384


@contextmanager
def redis_nodes(count: int) -> Iterator[list[str]]:
    """Their URLs."""
    with ExitStack() as stack:
        ports = [(_free_port(), _free_port()) for _ in range(count)]
        nodes = [stack.enter_context(_node(*pair, clustered=count > 1)) for pair in ports]
        if count > 1:
            for number, node in enumerate(nodes):
                slots = number * _SLOTS // count, (number + 1) * _SLOTS // count - 1
                _tell(node, "ADDSLOTSRANGE", *slots)
                _tell(node, "MEET", "127.0.0.1", *ports[0])
            _wait(lambda: all("cluster_state:ok" in _tell(node, "INFO") for node in nodes))
        yield [f"redis://127.0.0.1:{port}" for port, _ in ports]


@contextmanager
def _node(port: int, bus_port: int, *, clustered: bool) -> Iterator[Redis]:
    with tempfile.TemporaryDirectory() as folder, Redis(port=port, decode_responses=True) as client:
        command = [redis_binary(), "--bind", "127.0.0.1", "--port", str(port), "--dir", folder, "--save", ""]
        command += ["--appendonly", "yes", "--appendfsync", "always", "--logfile", "redis.log"]
        if clustered:
            command += ["--cluster-enabled", "yes", "--cluster-port", str(bus_port)]
        with subprocess.Popen(command, env={**os.environ, "LC_ALL": "C"}) as process:
            try:
                _wait(client.ping)
                yield client
            finally:
                process.terminate()


def _tell(node: Redis, *words: str | int) -> str:
    return str(node.execute_command("CLUSTER", *words))  # type: ignore[no-untyped-call]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _wait(is_ready: Callable[[], object]) -> None:
    for _ in range(600):
        with suppress(RedisError):
            if is_ready():
                return
        time.sleep(0.05)
    raise SapperError("Redis was not ready after 30 s")
