"""`sapper rank`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sapper.commands import flags


def rank(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOLDER_OR_FILES...",
            help="The entries: Python files, or folders of them. Each has a policy, a plan, or both.",
        ),
    ],
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    option: flags.Options = None,
    stake: flags.BaseStake = "1",
    policy: Annotated[
        str | None,
        typer.Option(
            "--policy", metavar="POLICY", help="The policy of entries that have none. Default: first:1."
        ),
    ] = None,
    config: flags.Config = None,
    plan: Annotated[
        str, typer.Option("--plan", metavar="PLAN", help=f"The plan of entries that have none: {flags.PLANS}")
    ] = "flat",
    bankroll: flags.Bankroll = "1000",
    rounds: flags.RunRounds = "100",
    stop_win: Annotated[
        str | None,
        typer.Option(metavar="COINS", help="A goal: the score is the chance of reaching this profit."),
    ] = None,
    stop_loss: flags.StopLoss = None,
    runs: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help="How many runs to simulate for an entry without an exact score. Without it, up to 20,000.",
        ),
    ] = None,
    seed: flags.RunSeed = "sapper",
    seconds: Annotated[
        str, typer.Option(metavar="N", help="The most processor time that one entry may take.")
    ] = "10",
    memory: Annotated[
        str, typer.Option(metavar="MIB", help="The most memory that one entry may take.")
    ] = "1024",
    states: flags.States = None,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Rank many policies and staking plans, by their mean profit or their chance of reaching a goal."""
    from sapper import reports
    from sapper.commands.rank.best import BestPlay
    from sapper.commands.rank.entries import find_entries
    from sapper.commands.rank.processes import score_all
    from sapper.commands.rank.report import rank_report
    from sapper.commands.rank.scoring import Contest
    from sapper.loading.options import given_options, read_options
    from sapper.loading.plan import load_plan
    from sapper.loading.python.modules import quiet
    from sapper.loading.rows import load_policy, load_solvable
    from sapper_engine.maths.bankroll.terms import Staking
    from sapper_engine.rules.money import parse_coins

    start = flags.parse_amount("--bankroll", bankroll)
    win, loss = flags.parse_amount("--stop-win", stop_win), flags.parse_amount("--stop-loss", stop_loss)
    length, repeats = flags.parse_count("--rounds", rounds), flags.parse_count("--runs", runs, 2, 1_000_000)
    time_limit = flags.parse_count("--seconds", seconds, 1, 86_400)
    memory_limit = flags.parse_count("--memory", memory, 256, 1_000_000)
    reports.prepare(out)
    entries = find_entries(paths, game)
    with quiet():
        variant, budget = load_solvable(game, config, flags.parse_states(states))
        rules = variant.rules(read_options(variant, given_options(mines, cells, option)), parse_coins(stake))
        staking = Staking(load_plan(plan), variant, rules.stake, start, length, win, loss)
        staking.check()
        usual = load_policy(policy or ("1" if rules.names else "end"), rules, budget)
        contest = Contest(rules, usual, staking, BestPlay(rules, budget), repeats, seed, time_limit)
        outcomes = {}
        for entry, outcome in score_all(contest, entries, memory_limit):
            outcomes[entry] = outcome
            if sys.stderr.isatty():
                print(f"Scored {len(outcomes)} of {len(entries)}", end="\r", file=sys.stderr)
        document = rank_report(contest, {entry.name: outcomes[entry] for entry in entries})
    reports.publish(document, out, as_json)
