"""What each scenario plays, under the settings that the server publishes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sapper.options import TypedOptions
from sapper.rows import Row, choose_rows
from sapper_engine.errors import SapperError
from sapper_engine.games.catalogue import find
from sapper_engine.rules.money import OPENING_BALANCE, format_coins
from sapper_engine.rules.variant import Variant


class Scenario(NamedTuple):
    policies: Sequence[str]
    # Games and their options. With none, it plays every game that the server offers.
    boards: Sequence[tuple[str, TypedOptions]] = ()
    at_tables: bool = False


SCENARIOS = {
    # Five and six mines have the largest supports.
    "hot": Scenario(["safest:end", "safest:6"], [("pattern", {"mines": 5}), ("pattern", {"mines": 6})]),
    "mix": Scenario(["random:3", "safest:2x"]),
    "churn": Scenario(["first:1"], [("pattern", {})]),
    "tables": Scenario(["random:3"], [("pattern", {})], at_tables=True),
}


class Choice(NamedTuple):
    """The game flags. Each one that is given replaces that part of every scenario."""

    game: str | None
    options: TypedOptions
    stake: str
    policies: Sequence[str]


def rows_of(scenario: Scenario, games: Mapping[str, Variant], choice: Choice) -> list[Row]:
    boards = scenario.boards or [(name, {}) for name in games]
    if choice.game or choice.options:
        boards = [(choice.game or "pattern", choice.options)]
    rows = []
    for name, options in boards:
        game = find(games, name)
        if scenario.at_tables and not game.usual.shareable:
            raise SapperError(f"{name} can't be played at a table: add --exclude-tags tables")
        rows += choose_rows(game, options, choice.stake, choice.policies or scenario.policies)
    if rows[0].rules.stake > OPENING_BALANCE:
        raise SapperError(f"a user stakes {format_coins(OPENING_BALANCE)} coins at most: a whole wallet")
    return rows
