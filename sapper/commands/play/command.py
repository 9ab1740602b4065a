"""`sapper play`."""

from typing import Annotated

import typer

from sapper.commands import flags
from sapper_engine.errors import SapperError

Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        help="The server to play on. The default is the local one, started if need be.",
    ),
]
Name = Annotated[str | None, typer.Option(metavar="TEXT", help="Put you on the leaderboard under this name.")]


def play(
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    option: flags.Options = None,
    stake: flags.Stake = "1",
    url: Url = None,
    name: Name = None,
    config: flags.Config = None,
) -> None:
    """Play in the terminal. Every round is verified."""
    try:
        from sapper.commands.play.start import play_at
        from sapper.commands.play.visit import Wager
        from sapper.loading.options import given_options
        from sapper_engine.rules.money import parse_coins

        honest = play_at(
            url, config, name, Wager(game, given_options(mines, cells, option), parse_coins(stake))
        )
    except KeyboardInterrupt:
        raise SapperError("interrupted") from None
    if not honest:
        raise typer.Exit(1)
