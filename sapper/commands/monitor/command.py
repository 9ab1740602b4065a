from typing import Annotated

import typer

from sapper.commands import flags


def monitor(
    reset: Annotated[
        str | None,
        typer.Option(metavar="GAME", help="First forget this game's evidence and alarm, or those of all."),
    ] = None,
    game: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A game that the server was given with --game. Can be repeated."),
    ] = None,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Show what live play has returned, and which games are stopped. It exits with 1 if an alarm is set."""
    from sapper.commands.monitor.report import readings
    from sapper.reports import publish

    settings, games = flags.store_and_games(config, data_dir, redis, game or ())
    document = readings(settings, games, reset)
    publish(document, None, as_json)
    raise typer.Exit(document.data["verdict"] == "fail")
