"""The games that a command knows, under the user's settings."""

import os
import tomllib
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from sapper.loading.config import Tables, read_config
from sapper.loading.own_games import as_served, installed_games, load_game
from sapper.loading.program import names_file
from sapper.loading.text_files import read_text
from sapper_engine.errors import SapperError
from sapper_engine.games.catalogue import Catalogue, find
from sapper_engine.rules.contract import Game
from sapper_engine.rules.money import parse_coins
from sapper_engine.rules.variant import Variant

GameLike = str | os.PathLike[str] | type[Game]

_PREFIX = "SAPPER_GAMES_"
_SWITCHES = {"enabled": True, "allow_player_edge": False}


class Games:
    """Those that are shipped, installed, named in the settings, or given as files. Later ones replace."""

    def __init__(self, config: Tables, given: Sequence[str] = ()) -> None:
        """`given` is what the user typed after `--game`: names and files."""
        self._tables: dict[str, dict[str, Any]] = {
            name: dict(table) for name, table in config["games"].items()
        }
        typed = {
            name.removeprefix(_PREFIX).lower(): text
            for name, text in os.environ.items()
            if name.startswith(_PREFIX)
        }
        files = {name: table.pop("file") for name, table in self._tables.items() if "file" in table}
        files |= {key.removesuffix("_file"): typed.pop(key) for key in list(typed) if key.endswith("_file")}
        if wrong := [
            name for name, file in files.items() if not (isinstance(file, str) and names_file(file))
        ]:
            raise SapperError(f'games.{wrong[0]}.file must name a Python file, as in file = "towers.py"')
        loaded = {text: load_game(text) for text in given if names_file(text)}
        self.catalogue = Catalogue(
            [*installed_games(), *(load_game(file, name) for name, file in files.items()), *loaded.values()]
        )
        self.names = [loaded[text].name if text in loaded else text for text in given]
        for key, text in typed.items():
            self._set(key, text)
        for name in (*self._tables, *self.names):
            find(self.catalogue.games, name)

    def variant(self, name: str) -> Variant:
        """One game as the settings make it, whether or not a server would offer it."""
        settings = {key: value for key, value in self._tables.get(name, {}).items() if key not in _SWITCHES}
        stakes = {}
        for limit in settings.keys() & {"min_stake", "max_stake"}:
            try:
                stakes[limit] = parse_coins(settings.pop(limit))
            except SapperError as error:
                raise SapperError(f"games.{name}.{limit}: {error}") from None
        for switch in _SWITCHES:
            self.switch(name, switch)
        return Variant(
            find(self.catalogue.games, name), settings, read=lambda path: read_text(Path(path)), **stakes
        )

    def switch(self, name: str, switch: str) -> bool:
        if not isinstance(on := self._tables.get(name, {}).get(switch, _SWITCHES[switch]), bool):
            raise SapperError(f"games.{name}.{switch} must be true or false")
        return on

    def enabled(self) -> dict[str, Variant]:
        variants = {name: self.variant(name) for name in self.catalogue.games}
        enabled = {name: variant for name, variant in variants.items() if self.switch(name, "enabled")}
        if not enabled:
            raise SapperError("every game is switched off: set enabled = true for one")
        return enabled

    def _set(self, key: str, text: str) -> None:
        """`key` is a game's name and a setting's, both of which can hold underscores."""
        names = [name for name in self.catalogue.games if key.startswith(f"{name.replace('-', '_')}_")]
        name = max(names, key=len, default=key.partition("_")[0])
        try:
            value = tomllib.loads(f"value = {text}", parse_float=Decimal)["value"]
        except ValueError:
            value = text
        self._tables.setdefault(name, {})[key[len(name) + 1 :]] = value


def load_variant(game: str, config: Path | None) -> Variant:
    """What `--game` and `--config` name."""
    games = Games(read_config(config), [game])
    return games.variant(games.names[0])


def find_game(game: GameLike) -> type[Game]:
    """What a program names: a game, a file, or the class itself."""
    if isinstance(game, type):
        if not issubclass(game, Game):
            raise SapperError(f"{game.__name__} does not derive from sapper.Game")
        return game
    text = os.fspath(game) if isinstance(game, os.PathLike) else str(game)
    return load_game(text) if names_file(text) else find(Catalogue(installed_games()).games, text)


def find_served(game: GameLike) -> type[Game]:
    """The same, to be held against a server or its rounds."""
    return as_served(find_game(game))  # type: ignore[arg-type]  # classes hash
