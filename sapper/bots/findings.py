"""A run's outcome as a report."""

from collections.abc import Sequence
from pathlib import Path

from sapper.report import (
    Column,
    Document,
    Facts,
    Section,
    Table,
    charts,
    count,
    exact_fields,
    measured_fields,
    payouts_table,
    percent,
    rows_notes,
    rows_table,
    span,
)
from sapper.report.document import Block
from sapper.rows import Row
from sapper_bots.job import Job, Outcome, Tally
from sapper_bots.judging import judge_estimate, judge_score
from sapper_engine.exact import Distribution, distribution
from sapper_engine.game import AnyRules, Fields
from sapper_engine.money import format_coins
from sapper_engine.policy import Policy
from sapper_engine.verdict import FALSE_ALARMS, judge

_UNMEASURED = {"rounds": 0, "measured_rtp": None, "interval": None, "band": None, "verdict": None}
_OTHER_YARDSTICKS = (
    Column("estimated_rtp", "estimate", percent(2)),
    Column("expected_rtp", "expected", percent(2)),
)
_SCORE_COLUMNS = (
    Column("policy", "policy"),
    Column("options", "options"),
    Column("rounds", "rounds", count),
    Column("score", "score", percent(2)),
    Column("score_band", "pass band", span(2)),
    Column("verdict", "verdict"),
)
_SCORE_NOTE = (
    "A policy with a memory or chance of its own, or one at a table, has no exact return. Its verdict comes "
    "from its score: what its reveals gave, as a share of what the maths expected of those same reveals."
)
_ESTIMATE_NOTE = (
    "This game has no exact return, so it is held against a simulated estimate and its uncertainty. The band "
    "reaches far up because one very large win is possible; a shortfall is found much sooner."
)


def exact_distribution(job: Job, rules: AnyRules, policy: Policy) -> Distribution | None:
    """At a table the others pick too, so that a seat's payouts are not those of its policy alone."""
    solvable = policy.stateless and rules.game.estimate is None and not job.at_tables
    return distribution(rules, policy) if solvable else None


def findings(
    job: Job, exact: Sequence[Distribution | None], outcome: Outcome, evidence: Path | None
) -> Document:
    alpha = FALSE_ALARMS / len(job.rows)
    each = list(zip((Row(*row) for row in job.rows), exact, outcome.tallies, strict=True))
    rows = [
        row.label() | exact_fields(known) | judged(row, known, tally, alpha) for row, known, tally in each
    ]
    failed = outcome.foul or any(row["verdict"] == "fail" for row in rows)
    data = {
        "rows": rows,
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
    payouts = payouts_table([(row.label(), known, tally.payouts) for row, known, tally in each])
    rules = job.rows[0][0]
    return Document(
        title=f"Bots: {rules.game.name}, at a stake of {format_coins(rules.stake)}",
        data=data,
        sections=[
            _returns(rows),
            Section("The run", [_facts(job, outcome, evidence), payouts]),
        ],
    )


def judged(row: Row, exact: Distribution | None, tally: Tally, alpha: float) -> Fields:
    estimate = row.rules.game.estimate
    if not tally.rounds:
        return _UNMEASURED
    if exact is not None:
        return measured_fields(judge(exact, tally.payouts, alpha))
    if estimate is not None:
        known = {
            "estimate": estimate._asdict(),
            "estimated_rtp": estimate.rtp,
            "deviation": estimate.deviation,
        }
        return known | measured_fields(judge_estimate(row.rules, estimate, tally.payouts, alpha))
    scored = judge_score(row.rules, tally, alpha)
    return {
        "rounds": scored.rounds,
        "expected_rtp": scored.expected,
        "measured_rtp": scored.measured,
        "interval": list(scored.interval),
        "band": None,
        "score": scored.score,
        "score_band": list(scored.band),
        "verdict": "pass" if scored.passed else "fail",
    }


def _returns(rows: Sequence[Fields]) -> Section:
    blocks: list[Block] = [rows_table(rows, extra=_OTHER_YARDSTICKS)]
    if scored := [row for row in rows if "score" in row]:
        blocks += [_SCORE_NOTE, Table("scores", _SCORE_COLUMNS, scored)]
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
