import sys
from pathlib import Path
from typing import Annotated

import typer

from sapper.commands import flags


def serve(
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The address to listen on. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", help="The port to listen on. Default: 8765. 0 picks a free one."),
    ] = None,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="How many processes share the port. Default: 1.")
    ] = None,
    tls_cert: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Speak TLS, with the certificate chain in this PEM file."),
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A PEM file with that certificate's private key.")
    ] = None,
    signing_key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Sign receipts with this Ed25519 key, and not with the store's."),
    ] = None,
    game: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Also serve this game of your own. Can be repeated."),
    ] = None,
    config: flags.Config = None,
) -> None:
    """Run the server."""
    from sapper.commands.edge_check import check_edges
    from sapper.loading.config import read_config, server_settings, stray_variables
    from sapper.loading.games import Games
    from sapper_server.serve import serve

    paths = {"data_dir": data_dir, "tls_cert": tls_cert, "tls_key": tls_key, "signing_key": signing_key}
    given = {name: str(path) for name, path in paths.items() if path}
    # Once only, since it may be a pipe.
    tables = read_config(config)
    settings = server_settings(tables, host=host, port=port, redis=redis, workers=workers, **given)
    for variable in stray_variables():
        print(f"sapper: {variable} is not a setting, and is ignored", file=sys.stderr)
    games = Games(tables, game or ())
    variants = games.enabled()
    check_edges(list(variants.values()), settings.game_seconds)
    serve(settings, variants, _announce)


def _announce(address: str) -> None:
    print(f"Sapper is ready: play at {address} and connect bots to ws{address[4:]}/ws", flush=True)
