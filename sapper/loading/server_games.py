"""The games that a server offers, under its settings, by our own copies of their rules."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path

from sapper.loading.config import read_config
from sapper.loading.games import Games
from sapper.loading.python.program import names_file
from sapper_bots.client.asynchronous import Client
from sapper_engine.errors import SapperError
from sapper_engine.games.catalogue import Catalogue, find
from sapper_engine.protocol.shapes import GameInfo
from sapper_engine.protocol.tables import TableInfo
from sapper_engine.rules.variant import Variant


class ServedGames:
    def __init__(self, offered: Mapping[str, GameInfo], config: Path | None) -> None:
        self.offered = offered
        self._config = read_config(config)
        self._files: list[str] = []
        self._ours = Games(self._config)

    def load(self, typed: str) -> str:
        """The name of the game that a user typed, as that or as a file. Never pass it a server's words."""
        if not names_file(typed):
            return typed
        self._ours = Games(self._config, [*self._files, typed])
        self._files.append(typed)
        return self._ours.names[-1]

    def variant(self, name: str) -> Variant:
        return served_variant(find(self.offered, name), self._ours.catalogue)


def served_variant(offered: GameInfo, ours: Catalogue) -> Variant:
    if not offered.source and (source := find(ours.games, offered.name)._source):
        raise SapperError(f"the server plays Sapper's own {offered.name}, not your file, {source[:12]}…")
    return ours.recorded(offered.name, offered.settings, offered.source)


def serving(game: str | None) -> tuple[str, ...]:
    """The flags with which a server of our own offers a game."""
    return ("--game", game) if game and names_file(game) else ()


async def find_table(client: Client, name: str) -> TableInfo | None:
    wanted = unicodedata.normalize("NFC", name.strip())
    return next((table for table in await client.tables() if table.name == wanted), None)
