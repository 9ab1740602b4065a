"""`sapper bankroll`."""

import itertools
from typing import Annotated

import typer

from sapper.commands import flags


def bankroll(
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    option: flags.Options = None,
    stake: flags.BaseStake = "1",
    policies: flags.Policies = None,
    config: flags.Config = None,
    plans: Annotated[
        list[str] | None, typer.Option("--plan", metavar="PLAN", help=f"{flags.PLANS} Can be repeated.")
    ] = None,
    bankroll: flags.Bankroll = "1000",
    rounds: flags.RunRounds = "100",
    stop_win: flags.StopWin = None,
    stop_loss: flags.StopLoss = None,
    runs: Annotated[
        str | None, typer.Option(metavar="N", help="How many runs to simulate. Without it, up to 100,000.")
    ] = None,
    seed: flags.RunSeed = "sapper",
    states: flags.States = None,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Follow a bankroll under staking plans: risk of ruin, and profit."""
    from sapper import reports
    from sapper.commands.bankroll.figures import follow
    from sapper.commands.bankroll.report import bankroll_report
    from sapper.commands.bankroll.runs import Runs
    from sapper.loading.options import given_options
    from sapper.loading.plan import load_plan
    from sapper.loading.python.modules import quiet
    from sapper.loading.rows import choose_rows, load_solvable
    from sapper.reports.progress import progress_bar

    start = flags.parse_amount("--bankroll", bankroll)
    win, loss = flags.parse_amount("--stop-win", stop_win), flags.parse_amount("--stop-loss", stop_loss)
    length, repeats = flags.parse_count("--rounds", rounds), flags.parse_count("--runs", runs)
    reports.prepare(out)
    with quiet():
        variant, budget = load_solvable(game, config, flags.parse_states(states))
        rows = choose_rows(
            variant,
            given_options(mines, cells, option),
            stake,
            policies or ["1" if variant.usual.names else "end"],
            plans or (),
            budget,
        )
        planned = [load_plan(plan) for plan in plans or ["flat"]]
        results = []
        with progress_bar("Following", len(rows) * len(planned)) as advance:
            for plan, row in itertools.product(planned, rows):
                results.append(follow(Runs(row, plan, start, length, win, loss, budget), repeats, seed))
                advance(1)
    reports.publish(bankroll_report(results), out, as_json)
