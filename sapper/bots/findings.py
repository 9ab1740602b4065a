"""A run's outcome as a report."""

from collections.abc import Sequence
from pathlib import Path

from sapper.report import (
    Document,
    Facts,
    Section,
    charts,
    exact_fields,
    judged,
    payouts_table,
    rows_notes,
    rows_table,
    scores,
)
from sapper.rows import Row
from sapper_bots.job import Job, Outcome
from sapper_engine.exact import Distribution
from sapper_engine.game import Fields
from sapper_engine.money import format_coins
from sapper_engine.verdict import FALSE_ALARMS

_ESTIMATE_NOTE = (
    "This game has no exact return, so it is held against a simulated estimate and its uncertainty. The band "
    "reaches far up because one very large win is possible; a shortfall is found much sooner."
)


def exact_distributions(job: Job) -> list[Distribution | None]:
    """At a table the others pick too, so that a seat's payouts are not those of its policy alone."""
    return [None if job.at_tables else Row(*row).exact() for row in job.rows]


def findings(
    job: Job, exacts: Sequence[Distribution | None], outcome: Outcome, evidence: Path | None
) -> Document:
    alpha = FALSE_ALARMS / len(job.rows)
    played = [Row(*row) for row in job.rows]
    rules = played[0].rules
    rows = [
        row.label() | exact_fields(exact) | judged(row, exact, tally, alpha)
        for row, exact, tally in zip(played, exacts, outcome.tallies, strict=True)
    ]
    failed = outcome.foul or any(row["verdict"] == "fail" for row in rows)
    data = {
        "rows": rows,
        "settings": rules.game.settings,
        "verified": outcome.verified,
        "seconds": outcome.seconds,
        "rounds_per_second": outcome.verified / outcome.seconds,
        "faults": outcome.faults.total(),
        "faults_by_status": dict(outcome.faults),
        "interrupted": outcome.interrupted,
        "foul": outcome.foul and outcome.foul.reason,
        "evidence": evidence and str(evidence),
        "verdict": "fail" if failed else "incomplete" if outcome.error else "pass",
    }
    payouts = payouts_table(played, exacts, outcome.tallies)
    return Document(
        title=f"Bots: {rules.game.name}, at a stake of {format_coins(rules.stake)}",
        data=data,
        sections=[
            _returns(rows),
            Section("The run", [_facts(job, outcome, evidence), payouts]),
        ],
    )


def _returns(rows: Sequence[Fields]) -> Section:
    blocks = [rows_table(rows), *scores(rows)]
    if any(row["band"] for row in rows):
        blocks += rows_notes(rows)
    if any("estimate" in row for row in rows):
        blocks.append(_ESTIMATE_NOTE)
    if any(row["band"] and row["exact_rtp"] is not None for row in rows):
        blocks.append(charts.measured_against_exact(rows))
    return Section("Returns", blocks)


def _facts(job: Job, outcome: Outcome, evidence: Path | None) -> Facts:
    least, most = (pick(tally.rounds for tally in outcome.tallies) for pick in (min, max))
    per_row = f"{least:,}" if least == most else f"{least:,} to {most:,}"
    facts = {
        "boards per row" if job.at_tables else "rounds per row": per_row,
        "verified": f"{outcome.verified:,} rounds in {outcome.seconds:.1f} s, "
        f"{outcome.verified / outcome.seconds:,.0f} a second",
    }
    if job.allow_faults:
        kinds = ", ".join(f"{number:,} {status}" for status, number in outcome.faults.most_common())
        facts["cut off"] = f"{outcome.faults.total():,} rounds: {kinds}" if kinds else "no round"
    if outcome.interrupted:
        facts["stopped"] = "by Ctrl-C"
    if outcome.foul:
        facts["foul"] = outcome.foul.reason
        facts["evidence"] = str(evidence or "could not be saved")
    return Facts(facts)
