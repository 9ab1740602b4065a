from typing import Annotated

import typer

from sapper.commands import flags


def monitor(
    reset: Annotated[
        str | None,
        typer.Option(metavar="GAME", help="First forget this game's evidence and alarm, or those of all."),
    ] = None,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Show the RTP monitor's evidence, or start it afresh. It exits with 1 if an alarm is set."""
    from sapper.commands.monitor.report import readings
    from sapper.reports import publish

    settings, games = flags.store_and_games(config, data_dir, redis)
    document = readings(settings, games, reset)
    publish(document, None, as_json)
    raise typer.Exit(document.data["verdict"] == "fail")
