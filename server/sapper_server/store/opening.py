"""Making a Redis ready to be served or visited."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import aclosing
from typing import Any, NamedTuple, TypeVar

from sapper_server.errors import Unavailable
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.format import check_format, open_store
from sapper_server.store.redis.client import Endpoint, RedisClient
from sapper_server.store.redis.durability import require_durability
from sapper_server.store.redis.inspection import inspect
from sapper_server.store.redis.url import without_secrets
from sapper_server.store.signing import Keys, load_keys

_T = TypeVar("_T")
# Long enough for a cluster's failover.
_LOOK_SECONDS = 10


class Opened(NamedTuple):
    endpoint: Endpoint
    keys: Keys


async def open_for_serving(url: str, settings: Settings) -> Opened:
    """Once for a server, so that a worker can start while Redis is away."""
    endpoint, shown = await inspect(url), without_secrets(url)
    async with aclosing(Store(RedisClient(endpoint, quiet=True))) as store:
        await unless_stuck(store.client, check_format(store))
        if settings.durable and await require_durability(store.client, shown, settings.replicas):
            endpoint = endpoint._replace(replicas=1)
    async with aclosing(Store(RedisClient(endpoint, settings.replicas, quiet=True))) as store:
        await unless_stuck(store.client, open_store(store))
        keys = await unless_stuck(store.client, load_keys(store.client, settings.signing_key))
    return Opened(endpoint, keys)


async def unless_stuck(client: RedisClient, work: Coroutine[Any, Any, _T]) -> _T:
    """Work may take as long as it needs, but not wait for ever on a Redis that keeps failing."""
    task = asyncio.create_task(work)
    while not (await asyncio.wait([task], timeout=_LOOK_SECONDS))[0]:
        if (fault := client.last_fault) and time.monotonic() - fault.at < _LOOK_SECONDS / 2:
            task.cancel()
            raise Unavailable(f"can't open the store: {fault.cause} ({fault.detail})")
    return task.result()
