"""`sapper play`: the game in a terminal, a line at a time, so that it suits pipes and screen readers too."""

import sys
from contextlib import ExitStack
from pathlib import Path

from sapper.commands.local_server import LocalServer, local_url
from sapper.commands.play.prompt import Prompt
from sapper.commands.play.screen import warn
from sapper.commands.play.visit import Visit, Wager
from sapper.loading.server_games import ServedGames, serving
from sapper_bots.client.addresses import socket_url
from sapper_bots.client.blocking import block_on
from sapper_bots.client.menu import fetch_menu
from sapper_bots.errors import Unreachable


def play_at(url: str | None, config: Path | None, name: str | None, wager: Wager) -> bool:
    """False if the server was caught in a foul."""
    with ExitStack() as stack:
        address = _local_server(config, wager.game, stack) if url is None else socket_url(url)
        games = ServedGames(block_on(fetch_menu(address)).games, None if url else config, address)
        visit = Visit(address, name, games, wager._replace(game=games.load(wager.game)), warn)
        prompt = Prompt(visit)
        stack.callback(lambda: block_on(visit.leave(on_purpose=prompt.has_quit)))
        return prompt.run()


def _local_server(config: Path | None, game: str, stack: ExitStack) -> str:
    url = local_url(config)
    try:
        block_on(fetch_menu(url))
    except Unreachable:
        print("Starting the local server, which stops when you leave.", file=sys.stderr)
        server = stack.enter_context(LocalServer(*serving(game), config=config, lasting=True))
        return server.url if url.endswith(":0/ws") else url
    return url
