"""The tables and sentences that `audit`, `bots` and `odds` share, from the rows of `statistics.rows`."""

from collections.abc import Iterable, Sequence

from sapper_engine.document import Block, Column, Table
from sapper_engine.formats import count, multiplier, percent, plain, span
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.statistics.rows import label
from sapper_engine.statistics.tally import Tally
from sapper_engine.statistics.wording import TOO_FEW, verdict_in_words

# For tables whose rows begin with `Row.label()`.
NAME_COLUMNS = (Column("policy", "policy"), Column("options", "options"))
BOUNDS_COLUMNS = (
    Column("options", "options"),
    Column("worst_rtp", "worst RTP", percent(8)),
    Column("worst_policy", "attained by"),
    Column("best_rtp", "best RTP", percent(8)),
    Column("best_policy", "attained by"),
)


def options_in(row: Fields) -> Fields:
    """A row's options as people know them: by their labels, where they have any."""
    return {**row["options"], **row.get("labels", {})}


def labelled(rows: Iterable[Fields]) -> list[Fields]:
    """JSON rows, for a table."""
    return [row | {"options": options_in(row)} for row in rows]


def row_name(row: Fields, among: Sequence[Fields] = ()) -> str:
    """The policy, with its options unless all the rows `among` share them."""
    if among and all(other["options"] == row["options"] for other in among):
        return str(row["policy"])
    return f"{plain(options_in(row))} {row['policy']}".strip()


def chance(share: float) -> str:
    return f"{share:.3%}" if share >= 1e-4 else f"{100 * share:.2g}%"


def over_100(rows: Iterable[Fields], bounds: Iterable[Fields] = ()) -> str | None:
    """That a player has an edge, if a row or a best policy shows it: exactly, or by its whole interval."""
    found = [
        *((row["best_rtp"], f"{row['best_rtp']:.6%}", row | {"policy": "best"}) for row in bounds),
        *(_least_return(row) for row in rows),
    ]
    least, returns, row = max(found, key=lambda each: each[0], default=(0, "", {}))
    if least <= 1:
        return None
    return (
        f"This game returns over 100%: {row_name(row)} gets back {returns} of what it stakes. Players would "
        "win in the long run, so a server offers it only with allow_player_edge = true."
    )


def is_vague_pass(row: Fields) -> bool:
    return bool(row["verdict"] == "pass" and _in_words(row) == TOO_FEW)


def too_few(rows: Sequence[Fields]) -> str | None:
    """That some passes mean little."""
    vague = list(filter(is_vague_pass, rows))
    if not vague:
        return None
    which = "the return" if len(vague) == len(rows) else f"{len(vague)} of the {len(rows)} returns"
    return f"There are {TOO_FEW} whether {which} can be trusted: nearly any return would have passed."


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
    return [note, Table("scores", columns, _worded(scored))] if scored else []


def rows_table(rows: Sequence[Fields], name: str = "rows", extra: Sequence[Column] = ()) -> Table:
    """Exact, measured, interval, band and verdict. A column that no row fills is not shown."""
    narrow = any(row["interval"][1] - row["interval"][0] < 0.002 for row in rows if row.get("interval"))
    digits = 3 if narrow else 2
    columns = (
        Column("policy", "policy"),
        Column("options", "options", terminal=any(row["options"] != rows[0]["options"] for row in rows)),
        *extra,
        Column("expected_rtp", "expected", percent(digits)),
        Column("expected_interval", "its 95% interval", span(digits)),
        Column("exact_rtp", "exact RTP", percent(digits)),
        Column("measured_rtp", "measured", percent(digits)),
        Column("interval", "95% interval", span(digits)),
        Column("band", "pass band", span(digits)),
        Column("verdict", "verdict"),
        Column("rounds", "rounds", count, terminal=False),
    )
    return Table(name, columns, _worded(rows))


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
    rows: Sequence[tuple[Rules, Policy]], exacts: Sequence[Distribution | None], tallies: Sequence[Tally]
) -> Table:
    """For the CSV only: each payout's exact chance, and how often it came."""
    lines = []
    for row, exact, tally in zip(rows, exacts, tallies, strict=True):
        chances = exact.chances if exact else {}
        for payout in sorted({*chances, *tally.payouts}):
            lines.append(
                {
                    **label(*row),
                    "payout": payout,
                    "multiplier": payout / row[0].stake,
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
    return Table("payouts", columns, labelled(lines), terminal=False, page=False)


def _least_return(row: Fields) -> tuple[float, str, Fields]:
    if row.get("exact_rtp"):
        return row["exact_rtp"], f"{row['exact_rtp']:.6%}", row
    interval = row.get("interval") or row.get("expected_interval") or (0, 0)
    return interval[0], f"an estimated {span(1)(interval)}%", row


def _in_words(row: Fields) -> str:
    return verdict_in_words(row["verdict"], row.get("band") or row.get("score_band"))


def _worded(rows: Sequence[Fields]) -> list[Fields]:
    return [row | {"verdict": row.get("verdict") and _in_words(row)} for row in labelled(rows)]


def _points(row: Fields) -> str:
    points = float(f"{100 * row['detectable']:.2g}")
    return f"{points:,.10g} points"
