"""Real parts for every test: a Redis, and servers on real sockets."""

import hashlib
import itertools
import os
import socket
import tempfile
from contextlib import AsyncExitStack
from typing import NamedTuple

import hypothesis
import msgspec
import pytest
import redis

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from sapper_server.settings import Settings
from sapper_server.store.opening import open_for_serving
from sapper_server.store.private.launch import private_redis
from sapper_server.worker import Worker, running

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.register_profile(
    "long", hypothesis.settings.get_profile("quick"), derandomize=False, max_examples=5_000
)
hypothesis.settings.load_profile("quick")


def pytest_configure(config):
    # A developer's own settings must not reach the servers under test.
    for name in list(os.environ):
        if name.startswith("SAPPER_") and name not in ("SAPPER_BROWSER", "SAPPER_FETCH_REDIS"):
            del os.environ[name]
    # The clients remember tokens and keys there.
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["XDG_CONFIG_HOME"] = folder.name


def seeded(name="test"):
    """A source of server seeds that is the same in every run."""
    numbers = itertools.count()
    return lambda: hashlib.sha256(f"{name}:{next(numbers)}".encode()).hexdigest()


class RememberedSeeds:
    """Such a source that remembers each seed by its commitment."""

    def __init__(self, name="test"):
        self._next = seeded(name)
        self.committed = {}

    def __call__(self):
        seed = self._next()
        self.committed[hashlib.sha256(seed.encode()).hexdigest()] = seed
        return seed


class Server(NamedTuple):
    url: str
    http_url: str
    worker: Worker
    stop: object


@pytest.fixture(scope="session")
def shared_redis():
    with private_redis(None) as url:
        yield url


@pytest.fixture
def db(shared_redis):
    """A plain client of an empty Redis."""
    with redis.Redis.from_url(shared_redis, decode_responses=True, protocol=2) as client:
        client.config_set("maxmemory", 0)
        client.flushall()
        yield client


@pytest.fixture
def redis_url(shared_redis, db):
    return shared_redis


@pytest.fixture
async def make_server(redis_url):
    """Starts servers in this process, all on one Redis. `seeds` is a function that gives server seeds."""
    numbers = itertools.count()
    async with AsyncExitStack() as everything:

        async def make(games=None, seeds=None, redis=redis_url, **settings):
            stack = await everything.enter_async_context(AsyncExitStack())
            listening = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            address = f"127.0.0.1:{listening.getsockname()[1]}"
            # The tests' Redis is one to throw away.
            settings = msgspec.convert({"durable": False, **settings}, Settings)
            endpoint, keys = await open_for_serving(redis, settings)
            worker = await stack.enter_async_context(
                running(
                    settings,
                    games or {name: Variant(game) for name, game in SHIPPED.items()},
                    endpoint,
                    listening,
                    keys=keys,
                    new_seed=seeds or seeded(f"server {next(numbers)}"),
                )
            )
            return Server(f"ws://{address}/ws", f"http://{address}", worker, stack.aclose)

        yield make


@pytest.fixture
async def server(make_server):
    return await make_server()
