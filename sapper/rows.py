"""From the game flags to the rows that a command reports on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sapper.custom.files import names_file
from sapper.custom.policy import CustomPolicy
from sapper.games import read_options
from sapper_engine.errors import SapperError, TooLarge, quoted
from sapper_engine.maths.exact import Distribution, distribution
from sapper_engine.maths.optimal import Plan
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import parse_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant

DEFAULT_POLICIES = ("first:1", "first:3", "first:end")

# Options as a user gave them: values, or their labels.
TypedOptions = dict[str, int | str]


class Row(NamedTuple):
    rules: Rules
    policy: Policy

    def label(self) -> Fields:
        """The fields with which every JSON row begins."""
        rules = self.rules
        return {
            "game": rules.name,
            "options": rules.options,
            "stake": rules.stake,
            "policy": self.policy.name,
        }

    def exact(self) -> Distribution | None:
        """None where the policy's moves depend on more than the round, or there are too many states."""
        with suppress(TooLarge):
            return distribution(*self) if self.policy.stateless else None
        return None


def given_options(mines: int | None, cells: int | None, typed: Sequence[str] | None = None) -> TypedOptions:
    """`typed` is what follows each `--option`."""
    options: TypedOptions = {name: n for name, n in (("cells", cells), ("mines", mines)) if n is not None}
    for text in typed or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise SapperError(f"--option takes NAME=VALUE, as in -o mines=5, not {quoted(text)}")
        options[name.strip()] = value
    return options


def load_policy(text: str, rules: Rules) -> Policy:
    """What `--policy` names: `PICKER:STOP`, `best`, or a file of the user's own."""
    if text.strip().lower() != "best":
        return CustomPolicy(text, rules) if names_file(text) else parse_policy(text, rules)
    try:
        return Plan(rules, name="best") if rules.names else replace(parse_policy("end"), name="best")
    except TooLarge as error:
        raise TooLarge(f"{rules.name} has no policy `best`: {error}") from None


def choose_rows(
    variant: Variant, options: Mapping[str, int | str], stake: str, policies: Sequence[str] | None
) -> list[Row]:
    wanted = variant.game.usual_rows
    if policies or options or not wanted:
        usual = DEFAULT_POLICIES if variant.usual.names else DEFAULT_POLICIES[-1:]
        wanted = [(read_options(variant, options), text) for text in policies or usual]
    rows = []
    for row_options, text in wanted:
        rules = variant.rules(row_options, parse_coins(stake))
        rows.append(Row(rules, load_policy(text, rules)))
    return rows
