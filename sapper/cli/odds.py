"""`sapper odds`: exact figures, without play."""

from typing import Annotated

import typer

from sapper.cli import flags


def odds(
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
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
    from sapper.config import load_game
    from sapper.rows import choose_rows, given_options
    from sapper_engine.optimal import parse_target

    options = given_options(mines, cells)
    questions = Questions(distribution, progression, bounds, None if target is None else parse_target(target))
    report.prepare(out)
    rows = choose_rows(load_game(game, config), options, stake, policies)
    report.publish(answer(rows, options, questions), out, as_json)
