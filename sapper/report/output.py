"""Handing a finished document to the user."""

import sys
from pathlib import Path

from sapper.report.document import Document
from sapper.report.files import json_text, write
from sapper.report.terminal import show


def publish(document: Document, out: Path | None, as_json: bool) -> None:
    """Print it, and then write it: a full disk must not cost the results."""
    if as_json:
        print(json_text(document), end="")
    else:
        show(document)
    if out is not None:
        write(document, out)
        print(f"Wrote {out / 'report.html'}", file=sys.stderr)
