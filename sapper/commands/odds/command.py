"""`sapper odds`: exact figures, without play."""

from typing import Annotated

import typer

from sapper.commands import flags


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
    sheet: Annotated[
        bool, typer.Option("--sheet", help="Give a PAR sheet instead: one line for each set of options.")
    ] = False,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Compute what policies return, exactly."""
    from sapper import reports
    from sapper.commands.odds.report import Questions, answer
    from sapper.commands.odds.sheet import par_sheet
    from sapper.loading.games import load_variant
    from sapper.loading.options import given_options, option_sets
    from sapper.loading.own_games import quiet
    from sapper.loading.rows import choose_rows
    from sapper_engine.errors import SapperError
    from sapper_engine.maths.optimal import parse_target
    from sapper_engine.rules.money import parse_coins

    questions = Questions(distribution, progression, bounds, None if target is None else parse_target(target))
    reports.prepare(out)
    if sheet and any(questions):
        raise SapperError(
            "--sheet is a report of its own: leave out --distribution, --progression, --target and --bounds"
        )
    with quiet():
        variant, options = load_variant(game, config), given_options(mines, cells, option)
        sets = option_sets(variant, options, parse_coins(stake))
        if sheet:
            document = par_sheet([variant.rules(each, parse_coins(stake)) for each in sets], policies or ())
        else:
            document = answer(
                variant,
                choose_rows(variant, options, stake, policies),
                sets,
                questions,
                for_page=out is not None,
            )
    reports.publish(document, out, as_json)
