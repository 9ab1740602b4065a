"""The connection to a Redis or a Redis Cluster. Every script is safe to repeat, so it is simply retried."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, NamedTuple

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis, RedisCluster
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from sapper_server.errors import StoreFull, Unavailable
from sapper_server.monitoring import log
from sapper_server.store.redis.era import LUA_ERA
from sapper_server.store.redis.faults import REDIS_ERRORS, Fault, diagnose, is_cross_slot, will_pass
from sapper_server.store.redis.pipeline import Argument, Done, Request
from sapper_server.store.redis.router import Node, Router, settling

_TIMEOUT_SECONDS = 2.0
_OPTIONS: dict[str, Any] = {
    "socket_timeout": _TIMEOUT_SECONDS,
    "socket_connect_timeout": _TIMEOUT_SECONDS,
    "retry": Retry(NoBackoff(), 0),
    "protocol": 2,
}


class Script:
    """Lua that runs even on a full Redis, unless it `needs_room`."""

    def __init__(self, source: str, *, needs_room: bool = False) -> None:
        self.source = f"#!lua{'' if needs_room else ' flags=allow-oom'}\n{source}"
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


_ERA = Script(f"{LUA_ERA} return era()")


class Endpoint(NamedTuple):
    url: str
    clustered: bool = False
    # Whether the address spreads its keys over several Redises, without saying so.
    sharded: bool = False
    # How many must have a write, unless the operator has said. None means one, if the primary has any.
    replicas: int | None = 0
    # Why this Redis has just exited, if it has and we run it.
    exit_reason: Callable[[], str] = str


class RedisClient:
    def __init__(self, endpoint: Endpoint, replicas: int | None = None, *, quiet: bool = False) -> None:
        """A `quiet` client logs no faults, for a command that reports them itself."""
        self._endpoint = endpoint
        self._quiet = quiet
        self.clustered = endpoint.clustered
        # The URL stays among the nodes to ask, in case all the others get new addresses.
        cluster = (
            RedisCluster.from_url(endpoint.url, dynamic_startup_nodes=False, **_OPTIONS)
            if self.clustered
            else None
        )
        self._pool = BlockingConnectionPool.from_url(endpoint.url, **_OPTIONS)
        self.redis: Any = cluster or Redis.from_pool(self._pool)
        self.database: int = self._pool.connection_kwargs.get("db", 0)
        # Whether one script may touch the keys of several wallets.
        self.spans_slots = not (self.clustered or endpoint.sharded)
        # Set when Redis turns a write down for want of memory, and cleared by the heartbeat.
        self.full = False
        self.last_fault: Fault | None = None
        self._replicas = endpoint.replicas if replicas is None else replicas
        self._router = Router(self._dial, cluster, _TIMEOUT_SECONDS)

    async def run(self, script: Script, keys: Sequence[str], *args: Argument, replicate: bool = False) -> Any:
        """Run a script, however long Redis takes to answer. A refusal that won't pass is `Unavailable`."""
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
        reply = asyncio.get_running_loop().create_future()
        self.submit(script, keys, args, settling(reply), replicate=replicate)
        return await reply

    def submit(
        self,
        script: Script,
        keys: Sequence[str],
        args: Sequence[Argument],
        done: Done,
        *,
        replicate: bool = False,
    ) -> None:
        """As `attempt`, but `done` is called later with the reply, or with the exception in its place."""
        replicas, rest = self._replicas if replicate else 0, (len(keys), *keys, *args)

        def finish(reply: object) -> None:
            done(self._explain(reply, keys) if isinstance(reply, Exception) else reply)

        def finish_if_known(reply: object) -> None:
            if isinstance(reply, exceptions.NoScriptError):
                self._router.submit(Request(keys[0], ("EVAL", script.source, *rest), finish), replicas)
            else:
                finish(reply)

        self._router.submit(Request(keys[0], ("EVALSHA", script.sha, *rest), finish_if_known), replicas)

    async def era(self, key: str) -> str:
        """Of the primary that holds the key. To act on it, call `LUA_ERA` in the script that acts."""
        return str((await self.run(_ERA, [key])).decode())

    async def scan(self, pattern: str) -> AsyncIterator[list[bytes]]:
        """The keys that match, on every primary, in pages."""
        try:
            for node in self.redis.get_primaries() if self.clustered else [None]:
                cursor = None
                while cursor != 0:
                    target = {"target_nodes": node} if node else {}
                    after, found = await self.redis.scan(cursor or 0, pattern, 1_000, **target)
                    cursor = after[node.name] if node else after
                    yield found
        except REDIS_ERRORS as error:
            raise Unavailable(f"the store failed: {self.complain(error)}") from error

    async def pubsub(self, near: str) -> Any:
        """In a cluster, on the node of a key that is in constant use: we know best where that one is."""
        if not self.clustered:
            return self.redis.pubsub()
        await self.redis.initialize()
        return self.redis.pubsub(self.redis.get_node_from_key(near))

    def complain(self, error: Exception, **about: str) -> str:
        """Note an error for the log and for /healthz, and return its cause."""
        self.last_fault = fault = diagnose(error, self._endpoint.exit_reason())
        if not self._quiet:
            log.seldom("redis error", cause=fault.cause, kind=fault.kind, detail=fault.detail, **about)
        if not isinstance(error, REDIS_ERRORS):
            log.bug("the Redis client failed", error)
        return fault.cause

    async def aclose(self) -> None:
        await self._router.close()
        await self.redis.aclose()

    def _explain(self, error: Exception, keys: Sequence[str]) -> Exception:
        """In the terms that callers act on: no room, try again, or give up."""
        if isinstance(error, exceptions.OutOfMemoryError):
            self.full = True
            return StoreFull()
        explained: Exception = ConnectionError()
        if is_cross_slot(error) and not self.clustered:
            self.spans_slots = False
        elif will_pass(error):
            self.complain(error, key=keys[0])
        else:
            explained = Unavailable(f"the store failed: {self.complain(error, key=keys[0])}")
        explained.__cause__ = error
        return explained

    def _dial(self, node: Node) -> AbstractConnection:
        address: dict[str, Any] = {"host": node[0], "port": node[1]} if node else {}
        # A pipeline keeps one deadline for a whole batch.
        options = {**self._pool.connection_kwargs, **address, "socket_timeout": None}
        return self._pool.connection_class(**options)
