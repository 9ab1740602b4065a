"""The games, by name."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from sapper_engine.errors import Refused, quoted
from sapper_engine.game import Game
from sapper_engine.games.cascade import Cascade
from sapper_engine.games.classic import Classic
from sapper_engine.games.ladder import Ladder
from sapper_engine.games.pattern import Pattern

GAMES: dict[str, type[Game]] = {game.name: game for game in (Pattern, Classic, Ladder, Cascade)}

_Found = TypeVar("_Found")


def find(games: Mapping[str, _Found], name: str) -> _Found:
    """Look a game up, or say which there are."""
    if name not in games:
        raise Refused("unknown_game", f"there is no game {quoted(name)}: choose from {', '.join(games)}")
    return games[name]


def recorded(name: str, settings: Mapping[str, Any]) -> Game:
    """The game that a round was played under, from the settings that it records."""
    return _recorded(name, msgspec.json.encode(settings))


@lru_cache(maxsize=32)
def _recorded(name: str, settings: bytes) -> Game:
    return find(GAMES, name)(msgspec.json.decode(settings), max_stake=None)
