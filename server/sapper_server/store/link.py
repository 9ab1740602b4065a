"""The connection to a Redis or a Redis Cluster. Every script is safe to repeat, so it is simply retried."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Sequence
from typing import Any

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis, RedisCluster
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from sapper_server import log
from sapper_server.errors import StoreFull, Unavailable
from sapper_server.store.pipe import Argument, Pipe

REDIS_ERRORS = (exceptions.RedisError, exceptions.RedisClusterException, OSError)
_TIMEOUT_SECONDS = 2.0
_CONNECTIONS = 32
# Replies that say "not now" rather than "never".
_PASSING_TYPES = (
    exceptions.ClusterError,
    exceptions.TryAgainError,
    exceptions.ReadOnlyError,
    exceptions.AskError,
)
_PASSING_WORDS = ("BUSY", "MISCONF", "NOREPLICAS", "MASTERDOWN", "UNBLOCKED")


class Script:
    """Lua that runs even on a full Redis, unless it `needs_room`."""

    def __init__(self, source: str, *, needs_room: bool = False) -> None:
        self.source = f"#!lua{'' if needs_room else ' flags=allow-oom'}\n{source}"
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


def client_options() -> dict[str, Any]:
    return {
        "socket_timeout": _TIMEOUT_SECONDS,
        "socket_connect_timeout": _TIMEOUT_SECONDS,
        "retry": Retry(NoBackoff(), 0),
        "protocol": 2,
    }


def single_client(url: str) -> Redis:
    pool = BlockingConnectionPool.from_url(url, max_connections=_CONNECTIONS + 1, **client_options())
    return Redis.from_pool(pool)


class Link:
    def __init__(self, client: Redis | RedisCluster, replicas: int = 0) -> None:
        self.client = client
        self.clustered = isinstance(client, RedisCluster)
        # Set when Redis turns a write down for want of memory, and cleared by the heartbeat.
        self.full = False
        self._replicas = replicas
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self._pipe = None if isinstance(client, RedisCluster) else _pipe_beside(client)

    async def run(self, script: Script, keys: Sequence[str], *args: Argument, replicate: bool = False) -> Any:
        """Run a script, for as long as it takes Redis to answer."""
        pause = 0.02
        while True:
            try:
                return await self.attempt(script, keys, *args, replicate=replicate)
            except ConnectionError:
                await asyncio.sleep(pause)
                pause = min(2 * pause, 0.25)

    async def attempt(
        self, script: Script, keys: Sequence[str], *args: Argument, replicate: bool = False
    ) -> Any:
        """Run a script once. After a `ConnectionError` it may have run, or may yet."""
        try:
            if replicate and self._replicas:
                async with self._turns:
                    return await self._replicated(script, keys, args)
            ask = self._pipe.ask if self._pipe else self._ask_cluster
            try:
                return await ask("EVALSHA", script.sha, len(keys), *keys, *args)
            except exceptions.NoScriptError:
                return await ask("EVAL", script.source, len(keys), *keys, *args)
        except exceptions.OutOfMemoryError:
            self.full = True
            raise StoreFull from None
        except REDIS_ERRORS as error:
            self.complain(error)
            if _is_lasting(error):
                raise Unavailable(f"the store failed: {error}") from None
            raise ConnectionError from None

    async def scan(self, pattern: str) -> AsyncIterator[list[bytes]]:
        """The keys that match, on every primary, in pages."""
        client: Any = self.client
        try:
            for node in client.get_primaries() if self.clustered else [None]:
                cursor = None
                while cursor != 0:
                    target = {"target_nodes": node} if node else {}
                    after, found = await client.scan(cursor or 0, pattern, 1_000, **target)
                    cursor = after[node.name] if node else after
                    yield found
        except REDIS_ERRORS as error:
            raise Unavailable(f"the store failed: {error}") from None

    def complain(self, error: Exception) -> None:
        log.seldom("redis error", kind=type(error).__name__, detail=str(error)[:200] or "no answer")

    async def close(self) -> None:
        if self._pipe:
            await self._pipe.close()
        await self.client.aclose()

    async def _ask_cluster(self, *words: Argument) -> Any:
        client: Any = self.client
        async with self._turns:
            return await client.execute_command(*words)

    async def _replicated(self, script: Script, keys: Sequence[str], args: Sequence[Argument]) -> Any:
        """WAIT covers the writes of its own connection, so the two commands share a pipeline."""
        client: Any = self.client
        if self.clustered:
            await client.initialize()
        target = {"target_nodes": client.get_node_from_key(keys[0])} if self.clustered else {}
        pipeline = client.pipeline(transaction=False)
        pipeline.execute_command("EVAL", script.source, len(keys), *keys, *args, **target)
        pipeline.execute_command("WAIT", self._replicas, int(_TIMEOUT_SECONDS * 500), **target)
        result, copies = await pipeline.execute(raise_on_error=False)
        for reply in (result, copies):
            if isinstance(reply, Exception):
                raise reply
        if copies < self._replicas:
            raise exceptions.TimeoutError(f"{copies} of {self._replicas} replicas have the write")
        return result


def _pipe_beside(client: Redis) -> Pipe:
    pool = client.connection_pool
    options: dict[str, Any] = {**pool.connection_kwargs, "socket_timeout": None}
    return Pipe(pool.connection_class(**options), _TIMEOUT_SECONDS)


def _is_lasting(error: Exception) -> bool:
    return (
        isinstance(error, exceptions.ResponseError)
        and not isinstance(error, _PASSING_TYPES)
        and not str(error).startswith(_PASSING_WORDS)
    )
