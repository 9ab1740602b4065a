"""Checking what a game's class declares, before any of its code runs."""

import inspect
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType

from sapper_engine.errors import GameError, quoted
from sapper_engine.rules.contract import Game, Option
from sapper_engine.rules.money import AMOUNT_LIMIT, MAX_STAKE

MAX_OPTIONS = 8
MAX_VALUES = 10_000
# Options travel as keywords beside ours, and settings as keys beside ours.
RESERVED = (
    *("allow_player_edge", "client_seed", "enabled", "file", "game", "max_stake", "max_win", "min_stake"),
    *("policy", "render_mode", "self", "source", "stake", "table", "target"),
)
# A game need not have these methods, and may have another use for their names.
_OPTIONAL = "distribution", "final_scene", "revealed_cells", "scene", "situation", "uncover", "why_not"
_GAME_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")


def check_definition(game: type[Game]) -> None:
    name = getattr(game, "name", None)
    try:
        if not (isinstance(name, str) and _GAME_NAME.fullmatch(name)):
            raise ValueError("it needs a `name` of up to 32 small letters, digits, - and _")
        if not hasattr(game, "max_win"):
            raise ValueError("it needs `max_win`: the most that a round can pay, in stakes")
        if type(game.stake_step) is not int or not 0 < game.stake_step <= MAX_STAKE:
            raise ValueError("`stake_step` must be a whole number of micros")
        if not (isinstance(game.options, dict) and isinstance(game.settings, dict)):
            raise ValueError("`options` and `settings` must be dicts")
        if len(game.options) > MAX_OPTIONS:
            raise ValueError(f"it can have {MAX_OPTIONS} options at most")
        for key in (*game.options, *game.settings):
            _check_name(game, key)
        for key, option in game.options.items():
            _check_option(key, option)
    except ValueError as error:
        raise GameError(f"game {name if isinstance(name, str) else game.__name__}: {error}") from None


def is_helper(game: Game, name: str) -> bool:
    """Whether the game gives an optional method's name to data, or to a method that its other code uses."""
    kind = type(game)
    is_method = name not in vars(game) and callable(getattr(kind, name))
    return not is_method or name in _names_used(kind)  # type: ignore[arg-type]  # classes hash


@lru_cache(maxsize=256)
def _names_used(game: type[Game]) -> frozenset[str]:
    """By its methods and properties, apart from each one's own name, as in `super().scene(state)`."""
    used: set[str] = set()
    for kind in (kind for kind in game.__mro__ if kind is not Game):
        for name, member in vars(kind).items():
            function = getattr(member, "fget", None) or getattr(member, "func", member)
            if code := getattr(inspect.unwrap(function), "__code__", None):
                used |= {*_names_in(code)} - {name}
    return frozenset(used)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _check_name(game: type[Game], key: object) -> None:
    if not (isinstance(key, str) and _NAME.fullmatch(key)):
        raise ValueError(
            f"an option or setting is named in small letters, digits and _, unlike {quoted(key)}"
        )
    if key in RESERVED:
        raise ValueError(f"`{key}` is one of Sapper's own names, so no option or setting can have it")
    is_free = not hasattr(game, key) or (key in _OPTIONAL and getattr(game, key) is getattr(Game, key))
    if not is_free or (key in game.options and key in game.settings):
        raise ValueError(f"`{key}` names an option or setting, and something else in the class too")


def _check_option(key: str, option: object) -> None:
    if not isinstance(option, Option):
        raise ValueError(f"option `{key}` must be an Option(values, default)")
    values, default, labels = option
    if not (isinstance(values, Sequence) and 0 < len(values[: MAX_VALUES + 1]) <= MAX_VALUES):
        raise ValueError(f"option `{key}` needs a range or tuple of 1 to {MAX_VALUES:,} values")
    if any(type(value) is not int or abs(value) >= AMOUNT_LIMIT for value in (*values, default)):
        raise ValueError(f"the values of option `{key}` must be integers: name them with `labels`")
    if default not in values:
        raise ValueError(f"the default of option `{key}` is not among its values")
    if labels is not None and not (
        isinstance(labels, tuple | list)
        and all(isinstance(label, str) and 0 < len(label) <= 64 for label in labels)
        and len(labels) == len(set(labels)) == len(values)
    ):
        raise ValueError(f"option `{key}` needs one short label for each value, all different")
