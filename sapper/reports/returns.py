"""The rows that `audit`, `bots` and `odds` share: a policy's exact return, and what was measured.

A figure's plain name is for its exact value, and `measured_` goes before what a run found.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sapper.loading.rows import Row
from sapper_engine.document import Block, Column, Table
from sapper_engine.formats import count, multiplier, percent, plain, span, verdict
from sapper_engine.maths.exact import Distribution
from sapper_engine.maths.optimal import Bounds
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.rules import Estimate
from sapper_engine.statistics.tally import Tally

if TYPE_CHECKING:
    from sapper_engine.statistics.verdict import Judgement, Scored

# For tables whose rows begin with `Row.label()`.
NAME_COLUMNS = (Column("policy", "policy"), Column("options", "options"))
BOUNDS_COLUMNS = (
    Column("options", "options"),
    Column("worst_rtp", "worst RTP", percent(8)),
    Column("worst_policy", "attained by"),
    Column("best_rtp", "best RTP", percent(8)),
    Column("best_policy", "attained by"),
)


def row_name(row: Fields, among: Sequence[Fields] = ()) -> str:
    """The policy, with its options unless all the rows `among` share them."""
    if among and all(other["options"] == row["options"] for other in among):
        return str(row["policy"])
    return f"{plain(row['options'])} {row['policy']}".strip()


def exact_fields(exact: Distribution | None) -> Fields:
    """A JSON row's exact figures: null where there are none."""
    return {
        "exact_rtp": exact and float(exact.rtp),
        "house_edge": exact and float(1 - exact.rtp),
        "win_chance": exact and float(exact.win_chance),
        "mean_win": exact and float(exact.mean_win),
        "largest_win": exact and float(exact.largest_win),
        "deviation": exact and exact.deviation,
    }


def bounds_fields(bounds: Bounds) -> Fields:
    fields: Fields = {}
    for name, (rtp, policy) in bounds._asdict().items():
        fields |= {f"{name}_rtp": float(rtp), f"{name}_rtp_fraction": str(rtp), f"{name}_policy": policy.name}
    return fields


def estimate_fields(estimate: Estimate | None) -> Fields:
    return {"expected_rtp": estimate and estimate.rtp, "estimate": estimate and estimate._asdict()}


def judged(row: Row, exact: Distribution | None, tally: Tally, alpha: float) -> Fields:
    """A JSON row's measured figures, held against the exact ones, or else an estimate, or else its score."""
    # SciPy takes a second to import, and `odds` does without it.
    from sapper_engine.statistics.verdict import judge, judge_estimate, judge_score

    if not tally.rounds:
        return {"rounds": 0, "measured_rtp": None, "interval": None, "band": None, "verdict": None}
    found: Judgement | Scored
    if exact is not None:
        found = judge(exact, tally.payouts, alpha)
        test: Fields = {"band": list(found.band), "detectable": found.detectable}
    elif estimate := row.rules.estimate:
        found = judge_estimate(row.rules, estimate, tally.payouts, alpha)
        test = {"band": list(found.band), "detectable": found.detectable, **estimate_fields(estimate)}
    else:
        found = judge_score(row.rules, tally, alpha)
        test = {"band": None, "expected_rtp": found.expected}
        test |= {"score": found.score, "score_band": list(found.band)}
    measured = {"rounds": found.rounds, "measured_rtp": found.measured, "interval": list(found.interval)}
    return measured | test | {"verdict": verdict(found.passed)}


def scores(rows: Sequence[Fields]) -> list[Block]:
    """What the verdicts of the scored rows rest on, if there are any."""
    scored = [row for row in rows if "score" in row]
    note = (
        "A policy has no exact return if it has a memory or chance of its own, plays at a table, or reaches "
        "too many states to solve. Its verdict comes from its score: what its moves gave, as a share of what "
        "the maths expected of those moves."
    )
    columns = (
        *NAME_COLUMNS,
        Column("rounds", "rounds", count),
        Column("score", "score", percent(2)),
        Column("score_band", "pass band", span(2)),
        Column("verdict", "verdict"),
    )
    return [note, Table("scores", columns, scored)] if scored else []


def rows_table(rows: Sequence[Fields], name: str = "rows", extra: Sequence[Column] = ()) -> Table:
    """Exact, measured, interval, band and verdict. A column that no row fills is not shown."""
    narrow = any(row["interval"][1] - row["interval"][0] < 0.002 for row in rows if row.get("interval"))
    digits = 3 if narrow else 2
    columns = (
        Column("policy", "policy"),
        Column("options", "options", terminal=any(row["options"] != rows[0]["options"] for row in rows)),
        *extra,
        Column("expected_rtp", "expected", percent(digits)),
        Column("exact_rtp", "exact RTP", percent(digits)),
        Column("measured_rtp", "measured", percent(digits)),
        Column("interval", "95% interval", span(digits)),
        Column("band", "pass band", span(digits)),
        Column("verdict", "verdict"),
        Column("rounds", "rounds", count, terminal=False),
    )
    return Table(name, columns, rows)


def rows_notes(rows: Sequence[Fields]) -> list[str]:
    """How to read a `rows_table`, and how large a fault the run could have missed."""
    from sapper_engine.statistics.verdict import FALSE_ALARMS, rounds_needed

    tested = [row for row in rows if row.get("detectable")]
    notes = [
        "An honest row misses its 95% interval one time in twenty. The verdict uses the wider pass band: "
        f"an honest game fails at most one run in {1 / FALSE_ALARMS:,.0f}."
    ]
    if not tested:
        return notes
    sharpest, bluntest = (pick(tested, key=lambda row: row["detectable"]) for pick in (min, max))
    power = f"This run would find a return that is off by {_points(sharpest)} in {row_name(sharpest, rows)}"
    if bluntest is not sharpest:
        power += f", but only by {_points(bluntest)} in {row_name(bluntest, rows)}"
    needed = rounds_needed(bluntest.get("estimate", bluntest)["deviation"])
    if needed > bluntest["rounds"]:
        power += f". To measure that row to ±1 point takes {needed:,} rounds; it had {bluntest['rounds']:,}"
    return [*notes, power + "."]


def payouts_table(
    rows: Sequence[Row], exacts: Sequence[Distribution | None], tallies: Sequence[Tally]
) -> Table:
    """For the CSV only: each payout's exact chance, and how often it came."""
    lines = []
    for row, exact, tally in zip(rows, exacts, tallies, strict=True):
        chances = exact.chances if exact else {}
        for payout in sorted({*chances, *tally.payouts}):
            lines.append(
                {
                    **row.label(),
                    "payout": payout,
                    "multiplier": payout / row.rules.stake,
                    "exact_chance": exact and float(chances.get(payout, 0)),
                    "count": tally.payouts[payout],
                }
            )
    columns = (
        *NAME_COLUMNS,
        Column("payout", "payout", format_coins),
        Column("multiplier", "multiplier", multiplier),
        Column("exact_chance", "exact chance", percent(6)),
        Column("count", "count", count),
    )
    return Table("payouts", columns, lines, terminal=False, page=False)


def _points(row: Fields) -> str:
    points = float(f"{100 * row['detectable']:.2g}")
    return f"{points:,.10g} points"
