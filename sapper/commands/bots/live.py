"""The table of a run, filling in as it goes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live

from sapper.commands.bots.staked import StakedRun
from sapper.loading.rows import Row
from sapper.reports import NAME_COLUMNS, Column, Table, count, percent
from sapper.reports.returns import labelled
from sapper.reports.terminal import drawn
from sapper_bots.runner.goal import Goal
from sapper_bots.runner.outcome import RunOutcome
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins

# Drawing takes about as long as checking 1,000 rounds.
_REDRAW_SECONDS = 0.4
_COLUMNS = (
    *NAME_COLUMNS,
    Column("rounds", "rounds", count),
    Column("exact_rtp", "exact", percent(2)),
    Column("rtp_floor", "floor", percent(2)),
    Column("measured_rtp", "measured", percent(2)),
    Column("balance", "balance", format_coins),
)


@contextmanager
def live_table(goal: Goal, staked: StakedRun | None) -> Iterator[Callable[[RunOutcome], None]]:
    """On stderr, if that is a terminal. The report takes its place."""
    console = Console(stderr=True, highlight=False)
    known: list[Fields] = [
        Row(*row).label() | {"exact_rtp": exact and float(exact.rtp)}
        for row, exact in zip(goal.job.rows, goal.exacts, strict=True)
    ]
    due = 0.0

    def show(outcome: RunOutcome) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + _REDRAW_SECONDS
        rows = [
            row
            | goal.floors(outcome, place)
            | {"rounds": counts.tally.rounds, "measured_rtp": counts.paid / (counts.tally.staked or 1)}
            for place, (row, counts) in enumerate(zip(known, outcome.rows, strict=True))
        ]
        if staked:
            rows[0] |= staked.fields()
        slowed = ", held back by the server's limits" if outcome.throttled else ""
        status = f"\n{outcome.verified:,} rounds verified{slowed}. Ctrl-C stops and reports."
        live.update(Group(drawn(Table("rows", _COLUMNS, labelled(rows)), console), status), refresh=True)

    if not console.is_terminal:
        yield lambda _: None
        return
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        yield show
