"""Bots play while a seeded schedule breaks things. Play must resume each time, and the books must add up.

python -m tests.chaos.run --faults 200 --rounds 100000 --seed 1
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from websockets.exceptions import WebSocketException

from sapper.loading.rows import choose_rows
from sapper_bots.runner.job import Job
from sapper_bots.runner.run import BotRun
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from tests.chaos.rigs import LEASE_SECONDS, RIGS
from tests.server.commands import sapper
from tests.server.wire import get, player

SOLO_BOTS, SEATED_BOTS = 16, 9
RESUME_SECONDS = 10
GIVE_UP_SECONDS = 60


def schedule(kinds, seed, longest):
    """Every kind of fault in turn, in an order, on a victim and for a time that the seed decides."""
    chance = random.Random(seed)
    while True:
        for kind in chance.sample(kinds, len(kinds)):
            yield kind, chance.randrange(900), chance.uniform(0.1, longest)


def ledgers(clients):
    """Every ended round, read straight from Redis, as id: (stake, status, payout)."""
    rounds = {}
    for client in clients:
        for key in client.scan_iter("sapper:*:ledger"):
            entries = {entry[1]: entry for entry in map(json.loads, client.lrange(key, 0, -1))}
            for kind, _, _, payout, *rest in entries.values():
                if kind == "end":
                    rounds[f"{key[8:-8]}-{rest[0]}"] = (entries[rest[0]][3], rest[1], payout)
    return rounds


async def takes_a_newcomer(server):
    with suppress(AssertionError, OSError, WebSocketException):
        if (await get(server, "/healthz"))[0] == 200:
            me = await player(server)
            async with me.socket:
                return await me.start("cascade")
    return None


class Crowd:
    """The bots, and their receipts."""

    def __init__(self, urls):
        self.receipts, self._heard = {}, set()
        policies = ["first:1", "random:2", "safest:3x"]
        rows = [row for game in SHIPPED.values() for row in choose_rows(Variant(game), {}, "1", policies)]
        self.solo = BotRun(Job(urls, rows, 10**9, SOLO_BOTS, allow_faults=True), self._keep)
        self.seated = BotRun(
            Job(urls, rows[:3], 10**9, connections=SEATED_BOTS, seats=3, allow_faults=True), self._keep
        )
        self._playing = [asyncio.create_task(run.play()) for run in (self.solo, self.seated)]

    async def time_to_resume(self, servers):
        """Until each server has played a newcomer's round, and every bot has ended one. None is never."""
        began = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(GIVE_UP_SECONDS):
                for server in servers:
                    while not await takes_a_newcomer(server):  # noqa: ASYNC110
                        await asyncio.sleep(0.1)
                self._heard.clear()
                while len(self._heard) < SOLO_BOTS + SEATED_BOTS:
                    if any(task.done() for task in self._playing):
                        return None
                    await asyncio.sleep(0.05)
                return time.monotonic() - began
        return None

    async def stop(self):
        """What the bots found wrong."""
        for run in (self.solo, self.seated):
            run.stop()
        outcomes = await asyncio.gather(*self._playing)
        return [f"bots: {problem}" for each in outcomes for problem in (each.foul, each.error) if problem]

    def _keep(self, receipt):
        wallet, ended, *_ = receipt
        self._heard.add(wallet)
        self.receipts[ended["id"]] = (ended["stake"], ended["status"], ended["payout"])


async def final_books(url):
    # Time enough for the last orphans to be voided.
    for _ in range(60):
        books = json.loads((await asyncio.to_thread(sapper, "reconcile", "--json", "--redis", url)).stdout)
        if not books["open_rounds"]:
            break
    return books


async def chaos(store, faults, rounds, seed, kinds=None, longest=2.5 * LEASE_SECONDS, limit=RESUME_SECONDS):
    waits, problems, began = defaultdict(list), [], time.monotonic()
    async with AsyncExitStack() as stack:
        rig = RIGS[store]()
        await rig.build(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        crowd = Crowd([server.url for server in rig.servers])
        await crowd.time_to_resume(rig.servers)
        for count, (kind, number, seconds) in enumerate(schedule(kinds or rig.FAULTS, seed, longest), 1):
            await getattr(rig, kind)(number, seconds)
            wait = await crowd.time_to_resume(rig.servers)
            told = "did not resume" if wait is None else f"resumed in {wait:.1f} s"
            print(
                line := f"{store} {count}: after {kind}({number}, {seconds:.1f}) play {told}", file=sys.stderr
            )
            if wait is None or wait > limit:
                problems.append(line)
            waits[kind].append(wait or GIVE_UP_SECONDS)
            if wait is None or (count >= faults and len(crowd.receipts) >= rounds):
                break
        problems += await crowd.stop()
        books, stored = await final_books(rig.url), ledgers(rig.clients())

    return {
        "seconds": round(time.monotonic() - began),
        "faults": {kind: len(each) for kind, each in waits.items()},
        "longest wait for play": {kind: round(max(each), 1) for kind, each in waits.items()},
        "receipts": len(crowd.receipts),
        "receipts at tables": crowd.seated.outcome.verified,
        "rounds in the ledgers": dict(Counter(status for _, status, _ in stored.values())),
        "problems": [
            *problems,
            *(
                f"receipt {name} is {held}, the ledger has {stored.get(name)}"
                for name, held in crowd.receipts.items()
                if stored.get(name) != held
            ),
            *(f"wallet {wallet}: {difference}" for wallet, difference in books["differences"].items()),
            *([f"{books['open_rounds']} rounds were left open"] if books["open_rounds"] else []),
            *(f"a server logged {line}" for line in rig.alarms),
        ],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=RIGS, help="Default: each in turn, with a third of the faults.")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    stores = [asked.store] if asked.store else list(RIGS)
    results = {
        store: asyncio.run(chaos(store, asked.faults / len(stores), asked.rounds / len(stores), asked.seed))
        for store in stores
    }
    print(json.dumps(results, indent=2))
    sys.exit(1 if any(result["problems"] for result in results.values()) else 0)
