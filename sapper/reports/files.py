"""A document as a folder: report.json, report.html and a CSV for each table. All of it, or nothing."""

import csv
import hashlib
import io
import json
import tempfile
from pathlib import Path

from sapper.extras import require
from sapper.interrupts import interrupts
from sapper.loading.text_files import attempting
from sapper.reports.cells import csv_cell
from sapper.reports.page import page, written_with
from sapper_engine.document import Document, Table
from sapper_engine.errors import SapperError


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
    """It takes the place of the report that was there. A file that the user made or changed is left alone."""
    files = {table.file: _encoded(csv_text(table)) for table in document.tables()}
    digests = {name: _digest(data) for name, data in files.items()}
    files |= {"report.html": _encoded(page(document, digests)), "report.json": _encoded(json_text(document))}
    # Ctrl-C between two renames would leave two reports mixed.
    with attempting(f"write a report to {out}"), interrupts():
        out.mkdir(parents=True, exist_ok=True)
        _refuse_folders(out, *files)
        stale = [path for path in _tables_of_report(out) if path.name not in files]
        with tempfile.TemporaryDirectory(dir=out, prefix=".draft-") as draft:
            for name, data in files.items():
                Path(draft, name).write_bytes(data)
            for path in stale:
                path.unlink()
            for name in files:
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


def _refuse_folders(out: Path, *names: str) -> None:
    for name in names:
        if (out / name).is_dir():
            raise SapperError(f"can't write a report to {out}: its {name} is a folder")


def _tables_of_report(out: Path) -> list[Path]:
    """The CSV files that the folder's page was written with, and that are still as they were then."""
    if not (out / "report.html").is_file():
        return []
    digests = written_with((out / "report.html").read_text("utf-8", "replace"))
    listed = [path for path in out.glob("*.csv") if path.name in digests and path.is_file()]
    return [path for path in listed if _digest(path.read_bytes()) == digests[path.name]]


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
