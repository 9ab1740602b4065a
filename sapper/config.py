"""Settings: from flags, then `SAPPER_*` variables, then a TOML file."""

import os
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sapper.files import read_text
from sapper_engine.errors import SapperError, quoted
from sapper_engine.game import Game
from sapper_engine.games import GAMES, find
from sapper_engine.money import parse_coins
from sapper_server.settings import Limits, Settings

SECTIONS = ("server", "limits", "games")

Tables = dict[str, dict[str, Any]]
_Section = TypeVar("_Section", Settings, Limits)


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
    if path and path.is_file():
        _anchor_paths(config["server"], path.resolve().parent)
    _apply_environment(config)
    _convert(config["server"], Settings, "server")
    _convert(config["limits"], Limits, "limits")
    return config


def load_settings(path: Path | None, **flags: object) -> Settings:
    return server_settings(read_config(path), **flags)


def server_settings(config: Tables, **flags: object) -> Settings:
    """A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    server = {**config["server"], **given}
    if "data_dir" in given and "redis" not in given:
        server.pop("redis", None)
    limits = _convert(config["limits"], Limits, "limits")
    return msgspec.structs.replace(_convert(server, Settings, "server"), limits=limits)


def stray_variables() -> list[str]:
    """`SAPPER_*` variables that set nothing. They may be someone else's, so they are no error."""
    known = {*Settings.__struct_fields__, "config", "browser"}
    keys = {name: name.removeprefix("SAPPER_").lower() for name in os.environ if name.startswith("SAPPER_")}
    return [
        name for name, key in keys.items() if key not in known and key.partition("_")[0] not in SECTIONS[1:]
    ]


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
    stakes = {}
    for limit in settings.keys() & {"min_stake", "max_stake"}:
        try:
            stakes[limit] = parse_coins(settings.pop(limit))
        except SapperError as error:
            raise SapperError(f"games.{name}.{limit}: {error}") from None
    return find(GAMES, name)(settings, **stakes)


def _convert(table: Mapping[str, Any], kind: type[_Section], section: str) -> _Section:
    known = [name for name in kind.__struct_fields__ if name != "limits"]
    if unknown := next((key for key in table if key not in known), None):
        raise SapperError(f"[{section}] has no setting {quoted(unknown)}: choose from {', '.join(known)}")
    plain = {key: float(value) if isinstance(value, Decimal) else value for key, value in table.items()}
    try:
        return msgspec.convert(plain, kind, strict=False)
    except msgspec.ValidationError as error:
        wanted, _, place = str(error).partition(" - at `$.")
        key = place.rstrip("`")
        variable = f"SAPPER_{key if section == 'server' else f'{section}_{key}'}".upper()
        is_cause = variable in os.environ and os.environ[variable] == table.get(key)
        origin = f" ({variable} is {quoted(table[key])})" if is_cause else ""
        raise SapperError(f"bad {key} in [{section}]{origin}: {wanted}") from None


def _parse(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path), parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise SapperError(f"{path} is not valid TOML: {error}") from None


def _table(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise SapperError(f"{name} must be a table of settings, headed [{name}]")
    return value


def _anchor_paths(server: dict[str, Any], folder: Path) -> None:
    """A file means the same wallets from whatever folder it is used."""
    for key in ("data_dir", "tls_cert", "tls_key"):
        if isinstance(typed := server.get(key), str) and typed:
            server[key] = str(folder / os.path.expanduser(typed))  # noqa: PTH111 (it never raises)


def _apply_environment(config: Tables) -> None:
    """`SAPPER_LIMITS_X` and `SAPPER_GAMES_NAME_X` name their section; `SAPPER_X` is one of [server]."""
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
        elif key in ("origins", "proxies"):
            config["server"][key] = text.replace(",", " ").split()
        elif key in Settings.__struct_fields__:
            # An empty variable takes back what the file says.
            config["server"].pop(key, None)
            if text:
                config["server"][key] = text


def _scalar(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}", parse_float=Decimal)["value"]
    except ValueError:
        return text
