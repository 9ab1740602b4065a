"""The load generator. It shares the cores with the server, so it checks no more than that replies are ok."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from websockets.extensions.permessage_deflate import enable_client_permessage_deflate

from loadtest.bench.servers import MeteredServer
from sapper.commands.load.table import TimedClient
from sapper_bots.client.connection import ClientConnection
from sapper_bots.client.resuming import fresh_seed
from sapper_bots.client.tasks import together
from sapper_bots.replies import accepted
from sapper_engine.protocol import MAX_CHAIN
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, REFILL_BELOW

CONNECTIONS = 64
REPEATS = 256
# With three mines, `first:3` makes these moves.
MOVES: list[Fields] = [*({"op": "reveal", "cell": cell} for cell in range(3)), {"op": "bank"}]
_START = {"op": "start", "game": "pattern", "stake": COIN, "options": {"mines": 3}}
_REPEAT = _START | {"op": "repeat", "moves": [0, 1, 2, "bank"]}


class _Compressible(ClientConnection):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # As browsers and websockets' own client do. Whether to compress is the server's choice.
        self.core.websocket.available_extensions = enable_client_permessage_deflate(None)
        super().connection_made(transport)


class BenchClient(TimedClient):
    _connection_class = _Compressible
    requests = 0
    # The place in `MOVES` of the next request, while a round is open.
    _next: int | None = None

    @property
    def reveals_next(self) -> bool:
        return self._next is not None and "cell" in MOVES[self._next]

    async def step(self) -> bool:
        """Make the next request of the round, and say whether that ended it."""
        self.requests += 1
        (reply,) = await self.batch([await self._opening() if self._next is None else MOVES[self._next]])
        ended = accepted(reply)["round"]["status"] != "open"
        self._next = None if ended else 0 if self._next is None else self._next + 1
        return bool(ended)

    async def move_by_move(self, rounds: int) -> int:
        for _ in range(rounds):
            while not await self.step():
                pass
        return rounds

    async def repeating(self, rounds: int) -> int:
        """One wallet lasts some 20,000 rounds."""
        for done in range(0, rounds, REPEATS):
            if done % MAX_CHAIN == 0:
                await self.request("chain", rounds=min(MAX_CHAIN, rounds - done))
            request = _REPEAT | {"client_seed": fresh_seed(), "rounds": min(REPEATS, rounds - done)}
            accepted(*await self.batch([request]))
        return rounds

    def deafen(self) -> None:
        """It goes on emptying its socket, but spends no time on what comes."""
        assert self._connection
        self._connection.core.receive = lambda data: None  # type: ignore[method-assign]

    async def _opening(self) -> Fields:
        if self.balance < REFILL_BELOW:
            await self.refill()
        return {**_START, "client_seed": fresh_seed(), "commitment": self.commitment}


# A way to play so many rounds.
Way = Callable[[BenchClient, int], Awaitable[int]]


class Usage(NamedTuple):
    """What a stretch of play took. CPU times are in seconds."""

    rounds: int
    seconds: float
    server: float
    redis: float

    @property
    def rate(self) -> float:
        return self.rounds / self.seconds

    def each_us(self, cpu: float) -> float:
        return 1e6 * cpu / self.rounds

    def shares(self) -> str:
        return f"server {self.server / self.seconds:.0%}, Redis {self.redis / self.seconds:.0%}"


class Load(NamedTuple):
    """A server, and clients that are connected to it."""

    server: MeteredServer
    clients: Sequence[BenchClient]

    async def flat_out(self, rounds: int, way: Way = BenchClient.move_by_move) -> Usage:
        share = rounds // len(self.clients)
        return await metered(self.server, (way(client, share) for client in self.clients))

    async def paced(self, rate: float, seconds: float) -> tuple[Usage, list[float]]:
        """Make `rate` requests a second, at random times. Also gives the latency of each reveal."""
        latencies: list[float] = []

        async def play(client: BenchClient) -> int:
            due, rounds = time.perf_counter(), 0
            end = due + seconds
            while (due := due + random.expovariate(rate / len(self.clients))) < end:
                since, is_reveal = await until(due), client.reveals_next
                rounds += await client.step()
                if is_reveal:
                    latencies.append(time.perf_counter() - since)
            return rounds

        return await metered(self.server, map(play, self.clients)), latencies


async def metered(server: MeteredServer, work: Iterable[Awaitable[int]]) -> Usage:
    """Run players at once. Each gives the number of rounds that it played."""

    def clocks() -> tuple[float, ...]:
        return time.perf_counter(), *server.cpu_seconds()

    before = clocks()
    rounds = sum(await asyncio.gather(*work))
    return Usage(rounds, *(now - then for now, then in zip(clocks(), before, strict=True)))


async def until(due: float) -> float:
    """Wait, and give the time from which a latency counts: a request that is late has waited since `due`."""
    if (early := due - time.perf_counter()) > 0:
        await asyncio.sleep(early)
    # The loop's timers are in whole milliseconds, and may ring a little early.
    return min(due, time.perf_counter())


@asynccontextmanager
async def joined(server: MeteredServer, count: int = CONNECTIONS) -> AsyncIterator[Load]:
    clients = [BenchClient([server.url], timeout=60) for _ in range(count)]
    try:
        # A few at a time, to stay inside the server's listening backlog.
        for first in range(0, count, CONNECTIONS):
            await together(client.connect() for client in clients[first : first + CONNECTIONS])
        yield Load(server, clients)
    finally:
        await together(client.close() for client in clients)
