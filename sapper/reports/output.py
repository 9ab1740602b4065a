"""Handing a finished document to the user."""

import sys
from pathlib import Path

from sapper.interrupts import interrupts
from sapper.reports.files import json_text, write
from sapper.reports.terminal import show
from sapper_engine.document import Document


def publish(document: Document, out: Path | None, as_json: bool) -> None:
    """Print it and write it. Neither a full disk nor a closed pipe costs the other form of the results."""
    with interrupts():
        try:
            if as_json:
                print(json_text(document), end="")
            else:
                show(document)
        finally:
            if out is not None:
                write(document, out)
                print(f"Wrote {out / 'report.html'}", file=sys.stderr)
