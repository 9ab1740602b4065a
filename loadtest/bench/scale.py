"""Does a round cost more, or the server grow, with ten times the rounds, connections or wallets?"""

from loadtest.bench.figures import MIB, Figure, under
from loadtest.bench.generator import CONNECTIONS, BenchClient, Load, joined
from loadtest.bench.servers import MeteredServer, product
from loadtest.bench.solo import SAMPLES, WARM_UP, ratio, sample

ROUNDS = 6_400
WALLETS = 2_000
_COST, _MEMORY = 1.2, 1.1


async def scale() -> list[Figure]:
    return [*await _more_rounds(), await _more_connections(), *await _more_wallets()]


async def side_by_side(large: Load, small: Load, rounds: int, samples: int = SAMPLES) -> list[float]:
    """Server CPU per round of the one ÷ that of the other, which take turns. The large one plays `rounds`."""
    for load in (large, small):
        await sample(load.server, WARM_UP)
    return [ratio(await large.flat_out(rounds), await small.flat_out(ROUNDS)) for _ in range(samples)]


async def _more_rounds() -> list[Figure]:
    """The larger run fills its ledgers, so it also pays for compacting them."""
    with product() as large, product() as small:
        return await _compare(
            f"{10 * SAMPLES * ROUNDS:,} rounds ÷ {SAMPLES * ROUNDS:,}", large, small, 10 * ROUNDS
        )


async def _more_connections() -> Figure:
    with product() as server:
        async with joined(server, 10 * CONNECTIONS) as many, joined(server) as few:
            costs = await side_by_side(many, few, ROUNDS)
    return under(f"{10 * CONNECTIONS} connections ÷ {CONNECTIONS}: server CPU per round", costs, _COST, ".2f")


async def _more_wallets() -> list[Figure]:
    with product() as large, product() as small:
        for server, wallets in ((large, 10 * WALLETS), (small, WALLETS)):
            for _ in range(wallets // 50):
                async with joined(server, 50) as visitors:
                    await visitors.flat_out(50, BenchClient.frame_by_frame)
        return await _compare(f"{10 * WALLETS:,} stored wallets ÷ {WALLETS:,}", large, small, ROUNDS)


async def _compare(what: str, large: MeteredServer, small: MeteredServer, rounds: int) -> list[Figure]:
    async with joined(large) as ours, joined(small) as theirs:
        costs = await side_by_side(ours, theirs, rounds)
        more, less = large.memory() / MIB, small.memory() / MIB
    return [
        under(f"{what}: server CPU per round", costs, _COST, ".2f"),
        under(f"{what}: server memory, {more:.0f} ÷ {less:.0f} MiB", [more / less], _MEMORY, ".2f"),
    ]
