"""Does a round cost more, or the server grow, with ten times the rounds, connections or wallets?"""

from collections.abc import Sequence

from loadtest.bench.figures import MIB, Figure, under
from loadtest.bench.players import CONNECTIONS, Player, Usage, flat_out, joined, new_players
from loadtest.bench.servers import Server, product
from loadtest.bench.solo import SAMPLES, WARM_UP, ratios, sample

ROUNDS = 6_400
WALLETS = 2_000
_COST, _MEMORY = 1.2, 1.1


async def scale() -> list[Figure]:
    return [*await _more_rounds(), await _more_connections(), *await _more_wallets()]


async def side_by_side(
    large: tuple[Server, Sequence[Player], int],
    small: tuple[Server, Sequence[Player], int],
    samples: int = SAMPLES,
) -> list[float]:
    """Server CPU per round of the one ÷ that of the other, which take turns."""
    taken: tuple[list[Usage], list[Usage]] = ([], [])
    for server, _, _ in (large, small):
        await sample(server, WARM_UP)
    for _ in range(samples):
        for usages, side in zip(taken, (large, small), strict=True):
            usages.append(await flat_out(*side))
    return ratios(*taken)


async def _more_rounds() -> list[Figure]:
    """The larger run fills its ledgers, so it also pays for folding them."""
    with product() as large, product() as small:
        async with joined(new_players(large)) as many, joined(new_players(small)) as few:
            costs = await side_by_side((large, many, 10 * ROUNDS), (small, few, ROUNDS))
            what = f"{10 * SAMPLES * ROUNDS:,} rounds ÷ {SAMPLES * ROUNDS:,}"
            return [under(f"{what}: server CPU per round", costs, _COST, ".2f"), _memory(what, large, small)]


async def _more_connections() -> Figure:
    with product() as server:
        async with joined(new_players(server, 11 * CONNECTIONS)) as players:
            many, few = players[CONNECTIONS:], players[:CONNECTIONS]
            costs = await side_by_side((server, many, ROUNDS), (server, few, ROUNDS))
    return under(f"{len(many)} connections ÷ {len(few)}: server CPU per round", costs, _COST, ".2f")


async def _more_wallets() -> list[Figure]:
    with product() as large, product() as small:
        for server, wallets in ((large, 10 * WALLETS), (small, WALLETS)):
            for _ in range(wallets // 50):
                async with joined(new_players(server, 50)) as visitors:
                    await flat_out(server, visitors, len(visitors), one_frame=True)
        async with joined(new_players(large)) as ours, joined(new_players(small)) as theirs:
            costs = await side_by_side((large, ours, ROUNDS), (small, theirs, ROUNDS))
            what = f"{10 * WALLETS:,} stored wallets ÷ {WALLETS:,}"
            return [under(f"{what}: server CPU per round", costs, _COST, ".2f"), _memory(what, large, small)]


def _memory(what: str, large: Server, small: Server) -> Figure:
    more, less = large.memory() / MIB, small.memory() / MIB
    return under(f"{what}: server memory, {more:.0f} ÷ {less:.0f} MiB", [more / less], _MEMORY, ".2f")
