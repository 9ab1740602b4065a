"""A run's outcome as a report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sapper.commands.bots.goal import Goal
from sapper.commands.bots.staked import StakedRun
from sapper.loading.rows import Row
from sapper.reports import (
    NAME_COLUMNS,
    Block,
    Column,
    Document,
    Facts,
    Section,
    Table,
    charts,
    count,
    exact_fields,
    judged,
    payouts_table,
    percent,
    row_name,
    rows_notes,
    rows_table,
    scores,
)
from sapper.reports.formats import counted, plain
from sapper_bots.runner.faults import Dropped
from sapper_bots.runner.job import Job
from sapper_bots.runner.scoreboard import RunOutcome
from sapper_engine.maths.exact import Distribution
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.tally import Tally
from sapper_engine.statistics.verdict import FALSE_ALARMS

_FLOOR_NOTE = (
    "A server can pay less than the exact return only by breaking a rule, and the bots see every such break. "
    "The floor is the least that it can be returning, with 95% confidence, given how long it kept the rules."
)
_ESTIMATE_NOTE = (
    "This game has no exact return, so it is held against a simulated estimate and its uncertainty. The band "
    "reaches far up because one very large win is possible; a shortfall is found much sooner."
)


def exact_distributions(job: Job) -> list[Distribution | None]:
    """At a table the others pick too, so that a seat's payouts are not those of its policy alone."""
    return [None if job.at_tables else Row(*row).exact() for row in job.rows]


def findings(
    goal: Goal, outcome: RunOutcome, evidence: Path | None, about: Fields, staked: StakedRun | None = None
) -> Document:
    job, exacts = goal.job, goal.exacts
    alpha = FALSE_ALARMS / len(job.rows)
    played = [Row(*row) for row in job.rows]
    rules = played[0].rules
    rows = [
        row.label()
        | exact_fields(exact)
        | ({} if staked else judged(row, exact, tally, alpha))
        | _with_faults(row, tally, dropped)
        for row, exact, tally, dropped in zip(played, exacts, outcome.tallies, outcome.dropped, strict=True)
    ]
    for place, fields in enumerate(rows):
        fields |= goal.floors(outcome, place) | (staked.fields() if staked else {})
    reasons = []
    for row in rows:
        for reason in _broken_limits(job, row):
            row["verdict"] = "fail"
            reasons.append(f"{row_name(row, rows)} fails: {reason}.")
    failed = outcome.foul or any(row["verdict"] == "fail" for row in rows)
    gap = _gap(outcome)
    defaults = Variant(type(rules.game), max_stake=None).settings
    unusual = {key: value for key, value in rules.variant.settings.items() if value != defaults.get(key)}
    data = {
        **about,
        "rows": rows,
        "settings": rules.variant.settings,
        "unusual_settings": unusual,
        "verified": outcome.verified,
        "seconds": outcome.seconds,
        "rounds_per_second": outcome.verified / outcome.seconds,
        "faults": outcome.faults.total(),
        "faults_by_status": dict(outcome.faults),
        "max_faults": job.max_faults,
        "unproved": outcome.unproved,
        "throttled": outcome.throttled > 0,
        "interrupted": outcome.interrupted,
        "foul": outcome.foul and outcome.foul.reason,
        "evidence": evidence and str(evidence),
        "incomplete": None if failed else gap,
        "verdict": "fail" if failed else "incomplete" if gap else "pass",
    }
    if unusual:
        usual = plain({key: defaults[key] for key in unusual if key in defaults}) or "the default"
        reasons.insert(0, f"This server has changed the game: it plays {plain(unusual)}, not {usual}.")
    payouts = [] if staked else [payouts_table(played, exacts, outcome.tallies)]
    return Document(
        title=f"Bots: {rules.name}, at a stake of {format_coins(rules.stake)}",
        data=data,
        sections=[
            staked.section(rows[0]) if staked else _returns(goal, rows),
            Section(
                "The run", [_facts(job, outcome, evidence, about), *_faults(job, rows), *reasons, *payouts]
            ),
        ],
    )


def _with_faults(row: Row, tally: Tally, dropped: Dropped) -> Fields:
    rules = row.rules
    # A seat at a table can win what its policy could win alone, give or take the choice of cells.
    alone = row.exact() if dropped.singled_out else None
    largest_win = float(alone.largest_win) if alone else rules.largest_payout / rules.stake
    staked = (tally.rounds + dropped.settled) * rules.stake
    return {
        "dropped": dropped.rounds,
        "fault_share": dropped.share(tally.rounds, largest_win),
        "rtp_with_faults": (tally.paid + dropped.paid) / staked if staked else None,
    }


