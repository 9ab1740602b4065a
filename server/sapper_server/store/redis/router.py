"""Sending each command to the Redis that holds its key.

redis-py keeps a cluster's map, but we follow redirections ourselves. Its cluster pipeline would send only the
write again, and leave the WAIT for it on the wrong node.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from redis import exceptions
from redis.asyncio import RedisCluster
from redis.asyncio.connection import AbstractConnection

from sapper_server.store.redis.faults import REDIS_ERRORS, needs_new_connection
from sapper_server.store.redis.pipeline import Done, Pipeline, Request
from sapper_server.tasks import Tasks

_REDIRECTIONS = 3

# A cluster node's host and port, or None for the one address of a Redis that is no cluster.
Node = tuple[str, int] | None


def settling(future: asyncio.Future[Any]) -> Done:
    def done(reply: object) -> None:
        if future.done():
            return
        if isinstance(reply, Exception):
            future.set_exception(reply)
        else:
            future.set_result(reply)

    return done


class Router:
    def __init__(
        self, dial: Callable[[Node], AbstractConnection], cluster: RedisCluster | None, timeout: float
    ) -> None:
        self._dial = dial
        self._cluster: Any = cluster
        self._timeout = timeout
        # Writes that wait for replicas have connections of their own, so that they hold up nothing else.
        self._pipelines: dict[tuple[Node, int | None], Pipeline] = {}
        self._mending = asyncio.Lock()
        self._tasks = Tasks()

    def submit(self, request: Request, replicas: int | None) -> None:
        if self._cluster is None:
            self._pipeline(None, replicas).submit(request)
        else:
            self._tasks.spawn(self._submit_to_cluster(request, replicas))

    async def close(self) -> None:
        await self._tasks.stop()
        for pipeline in list(self._pipelines.values()):
            await pipeline.close()

    def _pipeline(self, node: Node, replicas: int | None) -> Pipeline:
        if (found := self._pipelines.get((node, replicas))) is None:
            found = self._pipelines[node, replicas] = Pipeline(self._dial(node), self._timeout, replicas)
        return found

    async def _submit_to_cluster(self, request: Request, replicas: int | None) -> None:
        try:
            reply = await self._follow(request, replicas)
        except Exception as error:
            reply = error
        request.done(reply)

    async def _follow(self, request: Request, replicas: int | None) -> Any:
        await self._cluster.initialize()
        node, asking = None, False
        for _ in range(_REDIRECTIONS):
            try:
                if node is None:
                    home = self._cluster.get_node_from_key(request.key)
                    node = home.host, home.port
                reply = asyncio.get_running_loop().create_future()
                self._pipeline(node, replicas).submit(request._replace(done=settling(reply), asking=asking))
                return await reply
            except exceptions.AskError as redirection:
                assert node
                node = (redirection.host or node[0], redirection.port)
                asking = not isinstance(redirection, exceptions.MovedError)
                if not asking:
                    await self._mend_map(request.key)
            except REDIS_ERRORS as error:
                if needs_new_connection(error):
                    await self._mend_map(request.key)
                raise
        raise exceptions.TryAgainError("the slot keeps moving")

    async def _mend_map(self, key: str) -> None:
        """The cluster client learns where a slot has gone only from commands of its own."""
        if not self._mending.locked():
            async with self._mending:
                with suppress(*REDIS_ERRORS):
                    await self._cluster.exists(key)
