"""What a round costs beside the baseline, and how soon a reveal is answered."""

import statistics

from loadtest.bench.figures import Figure, noted, p99_ms, under
from loadtest.bench.generator import REPEATS, BenchClient, Usage, Way, joined
from loadtest.bench.servers import MeteredServer, baseline, product, product_on

SAMPLES = 5
WARM_UP = 1_280


async def sample(server: MeteredServer, rounds: int, way: Way = BenchClient.move_by_move) -> Usage:
    async with joined(server) as load:
        return await load.flat_out(rounds, way)


def ratio(ours: Usage, theirs: Usage) -> float:
    """Of server CPU per round. Take it of neighbours in time, since the machine's speed swings."""
    return ours.each_us(ours.server) / theirs.each_us(theirs.server)


async def in_turns(*kinds: tuple[MeteredServer, int, Way]) -> list[list[Usage]]:
    """The samples of each kind."""
    for server in {server for server, _, _ in kinds}:
        await sample(server, WARM_UP)
    turns = [[await sample(*kind) for kind in kinds] for _ in range(SAMPLES)]
    return [list(usages) for usages in zip(*turns, strict=True)]


async def cost() -> list[Figure]:
    with product() as ours, baseline() as theirs:
        moves, plain, repeats = await in_turns(
            (ours, 12_800, BenchClient.move_by_move),
            (theirs, 3_200, BenchClient.move_by_move),
            # Enough to fill the ledgers, so that compacting them is paid for.
            (ours, 262_144, BenchClient.repeating),
        )
    return [
        under(
            "server CPU for a round ÷ the baseline's, move by move", [*map(ratio, moves, plain)], 0.2, ".3f"
        ),
        under(f"the same, at {REPEATS} rounds a `repeat`", [*map(ratio, repeats, plain)], 0.02, ".3f"),
        Figure("a round move by move", _costs(moves)),
        Figure("a round in a `repeat`", _costs(repeats)),
        Figure("a round of the baseline", _costs(plain)),
    ]


async def cluster() -> list[Figure]:
    with product_on(3) as three, product_on(1) as one:
        taken = await in_turns(*((each, 6_400, BenchClient.move_by_move) for each in (three, one)))
    return [noted("server CPU for a round, on a Redis Cluster ÷ on one Redis", [*map(ratio, *taken)], ".2f")]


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
    ]


def _costs(usages: list[Usage]) -> str:
    server, redis = (
        statistics.median(usage.each_us(getattr(usage, process)) for usage in usages)
        for process in ("server", "redis")
    )
    rate = statistics.median(usage.rate for usage in usages)
    return f"server {server:.0f} µs, Redis {redis:.0f} µs; {rate:,.0f} a second"
