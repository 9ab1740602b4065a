"""`sapper verify`: check saved rounds, or derive a round from its seeds."""

from pathlib import Path
from typing import Annotated

import typer

from sapper.commands import flags
from sapper_engine.errors import SapperError


def verify(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", help="Rounds or receipts, as JSON, JSON Lines or a CSV log; - for stdin."
        ),
    ] = None,
    game: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The game of the seeds; or a FILE.py that saved rounds were played by."
        ),
    ] = None,
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    option: flags.Options = None,
    stake: flags.Stake = "1",
    config: flags.Config = None,
    server_seed: Annotated[str | None, typer.Option(metavar="TEXT", help="Derive this seed's draw.")] = None,
    client_seed: Annotated[str | None, typer.Option(metavar="TEXT", help="The player's seed.")] = None,
    nonce: Annotated[int, typer.Option(metavar="N", help="Sapper's own rounds use 0.")] = 0,
    moves: Annotated[
        str | None, typer.Option(metavar="A,B", help="Play these moves on the seeds; the last may be bank.")
    ] = None,
    commitment: Annotated[
        str | None, typer.Option(metavar="HEX", help="Check the server seed against this hash first.")
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Option(
            metavar="THUMBPRINT", help="Fail whatever this key didn't sign. It can also be a JWKS file."
        ),
    ] = None,
    strict: Annotated[
        bool,
        typer.Option(
            "--strict", help="Also fail whatever could not be checked, comes twice or gets a warning."
        ),
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Check saved rounds and receipts, or derive a round from its seeds."""
    import sys

    from sapper.commands.verify import draw, saved
    from sapper.commands.verify.keys import read_keys
    from sapper.loading.config import read_config
    from sapper.loading.games import Games
    from sapper.loading.options import given_options, read_options
    from sapper.loading.python.program import names_file
    from sapper_engine.rules.money import parse_coins

    options = given_options(mines, cells, option)
    seed_flags = options or client_seed or commitment or nonce or moves is not None or stake != "1"
    seed_flags = seed_flags or any(name != "pattern" and not names_file(name) for name in game or ())
    if file is not None and (server_seed is not None or seed_flags):
        raise SapperError("give a FILE of rounds or seeds and options, not both: a round has its own")
    if key and server_seed is not None:
        raise SapperError("--key is for a FILE of receipts: seeds alone have no signature")
    games = Games(read_config(config), game or ["pattern"])
    if server_seed is not None:
        variant = games.variant(games.names[-1])
        rules = variant.rules(read_options(variant, options), parse_coins(stake))
        seeds = draw.Seeds(server_seed, client_seed or "", nonce, commitment)
        if not draw.show_draw(rules, seeds, moves, as_json):
            raise typer.Exit(1)
        if client_seed is None:
            print("sapper: no --client-seed was given, so this is the draw of an empty one", file=sys.stderr)
    elif file is None and (seed_flags or sys.stdin is None or sys.stdin.isatty()):
        raise SapperError("give a FILE of saved rounds, or --server-seed and --client-seed")
    else:
        keys, recorded = read_keys(key) if key else None, games.catalogue.recorded
        if not saved.check_file(file or Path("-"), recorded, keys, as_json=as_json, strict=strict):
            raise typer.Exit(1)
