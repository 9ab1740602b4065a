"""Whether a run passes, beyond each row's test of its return."""

from collections.abc import Iterator, Sequence

from sapper_bots.runner.job import Job
from sapper_bots.runner.outcome import RowCounts, RunOutcome
from sapper_engine.formats import percent
from sapper_engine.rules.contract import Fields


def money_fields(counts: RowCounts, largest_win: float) -> Fields:
    """For a JSON row. The server had seen the seed of each dropped round, so it may have picked the best."""
    tally, dropped = counts.tally, counts.dropped
    staked, at_worst = tally.staked + dropped.staked, dropped.rounds * max(1, largest_win)
    return {
        "owed": tally.paid,
        "paid": counts.paid,
        "dropped": dropped.rounds,
        "fault_share": min(1, at_worst / (tally.rounds + dropped.rounds)) if dropped.rounds else 0,
        "rtp_with_faults": (tally.paid + dropped.paid) / staked if staked else None,
    }


def broken_limits(job: Job, row: Fields) -> Iterator[str]:
    if row["fault_share"] > job.max_faults:
        taken, limit = map(percent(2), (row["fault_share"], job.max_faults))
        yield f"faults may have taken {taken} of its stakes, and --max-faults is {limit}"
    owed = row["exact_rtp"] or row.get("expected_rtp")
    if owed is not None and owed < job.min_rtp:
        yield f"its return by the rules is {percent(6)(owed)}, and --min-rtp is {percent(2)(job.min_rtp)}"


def verdict_fields(outcome: RunOutcome, rows: Sequence[Fields]) -> Fields:
    """`incomplete` is why a run in which nothing failed is still no pass."""
    if outcome.foul or any(row["verdict"] == "fail" for row in rows):
        return {"incomplete": None, "verdict": "fail"}
    if outcome.error:
        gap = str(outcome.error) or "the server refused a bot, and gave no reason"
    elif not all(counts.tally.rounds for counts in outcome.rows):
        gap = "the run ended before every row had a round"
    else:
        return {"incomplete": None, "verdict": "pass"}
    return {"incomplete": gap, "verdict": "incomplete"}
