"""Whole commands, as a user runs them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from operator import truediv
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from loadtest.bench.figures import KIB, MIB, Figure, at_least, noted, under
from loadtest.bench.servers import product
from sapper.commands.local_server import LocalServer
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields

_FIRST_RELEASE = "3eda68b"


class Ran(NamedTuple):
    output: bytes
    seconds: float
    peak_mib: float


def sapper(*arguments: str, code: Path | None = None) -> Ran:
    """Run a command that must pass, from our code or other. Its peak memory is this process's at least."""
    command, environment = [sys.executable, "-m", "sapper", *arguments], os.environ.copy()
    if code:
        environment["PYTHONPATH"] = os.pathsep.join(
            str(code / part) for part in ("", "engine", "server", "bots")
        )
    began = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, cwd=code, env=environment) as child,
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
    def run(*flags: str, code: Path | None = None) -> Fields:
        return dict(json.loads(sapper("bots", "--json", *flags, code=code).output))

    def rate(*flags: str, code: Path | None = None) -> float:
        return float(run(*flags, code=code)["rounds_per_second"])

    def to_floor(points: str, seconds: int) -> Figure:
        found = run("--within", points, "--seconds", "600")
        measure = f"`--within {points}`: the seven rows, which took {found['verified']:,} rounds"
        return under(measure, [found["seconds"]], seconds, ".0f s")

    with _first_release() as first, product() as server:
        samples = [
            (
                rate("--rounds", "25k"),
                rate("--rounds", "6k", code=first),
                rate("--rounds", "25k", "--url", server.url),
            )
            for _ in range(3)
        ]
    ours, theirs, durable = zip(*samples, strict=True)
    return [
        at_least(
            "`sapper bots`, every round verified ÷ the first release's",
            [*map(truediv, ours, theirs)],
            4,
            ".1f",
        ),
        noted("this release", ours, ",.0f rounds a second"),
        noted("the same, on a server with a durable Redis", durable, ",.0f rounds a second"),
        noted("the first release", theirs, ",.0f rounds a second"),
        to_floor("2", 30),
        to_floor("1", 60),
    ]


@contextmanager
def _first_release() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", _FIRST_RELEASE], capture_output=True)
        if archive.returncode or subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout).returncode:
            raise SapperError(f"this needs a clone that has the first release, commit {_FIRST_RELEASE}")
        yield Path(folder)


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
