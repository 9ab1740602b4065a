"""How long one address, inside every default limit, can hold up another player's round."""

import asyncio
import itertools
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

import msgpack
from websockets.asyncio.client import ClientConnection, connect

from loadtest.bench.figures import Figure, p99_ms, under
from loadtest.bench.generator import BenchClient, joined
from loadtest.bench.servers import product
from sapper_bots.replies import accepted
from sapper_engine.protocol import MAX_BATCH, MAX_CHAIN
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import CENT
from sapper_server.settings import Limits

_LIMITS = Limits()
_CONNECTIONS = _LIMITS.wallets_per_address_hour
_SECONDS = 8
_HISTORY = {"op": "history", "limit": 100, "outlook": True}
_LONG_ROUND = {
    "op": "start",
    "game": "classic",
    "stake": CENT,
    "options": {"cells": 64, "mines": 1},
    "moves": [*range(63), "bank"],
}
# No stake comes twice, so that nothing the server remembers is of use.
_stakes = itertools.count(CENT, CENT)


def _guide(game: str) -> Fields:
    stake = next(_stakes)
    return {"op": "guide", "game": game, "stake": stake, "target": 5 * stake}


def _slow_round() -> list[Fields]:
    start = {"op": "start", "game": "slow", "stake": next(_stakes), "moves": [0] * 150}
    return [start, {"op": "odds"}, {"op": "bank"}, _HISTORY | {"limit": 1}, _guide("slow")]


# What a connection sends, frame after frame.
FLOODS: dict[str, Callable[[], list[Fields]]] = {
    "`history` of 64-cell `classic`, with `outlook`": lambda: [_HISTORY],
    f"`tables`, with {_LIMITS.tables:,} open": lambda: [{"op": "tables"}],
    "`guide` for `ladder`": lambda: [_guide("ladder")],
    "frames full of `chain`": lambda: [{"op": "chain", "rounds": MAX_CHAIN}] * MAX_BATCH,
    "`repeat` of long rounds": lambda: [
        {"op": "chain", "rounds": MAX_CHAIN},
        _LONG_ROUND | {"op": "repeat", "rounds": 64},
    ],
    "frames full of long rounds": lambda: [_LONG_ROUND] * MAX_BATCH,
    "a game whose nodes take 0.9 ms": _slow_round,
}


async def fairness() -> list[Figure]:
    mixes = {
        "nothing": [],
        **{name: [flood] for name, flood in FLOODS.items()},
        "all these": [*FLOODS.values()],
    }
    found: list[Figure] = []
    for name, floods in mixes.items():
        seconds = await _rounds_beside(floods)
        beside = "beside {}" if found else "another player's round, p99, beside {} connections"
        measure = f"{beside.format(_CONNECTIONS)} that send {name}"
        found.append(under(measure, [p99_ms(seconds)], 100, ".0f ms"))
    return found


async def _rounds_beside(floods: list[Callable[[], list[Fields]]]) -> list[float]:
    slow_game = str(Path(__file__).with_name("slow_game.py"))
    with product(
        "--game", slow_game, env={"SAPPER_PROXIES": "127.0.0.1", "SAPPER_SHUTDOWN_SECONDS": "1"}
    ) as server:
        async with joined(server, _LIMITS.tables + 1) as (_, (player, *hosts)), AsyncExitStack() as stack:
            for number, host in enumerate(hosts):
                await host.request("watch", table=f"table {number}")
            sockets = [await _prepare(stack, server.url) for _ in range(_CONNECTIONS)]
            async with asyncio.TaskGroup() as group:
                flooding = [
                    group.create_task(_flood(*each)) for each in zip(sockets, itertools.cycle(floods))
                ]
                seconds = await _time_rounds(player)
                for task in flooding:
                    task.cancel()
            return seconds


async def _prepare(stack: AsyncExitStack, url: str) -> ClientConnection:
    """A connection from the one address, with a page of long rounds behind it."""
    socket = await connect(
        url, additional_headers={"X-Forwarded-For": "203.0.113.5"}, ping_interval=None, proxy=None
    )
    stack.callback(socket.transport.abort)
    for frame in ([{"op": "hello"}], [_LONG_ROUND] * 50, [_LONG_ROUND] * 50):
        await socket.send(msgpack.packb(frame))
        for reply in msgpack.unpackb(await socket.recv()):
            accepted(reply)
    return socket


async def _flood(socket: ClientConnection, flood: Callable[[], list[Fields]]) -> None:
    """As fast as the limit on requests allows. Replies are not decoded, to spare the cores."""
    while True:
        frame, began = flood(), time.perf_counter()
        await socket.send(msgpack.packb(frame))
        # That is `"ok": false`.
        if b"\xa2ok\xc2" in (reply := await socket.recv(decode=False)):
            for each in msgpack.unpackb(reply):
                accepted(each)
        charged = sum(request["rounds"] if request["op"] == "repeat" else 1 for request in frame)
        await asyncio.sleep(began + 1.1 * charged / _LIMITS.requests_per_second - time.perf_counter())


async def _time_rounds(player: BenchClient) -> list[float]:
    seconds, end = [], time.perf_counter() + _SECONDS
    while (began := time.perf_counter()) < end:
        await player.move_by_move(1)
        seconds.append(time.perf_counter() - began)
        await asyncio.sleep(0.005)
    return seconds
