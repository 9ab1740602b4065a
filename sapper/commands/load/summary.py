"""What a run ends with, beside Locust's own tables."""

from collections.abc import Sequence

from sapper.commands.load.results import LoadCounts
from sapper.reports import Column, Document, Facts, Section, Table, count, percent, row_name, scores, span
from sapper_engine.rules.contract import Fields
from sapper_engine.statistics.wording import verdict_in_words

_COLUMNS = (
    Column("scenario", "scenario"),
    Column("name", "row"),
    Column("rounds", "rounds", count),
    Column("expected", "exact", percent(1)),
    Column("measured_rtp", "measured", percent(1)),
    Column("band", "pass band", span(0)),
    Column("verdict", "verdict"),
)


def summary(
    results: LoadCounts, returns: Sequence[Fields], ledgers: str | None, faults: Sequence[str]
) -> Document:
    rows = [
        {
            **row,
            "name": f"{row['game']} {row_name(row)}",
            "expected": row["exact_rtp"],
            "verdict": verdict_in_words(row["verdict"], row["band"] or row.get("score_band")),
        }
        for row in returns
    ]
    facts = {
        "requests": f"{sum(results.requests.values()):,}",
        "rounds verified": f"{sum(row['rounds'] for row in rows):,}",
        "wallets read back": f"{results.wallets:,}",
        "ledgers": ledgers or "not checked: run `sapper reconcile` on that server's store",
    }
    blocks = [
        Table("rows", _COLUMNS, rows),
        *scores(rows),
        Facts(facts),
        *(f"Failed: {fault}" for fault in faults),
    ]
    return Document("Load test", {"verdict": "fail" if faults else "pass"}, [Section("Checks", blocks)])
