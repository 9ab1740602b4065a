"""`sapper verify`: check saved rounds, or derive a round from its seeds."""

from pathlib import Path
from typing import Annotated

import typer

from sapper.cli import flags
from sapper_engine.errors import SapperError


def verify(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Rounds as JSON or JSON Lines; - for stdin.")
    ] = None,
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    stake: flags.Stake = "1",
    config: flags.Config = None,
    server_seed: Annotated[str | None, typer.Option(metavar="TEXT", help="Derive this seed's draw.")] = None,
    client_seed: Annotated[str | None, typer.Option(metavar="TEXT", help="The player's seed.")] = None,
    nonce: Annotated[int, typer.Option(metavar="N", help="Sapper's own rounds use 0.")] = 0,
    commitment: Annotated[
        str | None, typer.Option(metavar="HEX", help="Check the server seed against this hash first.")
    ] = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Also fail a round that has no proof yet, or that gets a warning."),
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Check saved rounds, or derive a board from its seeds."""
    import sys

    from sapper.config import load_game
    from sapper.rows import given_options
    from sapper.verifier import draw, saved
    from sapper_engine.money import parse_coins

    options = given_options(mines, cells)
    seed_flags = options or client_seed or commitment or nonce or game != "pattern" or stake != "1"
    if file is not None and (server_seed is not None or seed_flags):
        raise SapperError("give a FILE of rounds or seeds and options, not both: a round has its own")
    if server_seed is not None:
        rules = load_game(game, config).rules(options, parse_coins(stake))
        if not draw.show_draw(rules, server_seed, client_seed or "", nonce, commitment, as_json):
            raise typer.Exit(1)
        if client_seed is None:
            print("sapper: no --client-seed was given, so this is the draw of an empty one", file=sys.stderr)
    elif file is None and (seed_flags or sys.stdin is None or sys.stdin.isatty()):
        raise SapperError("give a FILE of saved rounds, or --server-seed and --client-seed")
    elif not saved.check_file(file or Path("-"), as_json=as_json, strict=strict):
        raise typer.Exit(1)
