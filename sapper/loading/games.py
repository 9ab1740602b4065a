"""The games that a command knows, under the user's settings."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

from sapper.loading.config import Tables, read_config
from sapper.loading.own_games import as_served, installed_games, load_game
from sapper.loading.python.deadline import within
from sapper.loading.python.modules import quiet
from sapper.loading.python.program import names_file, suggesting_file
from sapper.loading.repeatability import PROCESSES_TO_SERVE, check_repeatable
from sapper.loading.text_files import read_text
from sapper_engine.errors import GameError, Overdue, SapperError, quoted
from sapper_engine.games.catalogue import Catalogue, find
from sapper_engine.rules.contract import Game
from sapper_engine.rules.money import parse_coins
from sapper_engine.rules.variant import Variant

GameLike = str | os.PathLike[str] | type[Game]

START_SECONDS = 20.0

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
        self._given_files = [game.name for game in loaded.values()]
        self._catalogue = Catalogue(
            [*installed_games(), *(load_game(file, name) for name, file in files.items()), *loaded.values()]
        )
        self.names = [loaded[text].name if text in loaded else text for text in given]
        for key, text in typed.items():
            self._set(key, text)
        for name in self._tables:
            find(self._catalogue.games, name)
        for name in self.names:
            with suggesting_file(name):
                find(self._catalogue.games, name)

    @cached_property
    def catalogue(self) -> Catalogue:
        """For rounds and servers that bring their own settings."""
        variants = []
        for name in self._given_files:
            # Theirs may be settings that the game takes, where ours are not.
            with suppress(SapperError):
                variants.append(self._variant(name))
        check_repeatable(variants)
        return self._catalogue

    def variant(self, name: str) -> Variant:
        """One game as the settings make it, whether or not a server would offer it."""
        check_repeatable([variant := self._variant(name)])
        return variant

    def enabled(self, *, to_serve: bool = True) -> dict[str, Variant]:
        variants = {name: self._variant(name) for name in self._catalogue.games}
        enabled = {name: variant for name, variant in variants.items() if self.switch(name, "enabled")}
        if not enabled:
            raise SapperError("every game is switched off: set enabled = true for one")
        if to_serve:
            check_repeatable(enabled.values(), PROCESSES_TO_SERVE)
        return enabled

    def switch(self, name: str, switch: str) -> bool:
        if not isinstance(on := self._tables.get(name, {}).get(switch, _SWITCHES[switch]), bool):
            raise SapperError(f"games.{name}.{switch} must be true or false")
        return on

    def _variant(self, name: str) -> Variant:
        settings = {key: value for key, value in self._tables.get(name, {}).items() if key not in _SWITCHES}
        stakes = {}
        for limit in settings.keys() & {"min_stake", "max_stake"}:
            try:
                stakes[limit] = parse_coins(settings.pop(limit))
            except SapperError as error:
                raise SapperError(f"games.{name}.{limit}: {error}") from None
        switches = {switch: self.switch(name, switch) for switch in _SWITCHES}
        return _started(
            find(self._catalogue.games, name),
            settings,
            read=lambda path: read_text(Path(path)),
            allow_player_edge=switches["allow_player_edge"],
            **stakes,
        )

    def _set(self, key: str, text: str) -> None:
        """`key` is a game's name and a setting's, both of which can hold underscores."""
        names = [name for name in self._catalogue.games if key.startswith(f"{name.replace('-', '_')}_")]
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


def find_variant(game: GameLike, settings: Mapping[str, Any] | None) -> Variant:
    """What a program names, under its own settings."""
    if not isinstance(settings, Mapping | None):
        raise SapperError(f"settings are a dict of names and values, not {quoted(settings)}")
    check_repeatable([variant := _started(find_game(game), settings)])
    return variant


def find_game(game: GameLike) -> type[Game]:
    """What a program names: a game, a file, or the class itself."""
    if isinstance(game, type):
        if not issubclass(game, Game):
            raise SapperError(f"{game.__name__} does not derive from sapper.Game")
        return game
    text = os.fspath(game) if isinstance(game, os.PathLike) else str(game)
    if names_file(text):
        return load_game(text)
    games = Catalogue(installed_games()).games
    with suggesting_file(text):
        return find(games, text)


def find_served(game: GameLike) -> type[Game]:
    """The same, to be held against a server or its rounds."""
    return as_served(find_game(game))  # type: ignore[arg-type]  # classes hash


def _started(game: type[Game], settings: Mapping[str, Any] | None, **terms: Any) -> Variant:
    """This calls the game's own `check` and `start`."""
    try:
        with quiet():
            return within(START_SECONDS, lambda: Variant(game, settings, **terms))
    except Overdue as error:
        raise GameError(f"game {game.name} has a mistake: {error}") from None
