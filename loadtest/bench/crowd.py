"""Ten thousand players on one worker."""

from loadtest.bench.figures import KIB, Figure, noted, p99_ms, under
from loadtest.bench.generator import joined
from loadtest.bench.servers import product
from loadtest.bench.solo import WARM_UP, sample

CROWD = 10_000
SECONDS = 10


async def crowd() -> list[Figure]:
    with product() as server:
        await sample(server, WARM_UP)
        empty = server.memory()
        async with joined(server, CROWD) as load:
            usage, latencies = await load.paced(CROWD, SECONDS)
            each = (server.memory() - empty) / CROWD
        stored = server.redis_memory()
        rounds = (await sample(server, 25_600)).rounds
        round_bytes = (server.redis_memory() - stored) / rounds
    return [
        under(
            f"{CROWD:,} players, a request a second each: a reveal, p99", [p99_ms(latencies)], 100, ".0f ms"
        ),
        # On a busy machine the same work takes longer, which must not make it look lighter.
        Figure("their share of a core", usage._replace(seconds=SECONDS).shares()),
        under("server memory for each", [each / KIB], 25, ".1f KiB"),
        noted("Redis memory for each round in a ledger", [round_bytes], ".0f bytes"),
    ]
