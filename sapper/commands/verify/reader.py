"""The rounds and receipts in a file, read as they are needed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from sapper.commands.verify.table import Torn, header_in, read_table
from sapper.loading.text_files import open_text
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields

_MAX_DOCUMENT = 256 << 20
_PIECE = 1 << 16
# Files joined with `cat` keep each one's byte order mark.
_GAP = re.compile(r"[\s\ufeff]*")
_BARE_RECEIPT = re.compile(r"eyJ[\w.-]+")
# In JSON Lines, the next line begins a document. In an indented document it doesn't.
_REST_OF_LINE = re.compile(r"[^\n]*(\n+(?=[\[{\ufeff]|eyJ)|\s*\Z)")


class Signed(NamedTuple):
    """A receipt, and the reply that it came in, if that was saved too."""

    receipt: object
    reply: Fields | None = None


def read_file(path: Path, name: str) -> Iterator[Fields | Signed | Torn]:
    with open_text(path) as file:
        head = file.read(_PIECE) + file.readline(_MAX_DOCUMENT)
        if header := header_in(head):
            yield from read_table(header, file, name)
            return
        for line, document in _documents(head, file, name):
            try:
                yield from _unwrap(document)
            except (ValueError, RecursionError):
                raise _no_round(name, line) from None


def _documents(text: str, file: TextIO, name: str) -> Iterator[tuple[int, object]]:
    """Each with the line on which it starts."""
    line, at_end = 1, False
    while not at_end:
        if len(text) > _MAX_DOCUMENT:
            raise SapperError(f"{name} has a JSON document of over {_MAX_DOCUMENT >> 20} MiB: use JSON Lines")
        # Whole lines, so no value is cut in two; and twice as much each time that a document goes on.
        more = file.read(max(_PIECE, min(len(text), _MAX_DOCUMENT - len(text))))
        text, at_end, done = text + more + file.readline(_MAX_DOCUMENT), not more, 0
        while (gap := _GAP.match(text, done)) and (start := gap.end()) < len(text):
            first = line + text.count("\n", done, start)
            try:
                document, done = _decode(text, start)
            except json.JSONDecodeError as error:
                if not at_end and (len(text) > _MAX_DOCUMENT or "\n" not in text[error.pos :].rstrip()):
                    break
                place = f"line {first + text.count(chr(10), start, error.pos)} column {error.colno}"
                cause = f"{name} is not JSON, JSON Lines or a CSV log: {error.msg}: {place}"
                if not (rest := _REST_OF_LINE.match(text, start)):
                    raise SapperError(cause) from None
                document, done = Torn(first, cause), rest.end()
            except (ValueError, RecursionError):
                raise _no_round(name, first) from None
            line = first + text.count("\n", start, done)
            yield first, document
        text = text[done:]


def _number(text: str) -> float:
    """Tools such as pandas write 12 back as 12.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


_JSON = json.JSONDecoder(parse_float=_number)


def _decode(text: str, start: int) -> tuple[object, int]:
    if bare := _BARE_RECEIPT.match(text, start):
        return bare[0], bare.end()
    return _JSON.raw_decode(text, start)


def _unwrap(document: object) -> Iterator[Fields | Signed | Torn]:
    match document:
        case Torn():
            yield document
        case str() if _BARE_RECEIPT.match(document):
            yield Signed(document)
        case list():
            for item in document:
                yield from _unwrap(item)
        case {"receipts": list(receipts), **rest}:
            yield from map(Signed, receipts)
            if rest.get("round") or rest.keys() & {"rounds", "game"}:
                yield from _unwrap(rest)
        case dict() if document.get("receipt") is not None:
            yield Signed(document["receipt"], document)
        case {"event": "feed"}:
            pass
        case {"round": dict(inner)} | {"rounds": list(inner)} | {"reply": dict(inner)}:
            yield from _unwrap(inner)
        case {"ok": _} | {"event": _}:
            pass
        case dict() if "game" in document or "proof" in document:
            yield document
        case _:
            raise ValueError


def _no_round(name: str, line: int) -> SapperError:
    return SapperError(
        f"the JSON that starts on line {line} of {name} is not a round, a receipt, a reply or a list of them"
    )
