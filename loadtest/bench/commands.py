"""Whole commands, as a user runs them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlsplit

from loadtest.bench.figures import KIB, MIB, Figure, noted, under
from sapper.commands.local_server import LocalServer
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields


class Ran(NamedTuple):
    output: bytes
    seconds: float
    peak_mib: float


def sapper(*arguments: str) -> Ran:
    """Run a command that must pass. Its peak memory is this process's at least."""
    command = [sys.executable, "-m", "sapper", *arguments]
    began = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as child,
    ):
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            log.seek(0)
            raise SapperError(f"`sapper {' '.join(arguments)}` did not pass: {log.read().strip()}")
    # Linux counts KiB, and macOS bytes.
    return Ran(
        output, time.perf_counter() - began, usage.ru_maxrss / (MIB if sys.platform == "darwin" else KIB)
    )


def bots() -> list[Figure]:
    def runs(points: str) -> list[Fields]:
        return [
            json.loads(sapper("bots", "--json", "--within", points, "--seconds", "600").output)
            for _ in range(3)
        ]

    two, one = runs("2"), runs("1")
    return [
        under(
            "`sapper bots`: all seven floors within 2 points", [run["seconds"] for run in two], 12, ".1f s"
        ),
        under("within 1 point", [run["seconds"] for run in one], 30, ".1f s"),
        noted("rounds verified", [run["rounds_per_second"] for run in one], ",.0f a second"),
    ]


def start() -> list[Figure]:
    return [
        under("`sapper --help`", [sapper("--help").seconds for _ in range(5)], 0.3, ".2f s"),
        under("`sapper serve` until healthy", [_until_healthy() for _ in range(5)], 1.5, ".2f s"),
    ]


def _until_healthy() -> float:
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, LocalServer("--data-dir", folder) as server:
        connection = HTTPConnection(urlsplit(server.http_url).netloc, timeout=10)
        while time.perf_counter() - began < 30:
            connection.request("GET", "/healthz")
            status = connection.getresponse().status
            connection.close()
            if status == 200:
                return time.perf_counter() - began
            time.sleep(0.005)
    raise SapperError("the server was not healthy after 30 s")
