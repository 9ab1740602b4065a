"""`sapper odds`: exact figures, without play."""

from typing import Annotated

import typer

from sapper.commands import flags
from sapper_engine.errors import SapperError


def _switch(name: str, text: str) -> object:
    return typer.Option(f"--{name}", help=text)


Distribution = Annotated[bool, _switch("distribution", "Add every payout, with its chance as a fraction.")]
Progression = Annotated[bool, _switch("progression", "Add the prize and the odds, move by move.")]
Bounds = Annotated[bool, _switch("bounds", "Find the best and the worst RTP of all possible policies.")]
Strategy = Annotated[bool, _switch("strategy", "Add the best move in each situation that a player can see.")]
Mistakes = Annotated[
    bool, _switch("mistakes", "List where each --policy departs from the best play, and what that costs.")
]
Sheet = Annotated[bool, _switch("sheet", "Give a PAR sheet instead: one line for each set of options.")]
Target = Annotated[
    str | None, typer.Option(metavar="2x", help="Find the likeliest way to be paid this multiplier.")
]
Precision = Annotated[
    str | None,
    typer.Option(
        metavar="POINTS", help="Sample what is too large to solve until its RTP is known to ± so many points."
    ),
]
Seconds = Annotated[
    str | None,
    typer.Option(
        metavar="N",
        help="Sample what is too large to solve for so many seconds. Without this or --precision, 5 at most.",
    ),
]


def odds(
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    option: flags.Options = None,
    stake: flags.Stake = "1",
    policies: flags.Policies = None,
    config: flags.Config = None,
    distribution: Distribution = False,
    progression: Progression = False,
    target: Target = None,
    bounds: Bounds = False,
    strategy: Strategy = False,
    mistakes: Mistakes = False,
    sheet: Sheet = False,
    states: flags.States = None,
    precision: Precision = None,
    seconds: Seconds = None,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Compute what policies return: exactly, or by sampling where a game is too large."""
    from sapper import reports
    from sapper.commands.odds.questions import Questions
    from sapper.commands.odds.report import answer
    from sapper.commands.odds.sampling import Effort
    from sapper.commands.odds.sheet import par_sheet
    from sapper.loading.options import given_options, option_sets
    from sapper.loading.python.modules import quiet
    from sapper.loading.rows import choose_rows, load_solvable
    from sapper.reports.progress import progress_bar
    from sapper_engine.maths.optimal import parse_target
    from sapper_engine.rules.money import parse_coins

    goal = None if target is None else parse_target(target)
    asked = Questions(distribution, progression, bounds, goal, strategy, mistakes)
    effort = Effort.asked(
        flags.parse_points("--precision", precision), flags.parse_count("--seconds", seconds, most=86_400)
    )
    reports.prepare(out)
    if sheet and (given := [name for name, value in asked._asdict().items() if value]):
        raise SapperError(f"--sheet is a report of its own: leave out --{given[0]}")
    if mistakes and not policies:
        raise SapperError("--mistakes needs a policy to look at, as in --policy mine.py --mistakes")
    with quiet():
        variant, budget = load_solvable(game, config, flags.parse_states(states))
        options, micros = given_options(mines, cells, option), parse_coins(stake)
        sets = option_sets(variant, options, micros)
        if sheet:
            document = par_sheet(
                [variant.rules(each, micros) for each in sets], policies or (), budget, effort
            )
        else:
            with progress_bar("Solving"):
                rows = choose_rows(variant, options, stake, policies or ["best"] * strategy, states=budget)
            document = answer(variant, rows, sets, asked, budget, effort, for_page=out is not None)
    reports.publish(document, out, as_json)
