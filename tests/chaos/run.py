"""Bots play against two servers while a seeded schedule breaks things. Then the books are checked.

python -m tests.chaos.run --faults 200 --rounds 200000 --seed 1
"""

import argparse
import asyncio
import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

from sapper.local import LocalServer
from sapper.rows import choose_rows
from sapper_bots.job import Job
from sapper_bots.runner import Run
from sapper_engine.games import GAMES
from tests.chaos.proxy import Proxy
from tests.chaos.redis_process import RedisProcess, free_port
from tests.server.commands import sapper

LEASE_SECONDS = 1.5
# Short enough that some outages are only a delay, and others are not.
SETTINGS = {
    "lease_seconds": LEASE_SECONDS,
    "patience_seconds": 2,
    "turn_seconds": 2,
    "limits_ledger_entries": 10**9,
}


class Rig:
    """One Redis, a relay in front of it, and two servers."""

    async def build(self, stack):
        self.redis = stack.enter_context(
            RedisProcess(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        )
        self.proxy = await stack.enter_async_context(Proxy(self.redis.url))
        self.ports, self.servers, self.bugs = [free_port(), free_port()], [None, None], []
        for which in range(2):
            stack.push_async_callback(self.stop, which)
            await self.start(which)

    async def start(self, which):
        env = {f"SAPPER_{name.upper()}": str(value) for name, value in SETTINGS.items()}
        server = LocalServer("--port", str(self.ports[which]), "--redis", self.proxy.url, env=env)
        self.servers[which] = await asyncio.to_thread(server.__enter__)

    async def stop(self, which):
        server, self.servers[which] = self.servers[which], None
        if server:
            await asyncio.to_thread(server.__exit__)
            self.bugs += [
                line for line in server.log if '"level": "error"' in line or not line.startswith("{")
            ]

    async def kill_server(self, which, _):
        self.servers[which].process.kill()
        await self.restart_server(which, _)

    async def restart_server(self, which, _):
        await self.stop(which)
        await self.start(which)

    async def pause_server(self, which, seconds):
        await pause(self.servers[which].process, seconds)

    async def kill_redis(self, _, seconds):
        self.redis.kill()
        await asyncio.sleep(seconds / 4)
        await asyncio.to_thread(self.redis.start)

    async def pause_redis(self, _, seconds):
        await pause(self.redis.process, seconds)

    async def cut_connections(self, *_):
        self.proxy.cut()

    async def lose_reply(self, which, _):
        self.proxy.lose_reply_to([b'["stake"', b'["end"'][which])


FAULTS = [
    Rig.kill_server,
    Rig.restart_server,
    Rig.pause_server,
    Rig.kill_redis,
    Rig.pause_redis,
    Rig.cut_connections,
    Rig.lose_reply,
]


async def pause(process, seconds):
    process.send_signal(signal.SIGSTOP)
    try:
        await asyncio.sleep(seconds)
    finally:
        process.send_signal(signal.SIGCONT)


def schedule(seed):
    """Every kind of fault in turn, in an order, on a server and for a time that the seed decides."""
    chance = random.Random(seed)
    while True:
        for fault in chance.sample(FAULTS, len(FAULTS)):
            yield (
                fault,
                chance.randrange(2),
                chance.uniform(0.1, 2.5 * LEASE_SECONDS),
                chance.uniform(0, LEASE_SECONDS),
            )


def ledgers(client):
    """Every ended round, read straight from Redis, as id: (stake, status, payout)."""
    rounds = {}
    for key in client.scan_iter("sapper:*:ledger"):
        entries = {entry[1]: entry for entry in map(json.loads, client.lrange(key, 0, -1))}
        for kind, _, _, payout, *rest in entries.values():
            if kind == "end":
                rounds[f"{key[8:-8]}-{rest[0]}"] = (entries[rest[0]][3], rest[1], payout)
    return rounds


async def chaos(faults, rounds, seed):
    receipts, made, began = {}, Counter(), time.monotonic()

    def keep(_, ended):
        receipts[ended["id"]] = (ended["stake"], ended["status"], ended["payout"])

    async with AsyncExitStack() as stack:
        rig = Rig()
        await rig.build(stack)
        urls = [server.url for server in rig.servers]
        policies = ["first:1", "random:2", "safest:3x"]
        rows = [row for game in GAMES.values() for row in choose_rows(game(), {}, "1", policies)]
        solo = Run(Job(urls, rows, 10**9, connections=16, allow_faults=True), keep)
        seated = Run(Job(urls, rows[:3], 10**9, connections=9, seats=3, allow_faults=True), keep)
        playing = [asyncio.create_task(run.play()) for run in (solo, seated)]

        def going():
            return not any(task.done() for task in playing)

        while going() and not (solo.outcome.verified and seated.outcome.verified):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        for fault, which, seconds, calm in schedule(seed):
            if not going() or (made.total() >= faults and len(receipts) >= rounds):
                break
            await fault(rig, which, seconds)
            made[fault.__name__] += 1
            await asyncio.sleep(calm)
        for run in (solo, seated):
            run.stop()
        outcomes = await asyncio.gather(*playing)

        # Time enough for the last orphans to be voided.
        for _ in range(60):
            books = json.loads(
                (await asyncio.to_thread(sapper, "reconcile", "--json", "--redis", rig.redis.url)).stdout
            )
            if not books["open_rounds"]:
                break
        stored = ledgers(rig.redis.client)

    return {
        "seconds": round(time.monotonic() - began),
        "faults": dict(made),
        "receipts": len(receipts),
        "receipts at tables": seated.outcome.verified,
        "rounds in the ledgers": dict(Counter(status for _, status, _ in stored.values())),
        "problems": [
            *(f"bots: {problem}" for each in outcomes for problem in (each.foul, each.error) if problem),
            *(
                f"receipt {name} is {held}, the ledger has {stored.get(name)}"
                for name, held in receipts.items()
                if stored.get(name) != held
            ),
            *(f"wallet {wallet}: {difference}" for wallet, difference in books["differences"].items()),
            *([f"{books['open_rounds']} rounds were left open"] if books["open_rounds"] else []),
            *(f"a server logged {line}" for line in rig.bugs),
        ],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=1)
    result = asyncio.run(chaos(**vars(parser.parse_args())))
    print(json.dumps(result, indent=2))
    sys.exit(1 if result["problems"] else 0)
