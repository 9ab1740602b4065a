"""What a round costs beside the baseline, and how soon a reveal is answered."""

import statistics

from loadtest.bench.figures import Figure, p99_ms, under
from loadtest.bench.generator import BenchClient, Usage, Way, joined
from loadtest.bench.servers import MeteredServer, baseline, product, product_on

SAMPLES = 5
WARM_UP = 1_280


async def sample(server: MeteredServer, rounds: int, way: Way = BenchClient.move_by_move) -> Usage:
    async with joined(server) as load:
        return await load.flat_out(rounds, way)


def ratio(ours: Usage, theirs: Usage) -> float:
    """Of server CPU per round. Take it of neighbours in time, since the machine's speed swings."""
    return ours.each_us(ours.server) / theirs.each_us(theirs.server)


async def in_turns(kinds: dict[str, tuple[MeteredServer, int, Way]]) -> dict[str, list[Usage]]:
    for server in {server for server, _, _ in kinds.values()}:
        await sample(server, WARM_UP)
    taken: dict[str, list[Usage]] = {name: [] for name in kinds}
    for _ in range(SAMPLES):
        for name, kind in kinds.items():
            taken[name].append(await sample(*kind))
    return taken


async def cost() -> list[Figure]:
    with product() as ours, baseline() as theirs:
        taken = await in_turns(
            {
                "Sapper, move by move": (ours, 12_800, BenchClient.move_by_move),
                "baseline, move by move": (theirs, 3_200, BenchClient.move_by_move),
                # Enough to fill the ledgers, so that compacting them is paid for.
                "Sapper, 64 rounds a frame": (ours, 131_072, BenchClient.in_chains),
                "Sapper, a round a frame": (ours, 19_200, BenchClient.frame_by_frame),
            }
        )
    moves, plain, chains, frames = taken.values()
    return [
        under(
            "server CPU per round ÷ the baseline's, move by move", [*map(ratio, moves, plain)], 0.17, ".3f"
        ),
        under("with a round's requests in one frame", [*map(ratio, frames, plain)], 1 / 6, ".3f"),
        under("with `moves`, and 64 rounds a frame", [*map(ratio, chains, plain)], 0.035, ".3f"),
        *(Figure(f"{name}: CPU per round", _costs(usages)) for name, usages in taken.items()),
    ]


async def cluster() -> list[Figure]:
    with product_on(3) as three, product_on(1) as one:
        taken = await in_turns(
            {
                "three primaries": (three, 6_400, BenchClient.move_by_move),
                "one Redis": (one, 6_400, BenchClient.move_by_move),
            }
        )
    ratios = [*map(ratio, *taken.values())]
    return [
        under("server CPU per round, on a Redis Cluster ÷ on one Redis", ratios, 1.3, ".2f"),
        *(Figure(f"{name}: CPU per round", _costs(usages)) for name, usages in taken.items()),
    ]


async def latency() -> list[Figure]:
    with product() as server:
        await sample(server, WARM_UP)
        async with joined(server) as load:
            top = await load.flat_out(25_600)
            rate = sum(client.requests for client in load.clients) / top.seconds / 2
            runs = [await load.paced(rate, seconds=3) for _ in range(SAMPLES)]
    reached = statistics.median(usage.rate for usage, _ in runs)
    return [
        under(
            f"a reveal from when it was due, p99, at {reached:,.0f} of a top {top.rate:,.0f} rounds a second",
            [p99_ms(latencies) for _, latencies in runs],
            10,
            ".1f ms",
        ),
        Figure("CPU per round at that rate", _costs([usage for usage, _ in runs])),
    ]


def _costs(usages: list[Usage]) -> str:
    server, redis, generator = (
        statistics.median(usage.each_us(getattr(usage, process)) for usage in usages)
        for process in ("server", "redis", "generator")
    )
    rate = statistics.median(usage.rate for usage in usages)
    return f"server {server:.0f} µs, Redis {redis:.0f}, generator {generator:.0f}; {rate:,.0f} a second"
