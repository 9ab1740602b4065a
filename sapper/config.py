"""Settings: from flags, then `SAPPER_*` variables, then a TOML file."""

import os
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from sapper.files import read_text
from sapper_engine.errors import SapperError, quoted
from sapper_engine.game import Game
from sapper_engine.games import GAMES, find
from sapper_engine.money import MAX_STAKE, parse_coins

SECTIONS = ("server", "limits", "games")

Tables = dict[str, dict[str, Any]]


def read_config(path: Path | None) -> Tables:
    """The file's three sections, with the environment laid over them."""
    config: Tables = {section: {} for section in SECTIONS}
    for section, table in (_parse(path) if path else {}).items():
        if section not in SECTIONS:
            raise SapperError(
                f"{path} has an unknown key {quoted(section)}: settings go under [server], [limits] "
                "or [games.NAME]"
            )
        config[section] = _table(section, table)
    for name, table in config["games"].items():
        find(GAMES, name)
        _table(f"games.{name}", table)
    _apply_environment(config)
    return config


def load_game(name: str, path: Path | None) -> Game:
    """One game as the settings make it, whether or not a server would offer it."""
    return _game(name, read_config(path)["games"].get(name, {}))


def enabled_games(config: Tables) -> dict[str, Game]:
    tables = {name: config["games"].get(name, {}) for name in GAMES}
    games = {name: _game(name, table) for name, table in tables.items()}
    enabled = {name: game for name, game in games.items() if tables[name].get("enabled", True)}
    if not enabled:
        raise SapperError("every game is switched off: set enabled = true for one")
    return enabled


def _game(name: str, table: Mapping[str, Any]) -> Game:
    settings = dict(table)
    if not isinstance(settings.pop("enabled", True), bool):
        raise SapperError(f"games.{name}.enabled must be true or false")
    low, high = settings.pop("min_stake", None), settings.pop("max_stake", None)
    return find(GAMES, name)(
        settings,
        min_stake=None if low is None else parse_coins(low),
        max_stake=MAX_STAKE if high is None else parse_coins(high),
    )


def _parse(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path), parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise SapperError(f"{path} is not valid TOML: {error}") from None


def _table(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise SapperError(f"{name} must be a table of settings, headed [{name}]")
    return value


def _apply_environment(config: Tables) -> None:
    """`SAPPER_LIMITS_X` and `SAPPER_GAMES_NAME_X` name their section; `SAPPER_X` is one of [server]."""
    from sapper_server.settings import Settings

    for variable, text in os.environ.items():
        if not variable.startswith("SAPPER_"):
            continue
        key = variable.removeprefix("SAPPER_").lower()
        section, _, rest = key.partition("_")
        if section == "limits":
            config["limits"][rest] = text
        elif section == "games":
            name, _, setting = rest.partition("_")
            find(GAMES, name)
            config["games"].setdefault(name, {})[setting] = _scalar(text)
        elif key in Settings.__struct_fields__:
            config["server"][key] = text


def _scalar(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}", parse_float=Decimal)["value"]
    except ValueError:
        return text
