"""What a server offers."""

from typing import NamedTuple

from sapper_bots.client.addresses import socket_url
from sapper_bots.client.connection import ClientConnection
from sapper_bots.client.core import ClientCore
from sapper_bots.errors import excerpt
from sapper_bots.replies import accepted, typed
from sapper_engine.protocol.shapes import GameInfo
from sapper_engine.rules.contract import Fields


class Menu(NamedTuple):
    games: dict[str, GameInfo]
    version: str


def read_menu(reply: Fields) -> Menu:
    games = typed(reply.get("games"), list[GameInfo])
    return Menu({game.name: game for game in games}, excerpt(typed(reply.get("version"), str)))


async def fetch_menu(url: str) -> Menu:
    """Asking opens no wallet."""
    connection = ClientConnection(ClientCore(socket_url(url), timeout=10, heard=lambda *_: None))
    await connection.open()
    try:
        (reply,) = await connection.send([{"op": "games"}])
    finally:
        await connection.close()
    return read_menu(accepted(reply))
