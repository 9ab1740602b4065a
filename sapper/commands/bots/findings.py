"""A run's outcome as the data of its report."""

from pathlib import Path

from sapper.commands.bots.staked import StakedRun
from sapper.loading.rows import Row
from sapper.reports import exact_fields, judged
from sapper_bots.runner.goal import Goal
from sapper_bots.runner.job import Job
from sapper_bots.runner.outcome import RunOutcome
from sapper_bots.runner.verdict import broken_limits, money_fields, verdict_fields
from sapper_engine.maths.exact import Distribution
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.verdict import FALSE_ALARMS


def exact_distributions(job: Job) -> list[Distribution | None]:
    """At a table the others pick too, so that a seat's payouts are not those of its policy alone."""
    return [None if job.at_tables else Row(*row).exact() for row in job.rows]


def default_settings(rules: Rules) -> Fields:
    return Variant(type(rules.game), max_stake=None, allow_player_edge=True).settings


def findings(
    goal: Goal, outcome: RunOutcome, evidence: Path | None, about: Fields, staked: StakedRun | None = None
) -> Fields:
    job = goal.job
    rows = [_row_fields(goal, outcome, place, staked) for place in range(len(job.rows))]
    settings, defaults = job.rows[0][0].variant.settings, default_settings(job.rows[0][0])
    return {
        **about,
        "key": next(iter(outcome.keys.values()), None),
        "rows": rows,
        "settings": settings,
        "unusual_settings": {key: value for key, value in settings.items() if value != defaults.get(key)},
        "verified": outcome.verified,
        "seconds": outcome.seconds,
        "rounds_per_second": outcome.verified / outcome.seconds,
        "resumed": outcome.resumed,
        "faults": outcome.faults.total(),
        "faults_by_status": dict(outcome.faults),
        "max_faults": job.max_faults,
        # Such a round is a foul, which ends the run.
        "unproved": 0,
        "throttled": outcome.throttled > 0,
        "interrupted": outcome.interrupted,
        "notices": outcome.notices,
        "foul": outcome.foul and outcome.foul.reason,
        "evidence": evidence and str(evidence),
        **verdict_fields(outcome, rows),
    }


def _row_fields(goal: Goal, outcome: RunOutcome, place: int, staked: StakedRun | None) -> Fields:
    job, exact, counts = goal.job, goal.exacts[place], outcome.rows[place]
    row = Row(*job.rows[place])
    # A seat at a table can win what its policy could win alone, give or take the choice of moves.
    alone = exact or (row.exact() if counts.dropped.rounds else None)
    fields = (
        row.label()
        | exact_fields(exact)
        | ({} if staked else judged(row, exact, counts.tally, FALSE_ALARMS / len(job.rows)))
        | money_fields(counts, float(alone.largest_win if alone else row.rules.max_win))
        | goal.floors(outcome, place)
        | (staked.fields() if staked else {})
    )
    return fields | {"verdict": "fail"} if any(broken_limits(job, fields)) else fields
