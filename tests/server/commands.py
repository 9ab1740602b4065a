"""Running the real command line."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from sapper.commands.local_server import LocalServer


def sapper(*arguments, **env):
    return subprocess.run(
        [sys.executable, "-m", "sapper", *map(str, arguments)],
        env={**os.environ, **env},
        capture_output=True,
        text=True,
        timeout=120,
    )


def complaint(*arguments, **env):
    """The one line with which a command gives up."""
    result = sapper(*arguments, **env)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1), result.stderr
    return result.stderr


async def reconciled(*flags):
    result = await asyncio.to_thread(sapper, "reconcile", "--json", *flags)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def workers_of(server):
    return [
        child
        for child in psutil.Process(server.process.pid).children()
        if "sapper.commands.tethered" in child.cmdline()
    ]


def watchdog_of(server):
    [watchdog] = {*psutil.Process(server.process.pid).children()} - {*workers_of(server)}
    return watchdog


def limit_files(process, size):
    """To the process, and to those that it starts, a limit of 0 is a full disk. It needs Linux."""
    with suppress(psutil.NoSuchProcess):
        process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
        for child in process.children():
            limit_files(child, size)


@contextmanager
def full_disk(server):
    """For the server's private Redis alone."""
    watchdog = watchdog_of(server)
    limit_files(watchdog, 0)
    try:
        yield
    finally:
        limit_files(watchdog, psutil.RLIM_INFINITY)


def is_over(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
async def serve():
    """Starts `sapper serve` processes. Keywords are settings, and leases are short."""
    stack = ExitStack()

    async def start(*flags, **settings):
        env = {
            f"SAPPER_{name.upper()}": str(value) for name, value in {"lease_seconds": 2, **settings}.items()
        }
        return await asyncio.to_thread(stack.enter_context, LocalServer(*map(str, flags), env=env))

    yield start
    await asyncio.to_thread(stack.close)
