"""From the game flags to the rows that a command reports on."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sapper.loading.config import read_config, server_settings
from sapper.loading.games import Games
from sapper.loading.options import option_sets
from sapper.loading.policy import CustomPolicy
from sapper.loading.python.program import names_file, suggesting_file
from sapper_engine.errors import TooLarge
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.maths.strategy import Strategy, whole_table
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import parse_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import MAX_STATES, Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.rows import label

DEFAULT_POLICIES = ("first:1", "first:3", "first:end")
MORE_STATES = "--states or the setting `states` allows more, and a method `canonical` can merge them"

# Text, a file, or an object, class or function of the user's own.
PolicyLike = str | os.PathLike[str] | object


class Row(NamedTuple):
    rules: Rules
    policy: Policy

    def label(self) -> Fields:
        """The fields with which every JSON row begins."""
        return label(*self)

    def policy_under(self, rules: Rules, states: int = MAX_STATES) -> Policy:
        """The same policy, for another stake."""
        policy = self.policy
        if rules.stake == self.rules.stake:
            return policy
        if isinstance(policy, Strategy):
            return Strategy(rules, table=whole_table(rules, Budget(states), policy.table))
        return load_policy(policy.given if isinstance(policy, CustomPolicy) else policy.name, rules, states)

    def exact(self, budget: Budget | None = None) -> Distribution | None:
        """None where the policy's moves depend on more than the round, or there are too many states."""
        with suppress(TooLarge):
            return distribution(*self, budget) if self.policy.stateless else None
        return None


def load_solvable(game: str, config: Path | None, states: int | None) -> tuple[Variant, int]:
    """What `--game` and `--config` name, and the budget of `--states` or else of the settings."""
    tables = read_config(config)
    games = Games(tables, [game])
    return games.variant(games.names[0]), states or server_settings(tables).states


def load_policy(
    given: PolicyLike, rules: Rules, states: int = MAX_STATES, *, tabulated: bool = True
) -> Policy:
    """What `--policy` names: `PICKER:STOP`, `best` or a file; or a program's own object."""
    given = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(given, str) or names_file(given):
        return CustomPolicy(given, rules, tabulated=tabulated, budget=Budget(states))
    if given.strip().lower() != "best":
        with suggesting_file(given):
            return parse_policy(given, rules)
    try:
        return Strategy(rules, Budget(states)) if rules.names else replace(parse_policy("end"), name="best")
    except TooLarge as error:
        raise TooLarge(f"{rules.name} has no policy `best`: {error}. {MORE_STATES}") from None


def choose_rows(
    variant: Variant,
    options: Mapping[str, int | str],
    stake: str,
    policies: Sequence[str] | None,
    plans: Sequence[str] = (),
    states: int = MAX_STATES,
) -> list[Row]:
    wanted = variant.usual.game.usual_rows
    if policies or options or not wanted:
        usual = DEFAULT_POLICIES if variant.usual.names else DEFAULT_POLICIES[-1:]
        wanted = [
            (each, text)
            for each in option_sets(variant, options, parse_coins(stake))
            for text in policies or usual
        ]
    rows = []
    for row_options, text in wanted:
        rules = variant.rules(row_options, parse_coins(stake))
        rows.append(Row(rules, load_policy(text, rules, states)))
    for name in {
        policy.name for _, policy in rows if isinstance(policy, CustomPolicy) and policy.chooses_stakes
    } - {*plans}:
        print(
            f"sapper: as a policy, {name} chooses only moves. For its stake(), give it as --plan too",
            file=sys.stderr,
        )
    return rows
