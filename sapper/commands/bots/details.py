"""What `--details` and the written report add."""

from collections.abc import Sequence
from dataclasses import replace

from sapper.loading.rows import Row
from sapper.reports import (
    NAME_COLUMNS,
    Block,
    Column,
    Facts,
    Table,
    charts,
    count,
    payouts_table,
    percent,
    rows_notes,
    rows_table,
    scores,
)
from sapper.reports.returns import labelled
from sapper_bots.runner.goal import Goal
from sapper_bots.runner.job import Job
from sapper_bots.runner.outcome import RunOutcome
from sapper_engine.formats import counted
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins

_FLOOR_NOTE = (
    "A server can pay less than the exact return only by breaking a rule, and the bots see every such break. "
    "The floor is the least that it can be returning, with 95% confidence, given how many frames it played "
    "by the rules. A frame is all the rounds that it saw at once. Some rounds are played move by move, as "
    "people play, and those have a floor of their own."
)
_ESTIMATE_NOTE = (
    "This game has no exact return, so it is held against a simulated estimate and its uncertainty. The band "
    "reaches far up because one very large win is possible; a shortfall is found much sooner."
)


def details(goal: Goal, outcome: RunOutcome, data: Fields) -> list[Block]:
    job, rows = goal.job, labelled(data["rows"])
    if "plan" in rows[0]:
        return [_facts(outcome, data), *_faults(job, rows)]
    tallies = [counts.tally for counts in outcome.rows]
    return [
        _facts(outcome, data),
        *_returns(rows),
        *_floors(rows),
        Table("money", (*NAME_COLUMNS, *(Column(key, key, format_coins) for key in ("owed", "paid"))), rows),
        *_faults(job, rows),
        payouts_table([Row(*row) for row in job.rows], goal.exacts, tallies),
    ]


def _facts(outcome: RunOutcome, data: Fields) -> Facts:
    facts = {
        "server": f"{data['server'] or 'a throwaway one'}, version {data['server_version']}",
        "its key": data["key"] or "not seen",
        "bots": f"version {data['version']}, from {data['time']}",
        "verified": f"{outcome.verified:,} rounds in {outcome.seconds:.1f} s, "
        f"{data['rounds_per_second']:,.0f} a second",
    }
    if outcome.resumed:
        facts["resumed"] = counted(outcome.resumed, "round")
    if outcome.faults:
        facts["faults"] = ", ".join(f"{number:,} {status}" for status, number in outcome.faults.most_common())
    if outcome.throttled:
        facts["throttled"] = f"the server's limits held a bot back {counted(outcome.throttled, 'time')}"
    if outcome.interrupted:
        facts["stopped"] = "by Ctrl-C"
    return Facts(facts)


def _returns(rows: Sequence[Fields]) -> list[Block]:
    floor = Column("rtp_floor", "floor", percent(2), terminal=False)
    table = rows_table(rows)
    blocks = [replace(table, columns=[*table.columns, floor]), *scores(rows)]
    if any(row["band"] for row in rows):
        blocks += rows_notes(rows)
    if any("estimate" in row for row in rows):
        blocks.append(_ESTIMATE_NOTE)
    if any(row["band"] and row["exact_rtp"] is not None for row in rows):
        blocks.append(charts.measured_against_exact(rows))
    return blocks


def _floors(rows: Sequence[Fields]) -> list[Block]:
    columns = (
        *NAME_COLUMNS,
        Column("frames", "frames", count),
        Column("frame_rounds", "rounds in each", count),
        Column("rtp_floor", "floor", percent(2)),
        Column("stepwise_rounds", "move by move", count),
        Column("stepwise_floor", "their floor", percent(2)),
    )
    has_floors = any(row["rtp_floor"] is not None for row in rows)
    return [Table("floors", columns, rows), _FLOOR_NOTE] if has_floors else []


def _faults(job: Job, rows: Sequence[Fields]) -> list[Block]:
    columns = (
        *NAME_COLUMNS,
        Column("dropped", "rounds dropped", count),
        Column("measured_rtp", "RTP without them", percent(2)),
        Column("rtp_with_faults", "RTP with them", percent(2)),
        Column("fault_share", "share of stakes", percent(2)),
    )
    note = (
        "The server had seen the seeds of the rounds that faults dropped, so each counts as the row's "
        f"largest win. A row fails if that comes to more than {percent(2)(job.max_faults)} of its stakes."
    )
    return [Table("faults", columns, rows), note] if any(row["dropped"] for row in rows) else []
