"""Bots play while a seeded schedule breaks things. Each round must survive, and the books must add up.

python -m tests.chaos.run --faults 1000 --seed 1
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack
from pathlib import Path

from tests.chaos.crowd import Crowd, unhurried
from tests.chaos.holders import Holder
from tests.chaos.rigs import LEASE_SECONDS, RIGS
from tests.server.commands import sapper

HOLDERS = 4
RESUME_SECONDS = 10
GIVE_UP_SECONDS = 60


def schedule(kinds, seed, longest):
    """Every kind of fault in turn, in an order, on a victim and for a time that the seed decides.

    Most are short, and some outlast a lease.
    """
    chance = random.Random(seed)
    while True:
        for kind in chance.sample(kinds, len(kinds)):
            yield kind, chance.randrange(900), 0.05 + longest * chance.random() ** 6


def ledgers(clients):
    """Every ended round, read straight from Redis, as id: (stake, status, payout)."""
    rounds = {}
    for client in clients:
        for key in client.scan_iter("sapper:*:ledger", 1_000):
            entries = {entry[1]: entry for entry in map(json.loads, client.lrange(key, 0, -1))}
            for kind, _, _, payout, *rest in entries.values():
                if kind == "end":
                    rounds[f"{key[8:-8]}-{rest[0]}"] = (entries[rest[0]][3], rest[1], payout)
    return rounds


class Trial:
    """One store, its players, and what they have met."""

    def __init__(self, rig):
        self.rig, self.crowd = rig, Crowd([server.url for server in rig.servers])
        self.holders = rig.holders = [Holder(number) for number in range(HOLDERS)]
        self.waits, self.held, self.problems = defaultdict(list), Counter(), []

    async def suffer(self, kind, number, seconds):
        """How long play took to resume once the fault was over."""
        rig, holders = self.rig, self.holders
        await asyncio.gather(*(holder.hold(rig.servers) for holder in holders))
        await getattr(rig, kind)(number, seconds)
        over = time.monotonic()
        finding = (holder.find(rig.servers) for holder in holders)
        plays_on, *fates = await asyncio.gather(self.crowd.plays_on(rig.servers), *finding)
        if not plays_on:
            raise TimeoutError
        self.held.update(fates)
        allowed = {"resumed", "store_went_back"} if kind in rig.MAY_GO_BACK else {"resumed"}
        self.problems += [f"after {kind}: {fate}" for fate in {*fates, *self.crowd.new_reasons()} - allowed]
        self.waits[kind].append(time.monotonic() - over)
        return self.waits[kind][-1]

    async def check_books(self):
        """Once every player has come back to end their round, none may be open."""
        self.problems += await self.crowd.stop()
        async with asyncio.timeout(GIVE_UP_SECONDS):
            await asyncio.gather(*(holder.leave(self.rig.servers) for holder in self.holders))
        for _ in range(10):
            said = await asyncio.to_thread(sapper, "reconcile", "--json", "--redis", self.rig.url)
            if not (books := json.loads(said.stdout))["open_rounds"]:
                break
        else:
            self.problems.append(f"{books['open_rounds']} rounds were left open")
        self.problems += [f"wallet {wallet}: {wrong}" for wallet, wrong in books["differences"].items()]
        self.stored = stored = ledgers(self.rig.clients())
        self.problems += [
            f"round {name} was told as {told}, and the ledger has {stored.get(name)}"
            for name, told in self.crowd.told.items()
            if stored.get(name) != told
        ]

    def report(self):
        solo, seated = self.crowd.solo.outcome, self.crowd.seated.outcome
        return {
            "faults": {kind: len(each) for kind, each in self.waits.items()},
            "longest wait for play": {kind: round(max(each), 1) for kind, each in self.waits.items()},
            "rounds held through a fault": dict(self.held),
            "bots' rounds": len(self.crowd.told),
            "bots' rounds at tables": seated.verified,
            "bots' rounds resumed": solo.resumed,
            "bots' rounds ended for them": {"alone": dict(solo.reasons), "at tables": dict(seated.reasons)},
            "rounds in the ledgers": dict(Counter(status for _, status, _ in self.stored.values())),
            "problems": [*self.problems, *(f"a server logged {line}" for line in self.rig.alarms)],
        }


async def chaos(store, faults, rounds, seed, kinds=None, longest=2.5 * LEASE_SECONDS, limit=RESUME_SECONDS):
    began = time.monotonic()
    async with AsyncExitStack() as stack:
        rig = RIGS[store]()
        await rig.build(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(unhurried())
        trial = Trial(rig)
        await trial.crowd.plays_on(rig.servers)
        for count, (kind, number, seconds) in enumerate(schedule(kinds or rig.FAULTS, seed, longest), 1):
            fault = f"{store} {count}: after {kind}({number}, {seconds:.1f})"
            try:
                wait = await asyncio.wait_for(trial.suffer(kind, number, seconds), 2 * GIVE_UP_SECONDS)
            except TimeoutError:
                trial.problems.append(f"{fault} play did not resume")
                break
            print(line := f"{fault} play resumed in {wait:.1f} s", file=sys.stderr)
            trial.problems += [line] * (wait > limit)
            if count >= faults and len(trial.crowd.told) >= rounds:
                break
        await trial.check_books()
    return {"seconds": round(time.monotonic() - began), **trial.report()}


def run(*arguments):
    return asyncio.run(chaos(*arguments))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--store", choices=RIGS, help="Default: all at once, each with a third of the faults."
    )
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=0, help="Go on until the bots have played so many.")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    stores = [asked.store] if asked.store else list(RIGS)
    share = asked.faults / len(stores), asked.rounds / len(stores), asked.seed
    with ProcessPoolExecutor(len(stores), multiprocessing.get_context("fork")) as pool:
        runs = {store: pool.submit(run, store, *share) for store in stores}
    results = {store: each.result() for store, each in runs.items()}
    print(json.dumps(results, indent=2))
    sys.exit(1 if any(result["problems"] for result in results.values()) else 0)
