"""Every round of a run, written as it ends."""

import csv
import io
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sapper.loading.text_files import attempting
from sapper.reports.files import csv_cell
from sapper_bots.runner.scoreboard import Receipt
from sapper_engine.rules.contract import Fields

_COLUMNS = (
    "ended_at", "wallet", "id", "game", "options", "policy", "stake", "status", "payout", "balance",
    "server_seed", "client_seed", "commitment",
)  # fmt: skip


@contextmanager
def round_log(path: Path, policies: Sequence[str]) -> Iterator[Callable[[Receipt], None]]:
    """It adds to a file that is there: JSON Lines, or a flat table if the name ends in `.csv`."""
    is_table = path.suffix.lower() == ".csv"

    def write(line: str) -> None:
        with attempting(f"write the log to {path}"):
            data = line.encode(errors="replace")
            while data:
                data = data[file.write(data) :]

    def log(receipt: Receipt) -> None:
        policy = None if receipt.row is None else policies[receipt.row]
        fields = receipt.round | {"wallet": receipt.wallet, "policy": policy, "balance": receipt.balance}
        fields["ended_at"] = time.time_ns() // 1_000_000
        write(
            _csv_line(_flat(fields)) if is_table else json.dumps(fields, default=repr, skipkeys=True) + "\n"
        )

    with attempting(f"write the log to {path}"):
        # Unbuffered, so that others can follow it, and a bot that is killed loses no round.
        file = path.open("ab", buffering=0)
    with file:
        if is_table and not path.stat().st_size:
            write(_csv_line(_COLUMNS))
        yield log


def _flat(fields: Fields) -> list[object]:
    when = datetime.fromtimestamp(fields["ended_at"] / 1000, UTC).isoformat(timespec="milliseconds")
    flat = (fields.get("proof") or {}) | fields | {"ended_at": when}
    return [csv_cell(flat.get(name)) for name in _COLUMNS]


def _csv_line(cells: Sequence[object]) -> str:
    csv.writer(text := io.StringIO()).writerow(cells)
    return text.getvalue()
