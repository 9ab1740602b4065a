"""The loop that plays a solo round by a policy."""

from collections.abc import Awaitable, Callable

from sapper_bots.client.planner import Planner
from sapper_bots.referee.referee import Referee, Ruling
from sapper_engine.protocol import MAX_BATCH
from sapper_engine.rules.contract import Fields


async def play_solo(
    batch: Callable[[list[Fields]], Awaitable[list[Fields]]],
    referee: Referee,
    planner: Planner,
    frame_size: int = MAX_BATCH,
) -> Ruling:
    """After `Refused`, call it again: it sends the same requests, seed and all, so refusing gains nothing."""
    while not referee.ended:
        if not referee.exchanges and not referee.pending:
            referee.pending = [referee.opening(), *planner.plan(referee.state, None)]
        elif not referee.pending:
            referee.follow()
            referee.pending = planner.plan(referee.state, len(referee.moves))
        # One at a time, a second request can't be skipped.
        referee.hear(await batch(referee.pending[: 1 if referee.skipped else frame_size]))
    return referee.judge()
