"""Finding a game by its name, or by what a round records of it."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from sapper_engine.errors import OtherVersion, Refused, quoted
from sapper_engine.games.blackjack import Blackjack
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.dice import Dice
from sapper_engine.games.hilo import HiLo
from sapper_engine.games.ladder.game import Ladder
from sapper_engine.games.mines.classic import Classic
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.games.towers import Towers
from sapper_engine.rules.contract import Game
from sapper_engine.rules.variant import Variant

SHIPPED: dict[str, type[Game]] = {
    game.name: game for game in (Pattern, Classic, Ladder, Cascade, Towers, HiLo, Dice, Blackjack)
}

_Found = TypeVar("_Found")


def find(games: Mapping[str, _Found], name: str) -> _Found:
    """Look a game up, or say which there are."""
    if name not in games:
        raise Refused("unknown_game", f"there is no game {quoted(name)}: choose from {', '.join(games)}")
    return games[name]


class Catalogue:
    """The shipped games, and a user's own. One of those replaces a shipped one, for new rounds only."""

    def __init__(self, own: Iterable[type[Game]] = ()) -> None:
        own = list(own)
        self.games = SHIPPED | {game.name: game for game in own}
        versions = (*SHIPPED.values(), *(game._file_only for game in own if game._file_only), *own)
        self._versions = {(game.name, game._source): game for game in versions}

    def recorded(self, name: str, settings: Mapping[str, Any], source: str | None = None) -> Variant:
        """The game as a server publishes it, or as a round was played. No code is loaded for it."""
        if (game := self._versions.get((name, source))) is not None:
            return _variant(game, msgspec.json.encode(settings))  # type: ignore[arg-type]  # classes hash
        if source is None:
            find(self.games, name)
        theirs = f"the file with SHA-256 {quoted(source[:12])}…" if source else "one that Sapper ships"
        held = self.games[name]._source if name in self.games else None
        ours = f"yours is another version, {quoted(held[:12])}…" if held else "give that file with --game"
        raise OtherVersion(f"this {quoted(name)} is {theirs}: {ours}")


@lru_cache(maxsize=32)
def _variant(game: type[Game], settings: bytes) -> Variant:
    return Variant(game, msgspec.json.decode(settings), max_stake=None)


recorded = Catalogue().recorded
