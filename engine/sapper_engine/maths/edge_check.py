"""Can a player beat a game?"""

from enum import StrEnum
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.maths.optimal import Plan
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.spread import Budget


class Edge(StrEnum):
    NONE = "no edge"
    FOUND = "edge"
    UNKNOWN = "can't tell"


class EdgeCheck(NamedTuple):
    verdict: Edge
    # For the operator. It follows the game's name, as in "returns 125% to the best policy".
    reason: str
    # Whether the verdict holds for these options at every stake.
    every_stake: bool = False


def check_edge(rules: Rules, states: int = 200_000) -> EdgeCheck:
    """The same every time, and bounded by work. A mistake in the game raises `GameError`."""
    if estimate := rules.estimate:
        verdict = Edge.FOUND if estimate.rtp + estimate.uncertainty > 1 else Edge.NONE
        return EdgeCheck(verdict, f"returns an estimated {estimate.rtp:.2%}", every_stake=True)
    try:
        best = Plan(rules, Budget(states), refunds=True).value / rules.stake
    except TooLarge:
        return EdgeCheck(Edge.UNKNOWN, "is too large to solve")
    return EdgeCheck(
        Edge.FOUND if best > 1 else Edge.NONE, f"returns {float(100 * best):.9g}% to the best policy"
    )
