"""A document as a folder: report.json, report.html and a CSV for each table. All of it, or nothing."""

import csv
import io
import json
import tempfile
from pathlib import Path

from sapper.extras import require
from sapper.interrupts import interrupts
from sapper.loading.text_files import attempting
from sapper.reports.page import page
from sapper_engine.document import Document, Table
from sapper_engine.errors import SapperError, inert
from sapper_engine.formats import plain


def prepare(out: Path | None) -> None:
    """Before a run, refuse an `--out` that could not be written after it. Creates nothing."""
    if out is None:
        return
    require("audit", "--out", "matplotlib")
    with attempting(f"write a report to {out}"):
        nearest = next(
            folder for folder in (out, *out.absolute().parents) if folder.exists() or folder.is_symlink()
        )
        tempfile.TemporaryFile(dir=nearest).close()
        _refuse_folders(out, "report.json", "report.html")


def write(document: Document, out: Path) -> None:
    texts = {table.file: csv_text(table) for table in document.tables()}
    texts |= {"report.html": page(document), "report.json": json_text(document)}
    # Ctrl-C between two renames would leave two reports mixed.
    with attempting(f"write a report to {out}"), interrupts():
        out.mkdir(parents=True, exist_ok=True)
        _refuse_folders(out, *texts)
        with tempfile.TemporaryDirectory(dir=out, prefix=".draft-") as draft:
            for name, text in texts.items():
                Path(draft, name).write_bytes(text.encode(errors="replace"))
            for name in texts:
                Path(draft, name).replace(out / name)


def json_text(document: Document) -> str:
    return json.dumps(document.data, indent=2, allow_nan=False) + "\n"


def csv_text(table: Table) -> str:
    fields: dict[str, list[object]] = {}
    for column in table.columns:
        values = [row.get(column.key) for row in table.rows]
        if any(isinstance(value, list | tuple) for value in values):
            fields[f"{column.key}_low"] = [value and value[0] for value in values]
            fields[f"{column.key}_high"] = [value and value[1] for value in values]
        else:
            fields[column.key] = [csv_cell(value) for value in values]
    text = io.StringIO()
    csv.writer(text).writerows([list(fields), *zip(*fields.values(), strict=True)])
    return text.getvalue()


def csv_cell(value: object) -> object:
    if not isinstance(value, str | dict):
        return value
    # A spreadsheet would run text that begins like a formula.
    text = inert(plain(value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _refuse_folders(out: Path, *names: str) -> None:
    for name in names:
        if (out / name).is_dir():
            raise SapperError(f"can't write a report to {out}: its {name} is a folder")
