"""Makes this folder's recordings: `python -m tests.release.record NEW_FOLDER`.

A recording that has been released is never made again. A new protocol or store format adds its own.
"""

import asyncio
import json
import shutil
import socket
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import redis

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from sapper_server.settings import Limits, Settings
from sapper_server.store import keys
from sapper_server.store.opening import open_for_serving
from sapper_server.store.private.launch import private_redis
from sapper_server.worker import running
from tests.conftest import seeded
from tests.server.wire import BANK, COIN, START, dial, eventually, player, reveal

SEEDS = "release 1"
BLACKJACK = {**START, "game": "blackjack"}
ROUNDS = [
    [{**START, "options": {"mines": 1}, "client_seed": "zażółć"}, reveal(0), {"op": "odds"}, reveal(5), BANK],
    [{**START, "options": {"mines": 12}}, reveal(5), reveal(6), reveal(9), BANK],
    [{**START, "game": "classic", "stake": 10_000, "options": {"cells": 9, "mines": 1}}, reveal(4), BANK],
    [{**START, "game": "ladder", "stake": 1_100_000}, {"op": "reveal"}, {"op": "odds"}, BANK],
    *[[{**START, "game": "cascade"}]] * 3,
]
CONVERSATION = [
    (0, {"id": 1, "op": "balance"}),
    (0, {"id": 2, "op": "games"}),
    (0, {"id": "a", "op": "hello", "name": "Ada"}),
    (0, [{"op": "cheat"}, {"op": "hello"}, {**START, "stake": 1}, {**START, "game": "x"}, {"op": "refill"}]),
    (0, [{**START, "options": {"mines": 0}}, {**START, "stake": 2000 * COIN}, {**START, "commitment": ""}]),
    *((0, batch) for batch in ROUNDS),
    (0, [START, START, BANK, reveal(16)]),
    (0, [reveal(0), BANK, {"op": "history", "limit": 2}, {"op": "balance"}]),
    (0, {"op": "guide", "game": "classic", "stake": COIN, "options": {"cells": 9}, "target": 2 * COIN}),
    (1, {"op": "hello"}),
    (0, {"op": "sit", "table": "t", "options": {"mines": 1}}),
    (1, {"op": "sit", "table": "t"}),
    (0, {"op": "tables"}),
    (0, {"op": "enter", "stake": COIN, "client_seed": "a"}),
    (1, {"op": "enter", "stake": 2 * COIN, "client_seed": "b"}),
    (1, reveal(0)),
    (0, reveal(0)),
    (1, {"op": "stay"}),
    (0, BANK),
    (1, {"op": "stand"}),
    (1, {"op": "watch", "table": "t"}),
    (0, {"op": "leaderboard", "period": "all"}),
]
# What differs from run to run. Of these only the type is promised.
FREE = {"token", "message", "ended_at", "seconds_left", "picker"}


def steady(value, key=None):
    if isinstance(value, dict):
        return {name: steady(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [steady(inner) for inner in value]
    if value is not None and (key in FREE or (key == "id" and len(str(value)) > 10)):
        return "any text" if isinstance(value, str) else "any number"
    return value


async def converse(server, lines, text):
    """Send (who, frame) pairs. Give each with its reply, and each player's events that carry money."""
    wires = [await dial(server, text) for _ in range(2)]
    said = [
        {"who": who, "send": frame, "reply": steady(await wires[who].frame(frame))} for who, frame in lines
    ]
    return [*said, *({"events": steady([e for e in wire.events if e["event"] == "round"])} for wire in wires)]


@asynccontextmanager
async def serving(url, **settings):
    listening = socket.create_server(("127.0.0.1", 0))
    games = {name: Variant(game) for name, game in SHIPPED.items()}
    settings = Settings(durable=False, **settings)
    endpoint, signing = await open_for_serving(url, settings)
    async with running(settings, games, endpoint, listening, keys=signing, new_seed=seeded(SEEDS)):
        yield SimpleNamespace(url=f"ws://127.0.0.1:{listening.getsockname()[1]}/ws")


async def record_conversation(out):
    with private_redis(None) as url:
        async with serving(url) as server:
            lines = await converse(server, CONVERSATION, text=True)
    (out / "protocol-1.jsonl").write_text(
        "".join(f"{json.dumps(line, separators=(',', ':'))}\n" for line in lines)
    )


def is_split(reply):
    return reply["round"]["status"] == "open" and reply["round"]["staked"] > COIN


async def record_store(out, folder):
    """A data folder as a crash would leave it, and what its players had been told."""
    with private_redis(folder) as url, redis.Redis.from_url(url, protocol=2) as db:
        async with serving(url, limits=Limits(ledger_entries=24)) as server:
            names = "Ada", None, None, None, "勝者", None
            regular, broke, midway, doubled, first, second = players = [
                await player(server, name=n) for n in names
            ]
            for batch in ROUNDS * 3:
                await regular.frame(batch)
            await regular.ask("chain", rounds=5)
            await regular.ask(**START | {"op": "repeat"}, rounds=5, moves=[0, "bank"])
            await broke.start(stake=995 * COIN)
            await broke.socket.close()
            broke = players[1] = await player(server, broke.token)
            await broke.ask("refill")
            await midway.open_safely()
            while (await doubled.ask(**BLACKJACK, moves=["double"]))["round"]["staked"] == COIN:
                pass
            while not is_split(await doubled.ask(**BLACKJACK, moves=["split"])):
                await doubled.frame({"op": "move", "move": "stand"})
            for op in ({"op": "sit", "table": "t", "options": {"mines": 1}}, {"op": "enter", "stake": COIN}):
                for one in (first, second):
                    await one.frame(op)
            await first.ask("reveal", cell=0)
            await second.ask("stay")
            await first.ask("bank")
            wallets = [
                {
                    "token": one.token,
                    "balance": (await one.ask("balance"))["balance"],
                    "open": one in (midway, doubled, second),
                    "history": (await one.ask("history", limit=100))["rounds"],
                }
                for one in players
            ]
            await regular.ask("leaderboard")
            for key in db.scan_iter():
                db.persist(key)
            # A sample holds no private key.
            db.hdel(keys.SIGNING, "secret")
            db.bgrewriteaof()
            await eventually(lambda: not db.info()["aof_rewrite_in_progress"])
            sample = out / f"format-{keys.FORMAT_VERSION.decode()}"
            shutil.copytree(folder / "appendonlydir", sample / "appendonlydir")
    (sample / "wallets.json").write_text(json.dumps(wallets, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    asyncio.run(record_conversation(Path(sys.argv[1])))
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(record_store(Path(sys.argv[1]), Path(scratch)))
