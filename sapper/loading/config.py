"""Settings: from flags, then `SAPPER_*` variables, then a TOML file."""

import os
import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sapper.loading.text_files import read_text
from sapper_engine.errors import SapperError, quoted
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
        _table(f"games.{name}", table)
    if path and path.is_file():
        _anchor_paths(
            config["server"], path.resolve().parent, "data_dir", "tls_cert", "tls_key", "signing_key"
        )
        for table in config["games"].values():
            files = [
                key for key, value in table.items() if re.search(r"\.(py|toml|json)(:\w+)?$", str(value))
            ]
            _anchor_paths(table, path.resolve().parent, *files)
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


def _anchor_paths(table: dict[str, Any], folder: Path, *keys: str) -> None:
    """A file means the same from whatever folder it is used."""
    for key in keys:
        if isinstance(typed := table.get(key), str) and typed:
            table[key] = str(folder / os.path.expanduser(typed))  # noqa: PTH111 (it never raises)


def _apply_environment(config: Tables) -> None:
    """`SAPPER_LIMITS_X` names its section, and `SAPPER_X` is one of [server]. `Games` reads the rest."""
    for variable, text in os.environ.items():
        if not variable.startswith("SAPPER_"):
            continue
        key = variable.removeprefix("SAPPER_").lower()
        section, _, rest = key.partition("_")
        if section == "limits":
            config["limits"][rest] = text
        elif key in ("origins", "frame_ancestors", "proxies"):
            config["server"][key] = text.replace(",", " ").split()
        elif key in Settings.__struct_fields__:
            # An empty variable takes back what the file says.
            config["server"].pop(key, None)
            if text:
                config["server"][key] = text
