"""Before a server starts: a quick look for games that players can beat, or that have a mistake.

It tells the operator at once of what is easy to find. The server checks the rest before anyone plays it.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress

from sapper_engine.errors import Refused, SapperError, TooLarge
from sapper_engine.maths.edge_check import Edge, solve_edge
from sapper_engine.rules.variant import Variant
from sapper_server.analysis.deadline import CALL_SECONDS
from sapper_server.analysis.edge_checks import finding, likeliest_first, needs_checks
from sapper_server.analysis.pool import Games, Pool

# For all games together. A call that is under way by then may still use up its own deadline.
SECONDS = 2
_STATES = 20_000


def check_edges(variants: Sequence[Variant], call_seconds: float = CALL_SECONDS) -> None:
    if doubtful := {variant.name: variant for variant in variants if needs_checks(variant)}:
        asyncio.run(_look_apart(doubtful, call_seconds))


async def _look_apart(games: Games, call_seconds: float) -> None:
    """In another process, which can be ended whatever a game does."""
    async with aclosing(Pool(games, seconds=SECONDS + call_seconds + 1, call_seconds=call_seconds)) as pool:
        with suppress(Refused):
            await pool.run(None, _look, SECONDS)


def _look(games: Games, seconds: float) -> None:
    end = time.monotonic() + seconds
    for place, variant in enumerate(games.values()):
        until = time.monotonic() + (end - time.monotonic()) / (len(games) - place)
        with suppress(TooLarge):
            for rules in likeliest_first(variant):
                if (check := solve_edge(rules, _STATES)).verdict is Edge.FOUND:
                    allow = f"set allow_player_edge = true under [games.{rules.name}]"
                    raise SapperError(f"{finding(rules, check)}. Mend the game, or {allow}")
                if time.monotonic() > until:
                    break
