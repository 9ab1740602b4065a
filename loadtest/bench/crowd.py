"""Ten thousand connections on one worker, and from their cost an estimate for a million."""

import asyncio

from loadtest.bench.figures import GIB, KIB, Figure, noted, p99_ms, under
from loadtest.bench.generator import BenchClient, Load, Usage, joined
from loadtest.bench.servers import product
from loadtest.bench.solo import WARM_UP, sample
from sapper_server.settings import Limits

CROWD = 10_000
MILLION = 1_000_000
SECONDS = 10


async def crowd() -> list[Figure]:
    with product() as server:
        await sample(server, WARM_UP)
        empty = server.memory()
        async with joined(server, CROWD) as load:
            await Load(server, load.clients[::10]).paced(CROWD / 10, SECONDS)
            each = (server.memory() - empty) / CROWD
            # A refusal during play ends the benchmark. This finds the idle connections that were dropped.
            replies = await asyncio.gather(
                *(each.fetch_balance() for each in load.clients), return_exceptions=True
            )
            errors = sum(isinstance(reply, Exception) for reply in replies)
            usage, latencies = await load.paced(CROWD, SECONDS)
            memory = server.memory()
        stored = server.redis_memory()
        rounds = (await sample(server, 25_600, BenchClient.frame_by_frame)).rounds
        round_bytes = (server.redis_memory() - stored) / rounds
    tenth, everyone = f"{CROWD:,} connections, a tenth playing", "all playing, a request a second each"
    # On a busy machine the same work takes longer, which must not make it look lighter.
    usage = usage._replace(seconds=SECONDS)
    return [
        under(f"{tenth}: server memory for each", [each / KIB], 25, ".1f KiB"),
        Figure(f"{tenth}: errors", str(errors), "none", not errors),
        Figure(f"{everyone}: share of a core", usage.shares()),
        noted(f"{everyone}: a reveal, p99", [p99_ms(latencies)], ".1f ms"),
        noted("Redis memory for each round in a ledger", [round_bytes], ".0f bytes"),
        *_million(usage, memory, round_bytes),
    ]


def _million(usage: Usage, memory: int, round_bytes: float) -> list[Figure]:
    workers = MILLION // CROWD
    server, redis = (workers * cpu / usage.seconds for cpu in (usage.server, usage.redis))
    # A round is two entries, and a ledger is folded once it is a quarter over its limit.
    ledgers = MILLION * round_bytes * Limits().ledger_entries * 1.25 / 2
    return [
        noted("**estimate** for a million such players", [workers * usage.rate], ",.0f rounds a second"),
        Figure(
            f"**estimate**: their {workers} workers",
            f"{server:.0f} busy cores, {workers * memory / GIB:.0f} GiB",
        ),
        Figure(
            "**estimate**: their Redis Cluster, with every ledger full",
            f"{redis:.0f} busy cores, {ledgers / GIB:.0f} GiB",
        ),
    ]
