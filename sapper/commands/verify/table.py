"""The rounds in a CSV log of `sapper bots`, also after a spreadsheet has saved it again."""

import csv
import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import NamedTuple, TextIO

from sapper.reports.cells import cell_text
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields

_HEADER = re.compile(r'^(?![\s\[{])(?=.*\bserver[_ ]seed\b)[\w" ]*(?P<delimiter>[,;\t])', re.MULTILINE | re.I)
# Amounts are whole micros, so a mark before three digits groups thousands. `12.000` could be 12, though.
_GROUPED = re.compile(r"\d{1,3}(([,'\s]\d{3})+|(\.\d{3}){2,})")
_TEXTS = ("id", "game", "status", "source")
_AMOUNTS = ("stake", "staked", "payout")
_SEEDS = ("server_seed", "client_seed", "commitment")
_NEEDED = ("game", "options", "settings", "stake", "status", "payout", "moves", *_SEEDS)


class Torn(NamedTuple):
    """A line that can't be read, such as the last of a log whose writer was killed."""

    line: int
    cause: str


def header_in(text: str) -> re.Match[str] | None:
    return _HEADER.search(text)


def read_table(header: re.Match[str], rest: TextIO, name: str) -> Iterator[Fields | Torn]:
    """`header` was found in the start of the file, and `rest` is what follows that."""
    head = header.string
    lines = enumerate(
        chain(io.StringIO(head[header.start() :]), rest), head.count("\n", 0, header.start()) + 1
    )

    def cells(line: str) -> list[str]:
        return [cell_text(cell.strip()) for cell in next(csv.reader([line], delimiter=header["delimiter"]))]

    titles = cells(next(lines)[1])
    columns = [title.lower().replace(" ", "_") for title in titles]
    if missing := [column for column in _NEEDED if column not in columns]:
        raise SapperError(f"{name} is a CSV file without what a check needs: {', '.join(missing)}")
    # Line by line, since a line that was torn inside quotes would swallow those after it.
    for number, line in lines:
        try:
            if any(row := cells(line)) and row != titles:
                yield _round(dict(zip(columns, row, strict=True)))
        except (ValueError, ArithmeticError, RecursionError, csv.Error):
            yield Torn(number, f"line {number} of {name} is not a round, as the log writes one")


def _round(row: dict[str, str]) -> Fields:
    if not row["game"]:
        raise ValueError
    options = dict(pair.split("=") for pair in row["options"].split())
    return {
        **{name: row[name] for name in _TEXTS if row.get(name)},
        **{name: _whole(row[name]) for name in _AMOUNTS if row.get(name)},
        "options": {name: _whole(value) for name, value in options.items()},
        "settings": json.loads(row["settings"] or "{}"),
        "moves": json.loads(row["moves"] or "[]"),
        "proof": {name: row[name] for name in _SEEDS} if row["server_seed"] else None,
    }


def _whole(text: str) -> int:
    number = Decimal(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text)
    if number != number.to_integral_value() or number.adjusted() > 20:
        raise ValueError
    return int(number)
