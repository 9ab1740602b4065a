"""The private Redis knows its own files from a copy, and never starts empty beside a backup."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest
import redis

from sapper_engine.errors import SapperError
from sapper_server.store.private.launch import private_redis
from sapper_server.store.private.memory import memory_bytes
from sapper_server.store.redis.era import LUA_ERA
from tests.server.commands import is_over

LOGS, LOG = "appendonlydir", "appendonlydir/appendonly.aof.1.incr.aof"


@pytest.fixture(autouse=True)
def redis_8(monkeypatch):
    monkeypatch.setenv("PATH", "")


def until(check):
    while not check():
        time.sleep(0.01)


class Running:
    def __init__(self, folder, client):
        self.folder, self.client = folder, client

    def era(self):
        return self.client.eval(f"{LUA_ERA} return era()", 0)

    def play(self):
        self.client.sadd("sapper:wallets", os.urandom(8).hex())

    def wait_until_seen(self):
        """The watchdog looks ten times a second."""
        [note] = self.folder.glob("sapper-era-*.conf")
        newest = max(self.folder.glob(f"{LOGS}/*.incr.aof")).stat()
        until(lambda: f'{newest.st_ino}", {newest.st_size},' in note.read_text())

    def process(self):
        return psutil.Process(self.client.info()["process_id"])

    def crash(self):
        """With its watchdog, which has missed the last write."""
        self.wait_until_seen()
        server = self.process()
        watchdog = server.parent()
        watchdog.suspend()
        self.play()
        os.killpg(watchdog.pid, signal.SIGKILL)
        until(lambda: is_over(server))


@contextmanager
def running(folder):
    with private_redis(folder) as url, redis.Redis.from_url(url, protocol=2) as client:
        yield Running(folder, client)


def answers(client):
    try:
        return client.ping()
    except redis.ConnectionError:
        return False


def test_the_era_lasts_through_restarts_crashes_and_a_rewrite_of_the_log(tmp_path):
    with running(tmp_path) as store:
        store.play()
        era = store.era()
    with running(tmp_path) as store:
        assert store.era() == era
        store.play()
        (first := store.process()).kill()
        until(lambda: is_over(first) and answers(store.client))
        assert store.era() == era
        store.client.bgrewriteaof()
        until(lambda: not (tmp_path / LOG).exists())
        store.play()
        store.crash()
    with running(tmp_path) as store:
        assert (store.era(), store.client.scard("sapper:wallets")) == (era, 4)


def copy_over(source, target):
    """In place, and only what differs, as `rsync --inplace` does."""
    for file in [*source.glob("*.conf"), *source.glob(f"{LOGS}/*")]:
        if file.read_bytes() != (there := target / file.relative_to(source)).read_bytes():
            shutil.copy2(file, there)


RESTORES = {
    "moved in": "mv data/appendonlydir aside && mv backup/appendonlydir data/",
    "whole folder": "rm -r data && cp -a backup data",
    "copied over": "cp -p backup/appendonlydir/* data/appendonlydir/",
    "only the log": f"cat backup/{LOG} > data/{LOG}",
}


@pytest.mark.parametrize(
    ("way", "ending"),
    [*((way, "crash") for way in RESTORES), ("only the log", "stop"), ("moved in", "none")],
)
def test_a_restored_backup_has_a_new_era(tmp_path, way, ending):
    def restore():
        subprocess.run(RESTORES[way], shell=True, cwd=tmp_path, env={"PATH": os.defpath}, check=True)

    with running(tmp_path / "data") as store:
        store.play()
        store.wait_until_seen()
        era = store.era()
        shutil.copytree(store.folder, tmp_path / "backup", ignore=shutil.ignore_patterns("*.sock"))
        store.play()
        {"crash": store.crash, "stop": store.play, "none": restore}[ending]()
    if ending != "none":
        restore()
    with running(tmp_path / "data") as store:
        assert (store.era() != era, store.client.scard("sapper:wallets")) == (True, 1)


def test_a_copy_and_an_emptied_store_have_new_eras(tmp_path):
    with running(tmp_path / "data") as store:
        eras = [store.era()]
    shutil.copytree(tmp_path / "data", tmp_path / "copy")
    with running(tmp_path / "copy") as store:
        eras.append(store.era())
        store.client.flushall()
        eras.append(store.era())
    with running(tmp_path / "copy") as store:
        assert len({*eras, store.era()}) == 4


@pytest.mark.parametrize("was_begun", [False, True])
@pytest.mark.parametrize("place", [".", f"{LOGS}/{LOGS}", f"backup/{LOGS}"])
def test_it_does_not_start_empty_beside_a_backup(tmp_path, place, was_begun):
    if was_begun:
        with running(tmp_path):
            pass
    (tmp_path / place).mkdir(parents=True, exist_ok=True)
    (tmp_path / place / "appendonly.aof.1.incr.aof").write_text("*1\r\n$4\r\nPING\r\n")
    with pytest.raises(SapperError, match=r"incr\.aof would not be loaded.*directly in"), running(tmp_path):
        pass
    assert (tmp_path / LOG).exists() == was_begun


def test_a_snapshot_or_a_log_without_its_manifest_is_refused_unless_the_store_has_wallets(tmp_path):
    with running(tmp_path) as store:
        store.play()
        store.client.save()
    with running(tmp_path):
        pass
    (tmp_path / LOGS / "appendonly.aof.manifest").unlink()
    with pytest.raises(SapperError, match="with the manifest"), running(tmp_path):
        pass
    shutil.rmtree(tmp_path / LOGS)
    with pytest.raises(SapperError, match=r"dump\.rdb would not be loaded"), running(tmp_path):
        pass


@pytest.mark.parametrize(
    ("groups", "limits", "expected"),
    [
        ("0::/", {"memory.max": "1000\n"}, 1000),
        ("0::/a/b", {"a/b/memory.max": "max\n", "a/memory.max": "2000\n", "other/memory.max": "1"}, 2000),
        ("5:cpu:/c\n4:memory:/docker/1", {"memory/memory.limit_in_bytes": "3000\n"}, 3000),
        ("0::/", {"memory.max": "max\n"}, psutil.virtual_memory().total),
    ],
)
def test_a_containers_memory_counts(tmp_path, groups, limits, expected):
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory_bytes(tmp_path) == expected
