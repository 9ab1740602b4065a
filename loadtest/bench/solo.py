"""What a round costs beside the baseline, and how soon a reveal is answered."""

import statistics

from loadtest.bench.figures import Figure, noted, p99_ms, under
from loadtest.bench.generator import Usage, joined
from loadtest.bench.servers import MeteredServer, baseline, product

SAMPLES = 5
WARM_UP = 1_280


async def sample(server: MeteredServer, rounds: int, one_frame: bool = False) -> Usage:
    async with joined(server) as load:
        return await load.flat_out(rounds, one_frame)


def ratio(ours: Usage, theirs: Usage) -> float:
    """Of server CPU per round. Take it of neighbours in time, since the machine's speed swings."""
    return ours.each_us(ours.server) / theirs.each_us(theirs.server)


async def cost() -> list[Figure]:
    with product() as ours, baseline() as theirs:
        kinds = {
            "Sapper, move by move": (ours, 12_800, False),
            "baseline, move by move": (theirs, 3_200, False),
            "Sapper, one frame": (ours, 19_200, True),
            "baseline, one frame": (theirs, 3_200, True),
        }
        for server in (ours, theirs):
            await sample(server, WARM_UP)
        taken: dict[str, list[Usage]] = {name: [] for name in kinds}
        for _ in range(SAMPLES):
            for name, kind in kinds.items():
                taken[name].append(await sample(*kind))
    moves, plain_moves, frames, plain_frames = taken.values()
    return [
        under(
            "server CPU per round, move by move ÷ the baseline's",
            [*map(ratio, moves, plain_moves)],
            1 / 4,
            ".3f",
        ),
        under("in one frame ÷ the baseline's move by move", [*map(ratio, frames, plain_moves)], 1 / 6, ".3f"),
        noted("in one frame ÷ the baseline's in one frame", [*map(ratio, frames, plain_frames)], ".3f"),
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
