"""`sapper play`: the game in a terminal, a line at a time, so that it suits pipes and screen readers too."""

import asyncio
import sys
from contextlib import ExitStack
from pathlib import Path

from sapper.local import LocalServer, local_url
from sapper.play.player import Choice, Player
from sapper.play.prompt import Prompt
from sapper_bots.errors import Unreachable
from sapper_bots.link import socket_url
from sapper_bots.runner import published_games


def play_at(url: str | None, config: Path | None, name: str | None, choice: Choice) -> bool:
    """False if the server was caught in a foul."""
    with ExitStack() as stack:
        url = _local_server(config, stack) if url is None else socket_url(url)
        player = Player(url, name, asyncio.run(published_games(url)), choice)
        stack.callback(player.leave)
        return Prompt(player).run()


def _local_server(config: Path | None, stack: ExitStack) -> str:
    url = local_url(config)
    try:
        asyncio.run(published_games(url))
    except Unreachable:
        print("Starting the local server, which stops when you leave.", file=sys.stderr)
        server = stack.enter_context(LocalServer(config=config, lasting=True))
        return server.url if url.endswith(":0/ws") else url
    return url
