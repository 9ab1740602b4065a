"""The games that a server offers, under its settings, by our own copies of their rules."""

import unicodedata
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from sapper.loading.config import read_config
from sapper.loading.games import Games
from sapper.loading.python.program import names_file, suggesting_file
from sapper_bots.client.addresses import server_name
from sapper_bots.client.asynchronous import Client
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.games.catalogue import Catalogue, find
from sapper_engine.protocol.shapes import GameInfo
from sapper_engine.protocol.tables import TableInfo
from sapper_engine.rules.variant import Variant


class ServedGames:
    def __init__(self, offered: Mapping[str, GameInfo], config: Path | None, url: str | None = None) -> None:
        self.offered = offered
        self._url = url
        self._config = read_config(config)
        # By their games' names.
        self._files: dict[str, str] = {}
        self._ours = Games(self._config)

    def load(self, typed: str) -> str:
        """The name of the game that a user typed, as that or as a file. Never pass it a server's words."""
        if not names_file(typed):
            return typed
        self._ours = Games(self._config, [*self._files.values(), typed])
        self._files[name := self._ours.names[-1]] = typed
        return name

    def variant(self, name: str) -> Variant:
        offered = find_offered(self.offered, name, self._files.get(name), self._url)
        return served_variant(offered, self._ours.catalogue)


def find_offered(
    games: Mapping[str, GameInfo], name: str, file: str | None, url: str | None = None
) -> GameInfo:
    """`file` is the one that the user gave for the game."""
    if name in games:
        return games[name]
    server = f"the server at {server_name(url)}" if url else "the server"
    advice = f"start it with --game {file}" if file else f"choose from {', '.join(games)}"
    with nullcontext() if file else suggesting_file(name):
        raise Refused("unknown_game", f"{server} doesn't offer {quoted(name)}: {advice}")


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
