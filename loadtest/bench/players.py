"""The load generator. It shares the cores with the server, so it checks no more than that replies are ok."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from websockets.extensions.permessage_deflate import enable_client_permessage_deflate

from loadtest.bench.servers import Server
from sapper_bots.client import fresh_seed
from sapper_bots.link import Link
from sapper_bots.replies import accepted
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, REFILL_BELOW

CONNECTIONS = 64
# With three mines, `first:3` makes these moves.
MOVES: list[Fields] = [*({"op": "reveal", "cell": cell} for cell in range(3)), {"op": "bank"}]
_START = {"op": "start", "game": "pattern", "stake": COIN, "options": {"mines": 3}}


class Player(Link):
    def __init__(self, url: str) -> None:
        super().__init__(url, timeout=60, heard=self.hear, ended=lambda: None)
        # As browsers and websockets' own client do. Whether to compress is the server's choice.
        self._socket.available_extensions = enable_client_permessage_deflate(None)
        self.requests = 0
        self._next_move: int | None = None

    def hear(self, message: Fields) -> None:
        if "commitment" in message:
            self._commitment, self._balance = message["commitment"], message["balance"]

    async def join(self) -> None:
        await self.open(None)
        self.hello = await self.ask({"op": "hello"})

    async def ask(self, request: Fields) -> Fields:
        self.requests += 1
        return accepted((await self.send([request]))[0])

    @property
    def reveals_next(self) -> bool:
        return self._next_move is not None and "cell" in MOVES[self._next_move]

    async def move(self) -> bool:
        """Make the next request of the round, and say whether that ended it."""
        place = self._next_move
        reply = await self.ask(await self._start() if place is None else MOVES[place])
        if reply["round"]["status"] != "open":
            self._next_move = None
            return True
        self._next_move = 0 if place is None else place + 1
        return False

    async def play(self, rounds: int, one_frame: bool) -> None:
        for _ in range(rounds):
            if one_frame:
                for reply in await self.send([await self._start(), *MOVES]):
                    if accepted(reply)["round"]["status"] != "open":
                        break
            else:
                while not await self.move():
                    pass

    async def _start(self) -> Fields:
        if self._balance < REFILL_BELOW:
            self._balance = (await self.ask({"op": "refill"}))["balance"]
        return {**_START, "client_seed": fresh_seed(), "commitment": self._commitment}


class Usage(NamedTuple):
    """What a stretch of play took. CPU times are in seconds."""

    rounds: int
    seconds: float
    server: float
    redis: float
    generator: float

    @property
    def rate(self) -> float:
        return self.rounds / self.seconds

    def each_us(self, cpu: float) -> float:
        return 1e6 * cpu / self.rounds

    def shares(self) -> str:
        return f"server {self.server / self.seconds:.0%}, Redis {self.redis / self.seconds:.0%}"


async def metered(server: Server, work: Iterable[Awaitable[int]]) -> Usage:
    """Run players at once. Each gives the number of rounds that it played."""

    def clocks() -> tuple[float, ...]:
        return time.perf_counter(), *server.cpu_seconds(), time.process_time()

    before = clocks()
    rounds = sum(await asyncio.gather(*work))
    return Usage(rounds, *(now - then for now, then in zip(clocks(), before, strict=True)))


async def flat_out(server: Server, players: Sequence[Player], rounds: int, one_frame: bool = False) -> Usage:
    share = rounds // len(players)

    async def play(player: Player) -> int:
        await player.play(share, one_frame)
        return share

    return await metered(server, map(play, players))


async def paced(
    server: Server, players: Sequence[Player], rate: float, seconds: float
) -> tuple[Usage, list[float]]:
    """Make `rate` requests a second, at random times. Also gives the latency of each reveal."""
    latencies: list[float] = []

    async def play(player: Player) -> int:
        due, rounds = time.perf_counter(), 0
        end = due + seconds
        while (due := due + random.expovariate(rate / len(players))) < end:
            since, is_reveal = await until(due), player.reveals_next
            rounds += await player.move()
            if is_reveal:
                latencies.append(time.perf_counter() - since)
        return rounds

    return await metered(server, map(play, players)), latencies


async def until(due: float) -> float:
    """Wait, and give the time from which a latency counts: a request that is late has waited since `due`."""
    if (early := due - time.perf_counter()) > 0:
        await asyncio.sleep(early)
    # The loop's timers are in whole milliseconds, and may ring a little early.
    return min(due, time.perf_counter())


@asynccontextmanager
async def joined(players: Sequence[Player]) -> AsyncIterator[Sequence[Player]]:
    try:
        # A few at a time, to stay inside the server's listening backlog.
        for first in range(0, len(players), CONNECTIONS):
            await asyncio.gather(*(player.join() for player in players[first : first + CONNECTIONS]))
        yield players
    finally:
        await asyncio.gather(*(player.close() for player in players))


def new_players(server: Server, count: int = CONNECTIONS) -> list[Player]:
    return [Player(server.url) for _ in range(count)]
