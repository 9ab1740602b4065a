"""A game under an operator's settings and limits. With a player's options and stake it gives `Rules`."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from sapper_engine.errors import Refused, SapperError, inert, quoted
from sapper_engine.rules.contract import Fields, Game, Option, Options, StakeRead
from sapper_engine.rules.definition import check_definition
from sapper_engine.rules.memo import keep
from sapper_engine.rules.money import AMOUNT_LIMIT, MAX_STAKE, OPENING_BALANCE, format_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.sample import why_unshareable
from sapper_engine.rules.settings import read_setting
from sapper_engine.rules.tree import Tree

# As much memory as so many states take.
_SIZE_OF_RULES, _SIZE_OF_TREE = 4, 20


class Variant:
    """Settings that the game can't honour raise `SapperError`."""

    def __init__(
        self,
        game: type[Game],
        settings: Mapping[str, Any] | None = None,
        min_stake: int | None = None,
        max_stake: int | None = MAX_STAKE,
        read: Callable[[str], str] | None = None,
        allow_player_edge: bool = False,
    ) -> None:
        """A `max_stake` of None is for checking rounds that were played elsewhere, under any limits."""
        check_definition(game)
        self.game = game
        self.name = game.name
        self.options = game.options
        self.source = game._source
        self.stake_step = game.stake_step
        self.min_stake = self.stake_step if min_stake is None else min_stake
        self.max_stake = (
            MAX_STAKE - MAX_STAKE % self.stake_step if max_stake in (None, MAX_STAKE) else max_stake
        )
        self.allow_player_edge = allow_player_edge
        self._limits = min_stake, max_stake
        self._defaults = {name: option.default for name, option in game.options.items()}
        # By their options. None stands for a game that can't even begin without its stake.
        self._trees: dict[tuple[int, ...], Tree | None] = {}
        self._known: dict[object, Rules] = {}
        try:
            # `settings` is whatever fixes the maths, as it is published and recorded with each round.
            self._values, self.settings = self._read_settings(game.complete_settings(settings or {}, read))
            self.usual = self._make_rules(self._defaults, self.stake_step)
            if max_stake is not None:
                self._check_stake_limits()
        except ValueError as error:
            raise SapperError(f"bad settings for {self.name}: {inert(error)}") from None

    def __reduce__(self) -> tuple[object, ...]:
        return Variant, (self.game, self.settings, *self._limits, None, self.allow_player_edge)

    @cached_property
    def unshareable(self) -> str | None:
        """Why the players at a table can't share a round of this game, or None if they can."""
        return why_unshareable(self.usual)

    def rules(self, options: Mapping[str, int], stake: int) -> Rules:
        """The rules for a player's choices, or `Refused` with what would be accepted."""
        for name, value in options.items():
            if type(value) is not int or value not in self._option(name).values:
                raise self._bad_value(name, value)
        key = (stake, *options.items())
        if (known := self._known.get(key)) is not None:
            return known
        if not self.min_stake <= stake <= self.max_stake or stake % self.stake_step:
            raise self._bad_stake(stake)
        try:
            rules = self._make_rules({**self._defaults, **options}, stake)
        except ValueError as error:
            raise Refused("bad_option", inert(error)[:300]) from None
        if OPENING_BALANCE + rules.largest_payout >= AMOUNT_LIMIT:
            raise Refused("bad_stake", "with these options, that stake could win 2^53 micros: stake less")
        return keep(self._known, key, rules, _SIZE_OF_RULES + _SIZE_OF_TREE * rules.reads_stake)

    def own_tree(self, options: Options, stake: int) -> Tree:
        """For a game that reads its stake. Raises `ValueError` with the game's own objection."""
        return Tree(self.game, {**self._values, **options, "stake": stake})

    def each_rules(self, fixed: Mapping[str, int], stake: int, varied: Sequence[str]) -> Iterator[Rules]:
        """The rules for every set of the varied options that goes together with the fixed ones."""
        for values in itertools.product(*(self.options[name].values for name in varied)):
            with suppress(Refused):
                yield self.rules({**fixed, **dict(zip(varied, values, strict=True))}, stake)

    def read_option(self, name: str, typed: str | int) -> int:
        """An option's value, from that or from its label."""
        option, text = self._option(name), str(typed).strip().casefold()
        for label, value in zip(option.labels or (), option.values, strict=False):
            if label.casefold() == text and isinstance(typed, str):
                return value
        with suppress(ValueError):
            if int(text) in option.values:
                return int(text)
        raise self._bad_value(name, int(text) if text.isdecimal() and len(text) < 20 else typed)

    def _read_settings(self, given: Mapping[str, Any]) -> tuple[Fields, Fields]:
        defaults = self.game.settings
        if unknown := [name for name in given if name not in defaults]:
            has = f"its settings are {', '.join(defaults)}" if defaults else "it has none"
            raise ValueError(f"there is no setting {quoted(unknown[0])}: {has}")
        read = {name: read_setting(name, given.get(name, usual), usual) for name, usual in defaults.items()}
        published = {name: each.published for name, each in read.items() if name in given}
        return {name: each.value for name, each in read.items()}, published

    def _make_rules(self, options: Options, stake: int) -> Rules:
        """Raises `ValueError` with the game's own objection."""
        if (key := tuple(options.values())) not in self._trees:
            try:
                shared = Tree(self.game, self._values | options)
            except StakeRead:
                shared = None
            keep(self._trees, key, shared, _SIZE_OF_TREE)
        if (tree := self._trees[key]) is None or tree.reads_stake:
            tree = self.own_tree(options, stake)
        return Rules(self, tree, options, stake)

    def _option(self, name: str) -> Option:
        if name not in self.options:
            has = f"its options are {', '.join(self.options)}" if self.options else "it has none"
            raise Refused("bad_option", f"{self.name} has no option {quoted(name)}: {has}")
        return self.options[name]

    def _bad_value(self, name: str, value: object) -> Refused:
        values, _, labels = self._option(name)
        if isinstance(values, range) and values.step == 1 and not labels:
            allowed = f"{values[0]} to {values[-1]}"
        else:
            names = (
                [f"{label} ({each})" for label, each in zip(labels, values, strict=True)]
                if labels
                else values
            )
            allowed = f"one of {', '.join(map(str, names[:20]))}{', …' * (len(values) > 20)}"
        return Refused("bad_option", f"{name} must be {allowed} in {self.name}, not {quoted(value)}")

    def _bad_stake(self, stake: int) -> Refused:
        low, high, step = map(format_coins, (self.min_stake, self.max_stake, self.stake_step))
        given = f"{format_coins(stake)} ({stake} micros)" if abs(stake) < AMOUNT_LIMIT else "that much"
        return Refused(
            "bad_stake", f"a {self.name} stake is {low} to {high} coins in steps of {step}, not {given}"
        )

    def _check_stake_limits(self) -> None:
        step, low, high = self.stake_step, self.min_stake, self.max_stake
        if not 0 < low <= high <= MAX_STAKE or low % step or high % step:
            raise ValueError(
                f"min_stake and max_stake must be multiples of {format_coins(step)}, in that order, "
                f"and at most {format_coins(MAX_STAKE)} coins"
            )
        if OPENING_BALANCE + high * max(self.usual.max_win, self.usual.game.max_win_of_all) >= AMOUNT_LIMIT:
            raise ValueError("max_stake × the largest win would pass 2^53 micros; lower one of them")
