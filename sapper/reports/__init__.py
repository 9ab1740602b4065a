"""One report layer for all commands.

A command builds a `Document`: its JSON `data`, and `Section`s of paragraphs, `Facts`, `Table`s and `Chart`s.

    prepare(out)                      # before the run: is the folder writable, is matplotlib there?
    rows = [row.label() | exact_fields(exact) | judged(row, exact, tally, alpha), ...]
    document = Document(
        title="Bots: pattern",
        data={"rows": rows, "verdict": "pass"},
        sections=[
            Section("Returns", [rows_table(rows), *rows_notes(rows), charts.measured_against_exact(rows)]),
            Section("Payouts", [payouts_table(...), charts.payouts(...)], terminal=False),
        ],
    )
    publish(document, out, as_json)   # prints it, and writes report.json, report.html and a CSV per table

All text is plain: each output escapes it. The terminal shows no charts, fits 80 columns and needs no extra.
"""

from sapper.reports import charts
from sapper.reports.files import prepare, write
from sapper.reports.output import publish
from sapper.reports.returns import (
    BOUNDS_COLUMNS,
    NAME_COLUMNS,
    payouts_table,
    row_name,
    rows_notes,
    rows_table,
    scores,
)
from sapper.reports.terminal import show
from sapper_engine.document import Block, Chart, Column, Document, Facts, Section, Table
from sapper_engine.formats import count, multiplier, percent, span, verdict
from sapper_engine.statistics.rows import exact_fields, judged

__all__ = [
    "BOUNDS_COLUMNS",
    "NAME_COLUMNS",
    "Block",
    "Chart",
    "Column",
    "Document",
    "Facts",
    "Section",
    "Table",
    "charts",
    "count",
    "exact_fields",
    "judged",
    "multiplier",
    "payouts_table",
    "percent",
    "prepare",
    "publish",
    "row_name",
    "rows_notes",
    "rows_table",
    "scores",
    "show",
    "span",
    "verdict",
    "write",
]
