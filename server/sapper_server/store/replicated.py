"""Writes that count only once replicas have them.

WAIT covers the writes of its own connection. After a redirection, redis-py's cluster pipeline sends only the
write again, and the WAIT has run on the wrong node. So here we follow redirections ourselves.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from redis import exceptions
from redis.asyncio import RedisCluster
from redis.asyncio.connection import AbstractConnection

from sapper_server.store.faults import REDIS_ERRORS, needs_new_connection
from sapper_server.store.pipeline import Argument, make_ready

_WAIT_MILLISECONDS = 1_000
_REDIRECTIONS = 3

# A cluster node's host and port, or None for the one address of a Redis that is no cluster.
Node = tuple[str, int] | None


class Replicated:
    def __init__(
        self, replicas: int, dial: Callable[[Node], AbstractConnection], cluster: RedisCluster | None
    ) -> None:
        self._replicas = replicas
        self._dial = dial
        self._cluster: Any = cluster
        self._idle: defaultdict[Node, list[AbstractConnection]] = defaultdict(list)

    async def write(self, key: str, command: tuple[Argument, ...]) -> Any:
        if self._cluster is None:
            return await self._send(None, command)
        await self._cluster.initialize()
        home = self._cluster.get_node_from_key(key)
        node, asking = (home.host, home.port), False
        for _ in range(_REDIRECTIONS):
            try:
                return await self._send(node, command, asking=asking)
            except exceptions.AskError as redirection:
                node = (redirection.host or node[0], redirection.port)
                asking = not isinstance(redirection, exceptions.MovedError)
                if not asking:
                    await self._mend_map(key)
            except (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError):
                await self._mend_map(key)
                raise
        raise exceptions.TryAgainError("the slot keeps moving")

    async def close(self) -> None:
        for node in list(self._idle):
            await self._hang_up(node)

    async def _mend_map(self, key: str) -> None:
        """The cluster client learns where a slot has gone only from commands of its own."""
        with suppress(*REDIS_ERRORS):
            await self._cluster.exists(key)

    async def _send(self, node: Node, command: tuple[Argument, ...], *, asking: bool = False) -> Any:
        connection = self._idle[node].pop() if self._idle[node] else self._dial(node)
        commands = [*[("ASKING",)] * asking, command, ("WAIT", self._replicas, _WAIT_MILLISECONDS)]
        try:
            await make_ready(connection)
            await connection.send_packed_command(connection.pack_commands(commands))
            *_, result, copies = [await connection.read_response() for _ in commands]
            if copies < self._replicas:
                raise exceptions.TimeoutError(f"{copies} of {self._replicas} replicas have the write")
        except BaseException as error:
            await connection.disconnect(nowait=True)
            if isinstance(error, Exception) and needs_new_connection(error):
                await self._hang_up(node)
            raise
        self._idle[node].append(connection)
        return result

    async def _hang_up(self, node: Node) -> None:
        for connection in self._idle.pop(node, ()):
            await connection.disconnect(nowait=True)
