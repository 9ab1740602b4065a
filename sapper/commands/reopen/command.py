from typing import Annotated

import typer

from sapper.commands import flags


def reopen(
    game: Annotated[str, typer.Argument(metavar="GAME", help="The name of the stopped game.")],
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Let a game take rounds again after a mistake, or an edge in its play, has stopped it."""
    from sapper.commands.reopen.report import reopened
    from sapper.reports import publish

    publish(reopened(flags.store_settings(config, data_dir, redis), game), None, as_json)
