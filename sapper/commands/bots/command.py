"""`sapper bots`."""

from pathlib import Path
from typing import Annotated

import typer

from sapper.commands import flags
from sapper_engine.errors import SapperError

Url = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="The server to play. Without it, a throwaway one is started."),
]
Rounds = Annotated[
    str | None,
    typer.Option(metavar="N", help="Play exactly this many rounds in each row, in place of --within."),
]
Seconds = Annotated[
    str | None,
    typer.Option(
        metavar="N", help="Begin no round after this long. The default is 45, or none with --rounds."
    ),
]
Within = Annotated[
    str | None,
    typer.Option(
        metavar="POINTS", help="Play until each floor is this near its exact RTP. The default is 2."
    ),
]
Stepwise = Annotated[bool, typer.Option("--stepwise", help="Play every round move by move, as people do.")]
Connections = Annotated[
    str | None,
    typer.Option(metavar="N", help="Use this many bots. The default is 64, or 16 for another machine."),
]
Processes = Annotated[
    str | None,
    typer.Option(
        metavar="N", help="Run the bots in this many processes. The default is half the cores, up to 8."
    ),
]
AllowFaults = Annotated[
    bool,
    typer.Option(
        "--allow-faults",
        help="Wait up to 90 s for the server, and put up with rounds that its store has lost.",
    ),
]
MaxFaults = Annotated[
    str,
    typer.Option(
        metavar="SHARE", help="Fail a row if faults may have taken more than this share of its stakes."
    ),
]
MinRtp = Annotated[
    str | None,
    typer.Option(metavar="SHARE", help="Fail a row whose exact return is below this, such as 0.95 or 95%."),
]
Seats = Annotated[int | None, typer.Option(metavar="N", help="Play at tables, with this many bots at each.")]
Table = Annotated[str | None, typer.Option(metavar="NAME", help="Join this table, until Ctrl-C or --rounds.")]
PlanFlag = Annotated[
    str | None,
    typer.Option("--plan", metavar="PLAN", help=f"Play one run under a staking plan: {flags.PLANS}"),
]
Wallet = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Keep the bots' wallets in this file, from run to run.")
]
Name = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Put the bot on the leaderboard under this name.")
]
Log = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Add every round to this .jsonl or .csv file, which `sapper verify` reads."
    ),
]
Details = Annotated[
    bool,
    typer.Option("--details", help="Also show the intervals, the frames behind each floor, and the faults."),
]


def bots(
    game: flags.Game = "pattern",
    mines: flags.Mines = None,
    cells: flags.Cells = None,
    option: flags.Options = None,
    stake: flags.Stake = "1",
    policies: flags.Policies = None,
    config: flags.Config = None,
    url: Url = None,
    rounds: Rounds = None,
    seconds: Seconds = None,
    within: Within = None,
    stepwise: Stepwise = False,
    connections: Connections = None,
    processes: Processes = None,
    allow_faults: AllowFaults = False,
    max_faults: MaxFaults = "1%",
    min_rtp: MinRtp = None,
    seats: Seats = None,
    table: Table = None,
    plan: PlanFlag = None,
    stop_win: flags.StopWin = None,
    stop_loss: flags.StopLoss = None,
    wallet: Wallet = None,
    name: Name = None,
    log: Log = None,
    details: Details = False,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Play a live server, check every round, and measure the RTP."""
    try:
        from sapper.commands.bots.measure import BotsRequest, measure
        from sapper.loading.options import given_options
        from sapper.loading.python.modules import quiet
        from sapper.reports import prepare, publish

        request = BotsRequest(
            game=game,
            options=given_options(mines, cells, option),
            stake=stake,
            policies=policies or (),
            config=config,
            url=url,
            rounds=flags.parse_count("--rounds", rounds),
            seconds=flags.parse_count("--seconds", seconds, most=1_000_000),
            within=flags.parse_points("--within", within),
            stepwise=stepwise,
            connections=flags.parse_count("--connections", connections),
            processes=flags.parse_count("--processes", processes),
            allow_faults=allow_faults,
            max_faults=flags.parse_share("--max-faults", max_faults),
            min_rtp=0 if min_rtp is None else flags.parse_share("--min-rtp", min_rtp),
            seats=seats,
            table=table,
            plan=plan,
            stop_win=flags.parse_amount("--stop-win", stop_win),
            stop_loss=flags.parse_amount("--stop-loss", stop_loss),
            wallet=wallet,
            name=name,
            log=log,
        )
        prepare(out)
        with quiet():
            document = measure(request, evidence_folder=out, in_detail=details)
        publish(document, out, as_json)
    except KeyboardInterrupt:
        raise SapperError("interrupted: there is no report") from None
    if document.data["verdict"] == "fail":
        raise typer.Exit(1)
    if gap := document.data["incomplete"]:
        raise SapperError(gap)
