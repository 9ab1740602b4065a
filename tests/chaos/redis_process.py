"""A Redis on a loopback port that a test can kill, pause and start again."""

import random
import socket
import subprocess
import time

import redis

from sapper_server.store.binary import redis_binary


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


class RedisProcess:
    def __init__(self, folder, *arguments, port=None):
        folder.mkdir(exist_ok=True)
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, decode_responses=True, protocol=2)
        self._command = [
            redis_binary(), "--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(folder),
            "--save", "", "--appendonly", "yes", "--appendfsync", "always", "--logfile", "redis.log",
            *map(str, arguments),
        ]  # fmt: skip

    def start(self):
        self.process = subprocess.Popen(self._command)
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

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.client.close()
        self.kill()
