"""Sending each command to the Redis that holds its key.

redis-py keeps a cluster's map, but we follow redirections ourselves. Its cluster pipeline would send only the
write again, and leave the WAIT for it on the wrong node.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from redis import exceptions
from redis.asyncio import RedisCluster
from redis.asyncio.connection import AbstractConnection

from sapper_server.store.redis.faults import REDIS_ERRORS, needs_new_connection
from sapper_server.store.redis.pipeline import Command, Pipeline

_REDIRECTIONS = 3

# A cluster node's host and port, or None for the one address of a Redis that is no cluster.
Node = tuple[str, int] | None


class Router:
    def __init__(
        self, dial: Callable[[Node], AbstractConnection], cluster: RedisCluster | None, timeout: float
    ) -> None:
        self._dial = dial
        self._cluster: Any = cluster
        self._timeout = timeout
        # Writes that wait for replicas have connections of their own, so that they hold up nothing else.
        self._pipelines: dict[tuple[Node, int], Pipeline] = {}
        self._mending = asyncio.Lock()

    def ask(self, key: str, command: Command, replicas: int) -> Awaitable[Any]:
        """The reply counts only once so many `replicas` have what the command wrote."""
        if self._cluster is None:
            return self._pipeline(None, replicas).ask(command)
        return self._ask_cluster(key, command, replicas)

    async def close(self) -> None:
        for pipeline in list(self._pipelines.values()):
            await pipeline.close()

    def _pipeline(self, node: Node, replicas: int) -> Pipeline:
        if (found := self._pipelines.get((node, replicas))) is None:
            found = self._pipelines[node, replicas] = Pipeline(self._dial(node), self._timeout, replicas)
        return found

    async def _ask_cluster(self, key: str, command: Command, replicas: int) -> Any:
        await self._cluster.initialize()
        node, asking = None, False
        for _ in range(_REDIRECTIONS):
            try:
                if node is None:
                    home = self._cluster.get_node_from_key(key)
                    node = home.host, home.port
                return await self._pipeline(node, replicas).ask(command, asking=asking)
            except exceptions.AskError as redirection:
                assert node
                node = (redirection.host or node[0], redirection.port)
                asking = not isinstance(redirection, exceptions.MovedError)
                if not asking:
                    await self._mend_map(key)
            except REDIS_ERRORS as error:
                if needs_new_connection(error):
                    await self._mend_map(key)
                raise
        raise exceptions.TryAgainError("the slot keeps moving")

    async def _mend_map(self, key: str) -> None:
        """The cluster client learns where a slot has gone only from commands of its own."""
        if not self._mending.locked():
            async with self._mending:
                with suppress(*REDIS_ERRORS):
                    await self._cluster.exists(key)
