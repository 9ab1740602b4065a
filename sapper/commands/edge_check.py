"""Before a server starts: no game may return more than it takes, however well it is played."""

import sys
import time
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

from sapper.reports.formats import plain
from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.maths.strategy import Strategy
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget
from sapper_engine.rules.variant import Variant

# For all games together.
SECONDS = 5
_LISTED = 5


class _OutOfTime(Exception):
    pass


def check_edges(variants: Sequence[Variant]) -> None:
    """Raises for a game that a player can beat, and says on stderr what could not be solved."""
    doubtful = [each for each in variants if not (each.usual.keeps_its_edge or _is_as_shipped(each))]
    end = time.monotonic() + SECONDS
    for place, variant in enumerate(doubtful):
        now = time.monotonic()
        if unsolved := _check(variant, now + (end - now) / (len(doubtful) - place)):
            print(f"sapper: {variant.name} may give players an edge: {unsolved}", file=sys.stderr)


def _is_as_shipped(variant: Variant) -> bool:
    """Those are solved in the tests."""
    return SHIPPED.get(variant.name) is variant.game and variant.settings == Variant(variant.game).settings


def _check(variant: Variant, deadline: float) -> str:
    def watch() -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime

    if estimate := variant.usual.estimate:
        if estimate.rtp + estimate.uncertainty > 1:
            found = f"an estimated {estimate.rtp:.2%} ± {100 * estimate.uncertainty:.2f} points"
            raise _edge(variant.usual, f"{found}, which may be over 100%")
        return ""
    too_large: dict[str, None] = {}
    # Rounding takes least from the largest stake. A game may also depend on its stake, so the least follows.
    for stake in dict.fromkeys((variant.max_stake, variant.min_stake)):
        for rules in variant.each_rules({}, stake, list(variant.options)):
            options = plain(rules.options) or "it"
            try:
                if options not in too_large:
                    _refuse_edge(Strategy(rules, Budget(watch=watch), refunds=True))
            except TooLarge:
                too_large[options] = None
            except _OutOfTime:
                late = f"there was no time to solve {options}{', or what follows,' * bool(rules.options)}"
                return "; ".join([*_too_large(too_large), f"{late} at a stake of {format_coins(stake)}"])
    return "".join(_too_large(too_large))


def _too_large(options: dict[str, None]) -> list[str]:
    listed = ", ".join(islice(options, _LISTED)) + " and more" * (len(options) > _LISTED)
    return [f"{listed} is too large to solve"] if options else []


def _refuse_edge(plan: Strategy) -> None:
    rules = plan.rules
    if plan.value > rules.stake:
        raise _edge(
            rules, f"{_percent(plan.value / rules.stake)} to the best policy ({_describe(plan, rules)})"
        )


def _edge(rules: Rules, returns: str) -> SapperError:
    return SapperError(
        f"{f'{rules.name} {plain(rules.options)}'.strip()} returns {returns}. "
        f"Mend the game, or set allow_player_edge = true under [games.{rules.name}]"
    )


def _describe(plan: Strategy, rules: Rules) -> str:
    if not rules.names:
        return "it has no choices"
    route = [str(rules.names[move]) for move in islice(plan.route(), _LISTED + 1)]
    moves = ", ".join([*route[:_LISTED], "…"] if len(route) > _LISTED else [*route, "bank"])
    return f"`--policy best`, which plays for instance {moves}"


def _percent(share: Fraction) -> str:
    return f"{float(100 * share):.9g}%"
