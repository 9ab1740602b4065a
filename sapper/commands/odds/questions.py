"""What `sapper odds` says of a game itself, whatever the rows: its bounds, targets, strategy and edge."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import NamedTuple

from sapper.commands.odds.teaching import Teacher
from sapper.loading.rows import MORE_STATES, Row
from sapper.reports import Section, Table, multiplier
from sapper.reports.returns import (
    BOUNDS_COLUMNS,
    chance,
    labelled,
    options_in,
    over_100,
)
from sapper_engine.errors import TooLarge
from sapper_engine.formats import plain
from sapper_engine.maths import optimal
from sapper_engine.maths.edge_check import Edge, solve_edge
from sapper_engine.maths.target import best_way
from sapper_engine.rules.contract import Fields, Options
from sapper_engine.rules.table import Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.rows import bounds_fields, option_fields

# For what was not asked for, and so is not worth a wait.
GLANCE_STATES, _GLANCED_SETS = 20_000, 10


class Questions(NamedTuple):
    distribution: bool
    progression: bool
    bounds: bool
    target: Fraction | None
    strategy: bool
    mistakes: bool


def about_the_game(
    variant: Variant,
    rows: Sequence[Row],
    sets: Sequence[Options],
    asked: Questions,
    states: int,
    data: Fields,
) -> Iterator[Section]:
    """These can't be estimated."""

    @contextmanager
    def needing(flag: str, more: str = "") -> Iterator[None]:
        try:
            yield
        except TooLarge as error:
            raise TooLarge(f"{variant.name} has no --{flag}: {error}. {MORE_STATES}{more}") from None

    teacher = Teacher(rows, states)
    if asked.bounds:
        with needing("bounds"):
            yield _bounds(rows, teacher, states, data)
    if asked.target:
        with needing("target", ". Options that you give narrow the search"):
            yield _target(variant, rows[0].rules.stake, sets, asked.target, states, data)
    if asked.strategy:
        with needing("strategy"):
            yield teacher.strategy(data)
    if asked.mistakes:
        with needing("mistakes"):
            yield teacher.mistakes(data["rows"])


def _bounds(rows: Sequence[Row], teacher: Teacher, states: int, data: Fields) -> Section:
    data["bounds"] = table = [
        option_fields(rules)
        | bounds_fields(
            optimal.bounds(rules, Budget(states), teacher.best(rules).table if rules.names else None)
        )
        for rules in dict.fromkeys(rules for rules, _ in rows)
    ]
    scope = "The bounds cover every policy, except banking before the first move."
    if rows[0].rules.has_costs:
        scope += " The best policy loses least on average, and the worst most."
    beatable = any(line["best_house_edge"] < 0 for line in table)
    conclusion = "A strategy beats this game." if beatable else "No strategy beats this game."
    return Section("Bounds", [Table("bounds", BOUNDS_COLUMNS, labelled(table)), f"{conclusion} {scope}"])


def _target(
    variant: Variant, stake: int, sets: Sequence[Options], target: Fraction, states: int, data: Fields
) -> Section:
    ways = [best_way(variant, options, stake, target, Budget(states)) for options in sets]
    way = max(filter(None, ways), key=lambda way: way.chance, default=None)
    data["target"] = way and way.describe(target)
    goal = multiplier(float(target))
    if way is None:
        return Section("Target", [f"No way of playing reaches {goal}."])
    how = f"{plain(options_in(option_fields(variant.rules(way.options, stake))))} {way.policy.name}".strip()
    return Section(
        "Target", [f"The likeliest way to {goal} is {how}: {chance(float(way.chance))} of rounds."]
    )


def hidden_edge(rows: Sequence[Row], data: Fields) -> str | None:
    """A user's game may be beaten by a policy that no row has."""
    bests = data.get("bounds", [])
    if not bests and rows[0].rules.variant.source:
        for rules in list(dict.fromkeys(rules for rules, _ in rows if rules.names))[:_GLANCED_SETS]:
            with suppress(TooLarge):
                if solve_edge(rules, GLANCE_STATES).verdict is Edge.FOUND:
                    bests.append(option_fields(rules) | bounds_fields(optimal.bounds(rules)))
    return over_100([], bests)
