"""The private Redis starts, or says why not."""

import asyncio
import json
import subprocess
import sys

import pytest
import redis

from sapper_engine.errors import SapperError
from sapper_server.store.private import launch
from tests.server.commands import full_disk, reconciled, watchdog_of
from tests.server.wire import COIN, eventually, health_becomes, player

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="a full disk is made with prlimit")
DISK = "Redis can't write to its disk"


@pytest.fixture(autouse=True)
def redis_8(request, monkeypatch):
    if "each_redis" not in request.fixturenames:
        monkeypatch.setenv("PATH", "")


@pytest.mark.usefixtures("each_redis")
@pytest.mark.parametrize("variable", ["LANG", "LC_ALL", "LC_COLLATE"])
def test_it_starts_under_a_locale_that_is_not_installed(monkeypatch, variable):
    monkeypatch.delenv("LC_ALL", raising=False)
    monkeypatch.setenv(variable, "xx_YY.UTF-8")
    with launch.private_redis(None) as url:
        assert url.startswith("unix://")


@pytest.mark.usefixtures("each_redis")
@pytest.mark.parametrize("durable", [True, False])
def test_a_failure_to_start_gives_its_own_reason(monkeypatch, tmp_path, durable):
    usual = launch._arguments
    monkeypatch.setattr(launch, "_arguments", lambda *a, **k: [*usual(*a, **k), "--hz", "never"])
    with (
        pytest.raises(SapperError, match=r"can't open the store.*hz.*couldn't be parsed"),
        launch.private_redis(tmp_path if durable else None),
    ):
        pass


def test_a_binary_that_cannot_run_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(launch, "redis_binary", lambda fetch: str(tmp_path / "gone"))
    with pytest.raises(SapperError, match=r"No such file.*gone"), launch.private_redis(None):
        pass


@on_linux
async def test_play_resumes_when_a_full_disk_has_room_again(serve, tmp_path):
    server = await serve("--data-dir", tmp_path, "--workers", 2, patience_seconds=60)
    me = await player(server)
    opened = await me.open_safely()
    with full_disk(server):
        banking = asyncio.create_task(me.ask("bank"))
        await health_becomes(server, "unavailable", DISK)
        await eventually(lambda: (tmp_path / "redis.log").read_text().count("exited") >= 3)
        assert not banking.done()
    balance = (await banking)["balance"]
    assert balance == opened["balance"] + 1_024_000
    assert any(
        "File too large" in line["detail"]
        for line in map(json.loads, server.log)
        if line.get("cause") == DISK
    )
    assert (await reconciled("--data-dir", tmp_path))["balance"] == balance


@on_linux
@pytest.mark.parametrize("is_new", [True, False])
async def test_starting_on_a_full_disk_gives_the_reason_and_harms_nothing(serve, tmp_path, is_new):
    token = None
    if not is_new:
        server = await serve("--data-dir", tmp_path)
        token = (await player(server)).token
        await asyncio.to_thread(server.__exit__)
    limited = ["/bin/sh", "-c", 'ulimit -f 0; exec "$@"', "-", sys.executable, "-m", "sapper"]
    result = await asyncio.to_thread(
        subprocess.run,
        [*limited, "serve", "--port", "0", "--data-dir", tmp_path],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert "File too large" in result.stderr
    assert (await player(await serve("--data-dir", tmp_path), token)).hello["balance"] == 1000 * COIN


async def test_one_that_cannot_start_again_is_tried_until_it_can(serve, tmp_path):
    server = await serve("--data-dir", tmp_path, patience_seconds=60)
    me = await player(server)
    [manifest] = tmp_path.glob("appendonlydir/*.manifest")
    sound = manifest.read_bytes()
    manifest.write_text("nonsense\n")
    watchdog_of(server).children()[0].kill()
    await health_becomes(server, "unavailable", "the private Redis has exited, and is being started again")
    await eventually(lambda: "Invalid AOF manifest" in "".join(server.log))
    manifest.write_bytes(sound)
    assert (await me.start())["balance"] == 999 * COIN


def test_its_memory_is_half_of_what_there_is_unless_told_otherwise(monkeypatch):
    monkeypatch.setattr(launch, "memory_bytes", lambda: 2**30)
    for megabytes, most in [(0, 2**29), (3, 3 * 2**20)]:
        with launch.private_redis(None, megabytes=megabytes) as url, redis.Redis.from_url(url) as client:
            assert client.info("memory")["maxmemory"] == most
