"""From the game flags to the rows that a command reports on."""

from collections.abc import Sequence
from typing import NamedTuple

from sapper.custom.policy import CustomPolicy, names_file
from sapper_engine.exact import Distribution, distribution
from sapper_engine.game import AnyRules, Fields, Game, Options
from sapper_engine.money import parse_coins
from sapper_engine.policy import Policy, parse_policy

DEFAULT_POLICIES = ("first:1", "first:3", "first:end")


class Row(NamedTuple):
    rules: AnyRules
    policy: Policy

    def label(self) -> Fields:
        """The fields with which every JSON row begins."""
        rules = self.rules
        return {
            "game": rules.game.name,
            "options": rules.options,
            "stake": rules.stake,
            "policy": self.policy.name,
        }

    def exact(self) -> Distribution | None:
        """None where the game has only an estimate, or the policy's moves depend on more than the round."""
        return distribution(*self) if self.policy.stateless and self.rules.game.estimate is None else None


def given_options(mines: int | None, cells: int | None) -> Options:
    return {name: value for name, value in (("cells", cells), ("mines", mines)) if value is not None}


def load_policy(text: str, rules: AnyRules) -> Policy:
    """What `--policy` names: `PICKER:STOP`, or a file of the user's own."""
    return CustomPolicy(text, rules) if names_file(text) else parse_policy(text, rules)


def choose_rows(game: Game, options: Options, stake: str, policies: Sequence[str] | None) -> list[Row]:
    if policies or options or not game.usual_rows:
        wanted: Sequence[tuple[Options, str]] = [(options, text) for text in policies or DEFAULT_POLICIES]
    else:
        wanted = game.usual_rows
    rows = []
    for row_options, text in wanted:
        rules = game.rules(row_options, parse_coins(stake))
        rows.append(Row(rules, load_policy(text, rules)))
    return rows
