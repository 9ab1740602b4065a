"""`sapper odds`: exact figures, without play."""

from typing import Annotated

import typer

from sapper.cli import flags


def odds(
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    option: flags.Options = None,
    stake: flags.Stake = "1",
    policies: flags.Policies = None,
    config: flags.Config = None,
    distribution: Annotated[
        bool, typer.Option("--distribution", help="Add every payout, with its chance as a fraction.")
    ] = False,
    progression: Annotated[
        bool, typer.Option("--progression", help="Add the prize and the odds, reveal by reveal.")
    ] = False,
    target: Annotated[
        str | None, typer.Option(metavar="2x", help="Find the likeliest way to be paid this multiplier.")
    ] = None,
    bounds: Annotated[
        bool, typer.Option("--bounds", help="Find the best and the worst RTP of all possible policies.")
    ] = False,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Compute what policies return, exactly."""
    from sapper import report
    from sapper.calculator import Questions, answer
    from sapper.custom.game import quiet
    from sapper.games import load_variant, read_options
    from sapper.rows import choose_rows, given_options
    from sapper_engine.maths.optimal import parse_target

    questions = Questions(distribution, progression, bounds, None if target is None else parse_target(target))
    report.prepare(out)
    with quiet():
        variant = load_variant(game, config)
        options = read_options(variant, given_options(mines, cells, option))
        document = answer(variant, choose_rows(variant, options, stake, policies), options, questions)
    report.publish(document, out, as_json)
