"""A Redis 8 on a loopback port that a test can kill, pause and start again."""

import os
import random
import socket
import subprocess
import time
from contextlib import contextmanager

import redis

from sapper_server.store.private.binary import fetched_binary
from tests.server.wire import eventually


def free_port():
    """A port from below the range that the system hands out, so that it stays free across a restart."""
    while True:
        port = random.SystemRandom().randrange(12_000, 22_000)
        try:
            # A cluster node also takes the port 10,000 above its own.
            with (
                socket.create_server(("127.0.0.1", port)),
                socket.create_server(("127.0.0.1", port + 10_000)),
            ):
                return port
        except OSError:
            continue


@contextmanager
def hidden(client, key):
    """Give a key the wrong type for a while. The stand-in shares its slot, and is outside Sapper's names."""
    aside = f"aside:{key}" if "{" in key else f"aside:{{{key}}}"
    client.eval("redis.call('RENAME', KEYS[1], KEYS[2]) redis.call('SET', KEYS[1], '')", 2, key, aside)
    try:
        yield
    finally:
        client.rename(aside, key)


class RedisProcess:
    def __init__(self, folder, *arguments, port=None, config=None):
        folder.mkdir(exist_ok=True)
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, decode_responses=True, protocol=2)
        self._command = [
            fetched_binary(), *([config] if config else []),
            "--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(folder),
            "--save", "", "--appendonly", "yes", "--appendfsync", "always", "--logfile", "redis.log",
            "--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1",
            *map(str, arguments),
        ]  # fmt: skip

    def start(self):
        self.process = subprocess.Popen(self._command, env={**os.environ, "LC_ALL": "C"})
        while self.process.poll() is None:
            try:
                self.client.ping()
                return
            except redis.AuthenticationError:
                return
            except redis.ConnectionError:
                time.sleep(0.02)
        raise RuntimeError("Redis did not start")

    def kill(self):
        self.process.kill()
        self.process.wait()

    async def follow(self, primary):
        self.client.replicaof("127.0.0.1", primary.port)
        await eventually(self.is_in_step)

    def is_primary(self):
        return self.process.poll() is None and self.client.info()["role"] == "master"

    def is_in_step(self):
        """Whether it is a replica that has its primary's data, on disk too."""
        info = self.client.info()
        is_writing = info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]
        return info.get("master_link_status") == "up" and not is_writing

    async def hand_over(self, replica):
        """A planned failover. This one becomes the replica, and keeps its clients."""
        await eventually(replica.is_in_step)
        self.client.execute_command("FAILOVER")
        await eventually(lambda: replica.is_primary() and self.is_in_step())

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.client.close()
        self.kill()
