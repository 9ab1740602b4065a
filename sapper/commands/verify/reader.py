"""The rounds in a file of one JSON document or of many, read as they are needed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from sapper.loading.text_files import open_text
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields

_MAX_DOCUMENT = 256 << 20
_PIECE = 1 << 16
# Files joined with `cat` keep each one's byte order mark.
_GAP = re.compile(r"[\s\ufeff]*")


def read_rounds(path: Path, name: str) -> Iterator[Fields]:
    with open_text(path) as file:
        for line, document in _documents(file, name):
            try:
                yield from _unwrap(document)
            except (ValueError, RecursionError):
                raise _no_round(name, line) from None


def _documents(file: TextIO, name: str) -> Iterator[tuple[int, object]]:
    """Each with the line on which it starts."""
    decode = json.JSONDecoder().raw_decode
    text, line, at_end = "", 1, False
    while not at_end:
        if len(text) > _MAX_DOCUMENT:
            raise SapperError(f"{name} has a JSON document of over {_MAX_DOCUMENT >> 20} MiB: use JSON Lines")
        # Whole lines, so no value is cut in two; and twice as much each time that a document goes on.
        more = file.read(max(_PIECE, min(len(text), _MAX_DOCUMENT - len(text)))) + file.readline(
            _MAX_DOCUMENT
        )
        text, at_end, done = text + more, not more, 0
        while (gap := _GAP.match(text, done)) and (start := gap.end()) < len(text):
            first = line + text.count("\n", done, start)
            try:
                document, done = decode(text, start)
            except json.JSONDecodeError as error:
                if not at_end and (len(text) > _MAX_DOCUMENT or not text[error.pos :].strip()):
                    break
                place = f"line {first + text.count(chr(10), start, error.pos)} column {error.colno}"
                raise SapperError(f"{name} is not JSON or JSON Lines: {error.msg}: {place}") from None
            except (ValueError, RecursionError):
                raise _no_round(name, first) from None
            line = first + text.count("\n", start, done)
            yield first, document
        text = text[done:]


def _unwrap(document: object) -> Iterator[Fields]:
    match document:
        case {"round": dict(inner)} | {"rounds": list(inner)}:
            yield from _unwrap(inner)
        case list():
            for item in document:
                yield from _unwrap(item)
        case dict() if "game" in document or "proof" in document:
            yield document
        case _:
            raise ValueError


def _no_round(name: str, line: int) -> SapperError:
    return SapperError(
        f"the JSON that starts on line {line} of {name} is not a round, a list of rounds "
        "or a reply that holds some"
    )