def _broken_limits(job: Job, row: Fields) -> Iterator[str]:
    if row["fault_share"] > job.max_faults:
        taken, limit = map(percent(2), (row["fault_share"], job.max_faults))
        yield f"faults may have taken {taken} of its stakes, and --max-faults is {limit}"
    owed = row["exact_rtp"] or row.get("expected_rtp")
    if owed is not None and owed < job.min_rtp:
        yield f"its return by the rules is {percent(6)(owed)}, and --min-rtp is {percent(2)(job.min_rtp)}"


def _gap(outcome: RunOutcome) -> str | None:
    """Why a run in which nothing failed is still no pass."""
    if outcome.error:
        return str(outcome.error) or "the server refused a bot, and gave no reason"
    if outcome.unproved:
        return (
            f"{counted(outcome.unproved, 'round')} at tables unproved: the server did not show the board's "
            "client_seed before the first pick"
        )
    return (
        None
        if all(tally.rounds for tally in outcome.tallies)
        else "the run ended before every row had a round"
    )


def _faults(job: Job, rows: Sequence[Fields]) -> list[Block]:
    columns = (
        *NAME_COLUMNS,
        Column("dropped", "rounds dropped", count),
        Column("measured_rtp", "RTP without them", percent(2)),
        Column("rtp_with_faults", "RTP with them", percent(2)),
        Column("fault_share", "share of stakes", percent(2)),
    )
    note = (
        "The server had seen the seeds of the rounds that faults dropped, so they are held against it. "
        "One that was lost in an outage counts as its stake, and any other as the row's largest win. "
        f"A row fails if that comes to more than {percent(2)(job.max_faults)} of its stakes."
    )
    return [Table("faults", columns, rows), note] if any(row["dropped"] for row in rows) else []


def _tables(goal: Goal, rows: Sequence[Fields]) -> list[Block]:
    """The floor takes the pass band's room in the terminal, and the band moves to a second table."""
    table = rows_table(rows)
    column = {each.key: each for each in table.columns}
    names = [column["policy"], column["options"]]
    first = [
        *names,
        Column("rounds", "boards" if goal.job.at_tables else "rounds", count),
        column["expected_rtp"],
    ]
    exact, floor = replace(column["exact_rtp"], title="exact"), Column("rtp_floor", "floor", percent(2))
    has_floors = any(row["rtp_floor"] is not None for row in rows)
    band = replace(column["band"], terminal=not has_floors)
    columns = [*first, exact, floor, column["measured_rtp"], column["interval"], band, column["verdict"]]
    blocks: list[Block] = [replace(table, columns=columns)]
    if not has_floors:
        return blocks
    blocks.append(_FLOOR_NOTE)
    if goal.within and (short := [row for row in rows if _is_short(row, goal.within)]):
        blocks.append(
            f"The run ended with {counted(len(short), 'floor')} more than {100 * goal.within:g} points under "
            "the exact return. --seconds gives it longer."
        )
    stepwise = (
        Column("stepwise_rounds", "move by move", count),
        Column("stepwise_floor", "their floor", percent(2)),
    )
    second = [*names, column["band"], *(() if goal.job.stepwise else stepwise)]
    return [*blocks, Table("bands", second, rows)]


def _is_short(row: Fields, within: float) -> bool:
    return row["rtp_floor"] is not None and row["rtp_floor"] < row["exact_rtp"] - within


def _returns(goal: Goal, rows: Sequence[Fields]) -> Section:
    blocks = [*_tables(goal, rows), *scores(rows)]
    if any(row["band"] for row in rows):
        blocks += rows_notes(rows)
    if any("estimate" in row for row in rows):
        blocks.append(_ESTIMATE_NOTE)
    if any(row["band"] and row["exact_rtp"] is not None for row in rows):
        blocks.append(charts.measured_against_exact(rows))
    return Section("Returns", blocks)


def _facts(job: Job, outcome: RunOutcome, evidence: Path | None, about: Fields) -> Facts:
    facts = {
        "server": f"{about['server'] or 'a throwaway one'}, version {about['server_version'] or 'not given'}",
        "bots": f"version {about['version']}, from {about['time']}",
        "verified": f"{outcome.verified:,} rounds in {outcome.seconds:.1f} s, "
        f"{outcome.verified / outcome.seconds:,.0f} a second",
    }
    if job.allow_faults or outcome.faults:
        kinds = ", ".join(f"{number:,} {status}" for status, number in outcome.faults.most_common())
        facts["cut off"] = f"{outcome.faults.total():,} rounds: {kinds}" if kinds else "no round"
    if outcome.throttled:
        facts["throttled"] = f"the server's limits held a bot back {counted(outcome.throttled, 'time')}"
    if outcome.unproved:
        facts["unproved"] = f"{counted(outcome.unproved, 'round')} at tables"
    if outcome.interrupted:
        facts["stopped"] = "by Ctrl-C"
    if outcome.foul:
        facts["foul"] = outcome.foul.reason
        facts["evidence"] = str(evidence or "could not be saved")
    return Facts(facts)
