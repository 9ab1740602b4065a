"""What each scenario plays, under the settings that the server publishes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from sapper.loading.options import TypedOptions
from sapper.loading.rows import Row, choose_rows
from sapper.loading.server_games import ServedGames
from sapper_bots.client.solo import most_staked
from sapper_bots.runner.bot_client import check_stake
from sapper_engine.errors import OtherVersion, SapperError
from sapper_engine.maths.policy import choices_in
from sapper_engine.rules.variant import Variant


class Scenario(NamedTuple):
    # Its share of the users, in tenths.
    weight: int
    policies: Sequence[str]
    # The options of the default game. With none, it plays every game that the server offers and we hold.
    options: Sequence[TypedOptions] = ()
    asks_odds: bool = False
    thinks: bool = False
    churns: bool = False
    at_tables: bool = False


DEFAULT_GAME = "pattern"
SCENARIOS = {
    # Five and six mines have the largest supports.
    "hot": Scenario(2, ["safest:end", "safest:6"], [{"mines": 5}, {"mines": 6}], asks_odds=True),
    "mix": Scenario(6, ["random:3", "safest:2x"], thinks=True),
    "churn": Scenario(1, ["first:1"], [{}], churns=True),
    "tables": Scenario(1, ["random:3"], [{}], at_tables=True),
}


class GameFlags(NamedTuple):
    """Each one that is given replaces that part of every scenario. `game` is a name by now, and no file."""

    game: str | None
    options: TypedOptions
    stake: str
    policies: Sequence[str]


def rows_of(scenario: Scenario, games: ServedGames, flags: GameFlags) -> list[Row]:
    rows = []
    for game, options in _boards(scenario, games, flags):
        if scenario.at_tables and game.unshareable:
            raise SapperError(f"{game.name} can't be played at a table: {game.unshareable}")
        rows += choose_rows(game, options, flags.stake, flags.policies or scenario.policies)
    if not rows:
        raise SapperError("the server offers only games of its own: give one's file with --game")
    for rules, policy in rows:
        check_stake(most_staked(rules))
        asks_at_once = scenario.at_tables and policy.stateless and rules.starts_with_choice()
        if asks_at_once and not choices_in(rules, policy, rules.start, 0):
            raise SapperError(f"policy {policy.name} banks at once, but a table needs a move first")
    return rows


def _boards(
    scenario: Scenario, games: ServedGames, flags: GameFlags
) -> Iterator[tuple[Variant, TypedOptions]]:
    if flags.game or flags.options:
        yield games.variant(flags.game or DEFAULT_GAME), flags.options
    elif scenario.options:
        yield from ((games.variant(DEFAULT_GAME), options) for options in scenario.options)
    else:
        for name in games.offered:
            with suppress(OtherVersion):
                yield games.variant(name), {}
