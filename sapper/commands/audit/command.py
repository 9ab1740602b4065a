"""`sapper audit`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from sapper.commands import flags
from sapper.extras import require
from sapper_engine.errors import SapperError

Rounds = Annotated[
    str | None, typer.Option(metavar="N", help="Rounds per stream, such as 100M or 1e8. Without it, 10M.")
]
Streams = Annotated[
    str | None, typer.Option(metavar="N", help="Independent streams, 1 to 100. Without it, 3.")
]
Seed = Annotated[str | None, typer.Option(metavar="TEXT", help="The same seed gives the same figures.")]
Deals = Annotated[
    str | None, typer.Option(metavar="N", help="How many rounds to deal through the live HMAC draw.")
]
Check = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Run the audit in this report.json again, and compare.")
]

_RECORDED = ("mines", "cells", "option", "stake", "rounds", "streams", "seed", "deals", "states", "out")


def audit(
    context: typer.Context,
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    option: flags.Options = None,
    stake: flags.Stake = "1",
    policies: flags.Policies = None,
    config: flags.Config = None,
    rounds: Rounds = None,
    streams: Streams = None,
    seed: Seed = None,
    deals: Deals = None,
    states: flags.States = None,
    check: Check = None,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Simulate a game offline, and hold the result against its maths."""
    require("audit", "sapper audit", "numba")
    try:
        from sapper.commands.audit.pipeline import run_audit
        from sapper.commands.audit.recheck import recheck
        from sapper.commands.audit.request import MAX_STREAMS, SEED, STREAMS, Request, load_audited
        from sapper.loading.options import given_options
        from sapper.loading.python.modules import quiet
        from sapper.reports import prepare, publish
        from sapper_engine.simulation.lineup import Method

        if check is not None:
            if given := [name for name in _RECORDED if _is_given(context, name)]:
                raise SapperError(
                    f"--check repeats the run that the report records, so it takes no --{given[0]}"
                )
            with quiet():
                document = recheck(
                    check, game if _is_given(context, "game") else None, policies or (), config
                )
        else:
            request = Request(
                game=game,
                options=given_options(mines, cells, option),
                stake=stake,
                policies=policies or (),
                config=config,
                seed=SEED if seed is None else seed,
                streams=flags.parse_count("--streams", streams, most=MAX_STREAMS) or STREAMS,
                rounds=flags.parse_count("--rounds", rounds),
                deals=flags.parse_count("--deals", deals, least=1_000),
            )
            prepare(out)
            with quiet():
                variant, budget = load_audited(game, config, flags.parse_states(states))
                document = run_audit(variant, replace(request, method=Method(budget)))
        publish(document, out, as_json)
    except KeyboardInterrupt:
        raise SapperError("interrupted: no report was written") from None
    if document.data["verdict"] == "fail":
        raise typer.Exit(1)


def _is_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"
