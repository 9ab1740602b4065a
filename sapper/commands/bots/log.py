"""Every round of a run, written as it ends."""

import csv
import io
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sapper.commands.line_file import LineFile
from sapper.reports.cells import csv_cell
from sapper_bots.referee.checks import claimed_moves, read_round
from sapper_bots.runner.job import Job
from sapper_bots.runner.scoreboard import OnRound, PassedRound
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Rules

_COLUMNS = (
    "ended_at", "wallet", "id", "game", "options", "policy", "stake", "status", "payout", "balance",
    "server_seed", "client_seed", "commitment", "settings", "source", "staked", "moves",
)  # fmt: skip


@contextmanager
def round_log(path: Path, job: Job) -> Iterator[OnRound]:
    """It adds to a file that is there: JSON Lines, or a flat table if the name ends in `.csv`."""
    is_table = path.suffix.lower() == ".csv"

    def log(passed: PassedRound) -> None:
        policy = None if passed.row is None else job.rows[passed.row][1].name
        fields = passed.round | {"wallet": passed.wallet, "policy": policy, "balance": passed.balance}
        fields["ended_at"] = time.time_ns() // 1_000_000
        if is_table:
            flat = _flat(fields, job.rows[0][0])
            file.add(_csv_line([csv_cell(flat.get(name)) for name in columns]))
        else:
            kept = {name: value for name, value in fields.items() if name not in ("scene", "lead_up")}
            kept |= {"receipts": passed.receipts} if passed.receipts else {}
            file.add(json.dumps(kept, default=repr, skipkeys=True))

    with LineFile(path, "the log") as file:
        columns = _columns_of(file) if is_table else ()
        yield log


def _columns_of(file: LineFile) -> Sequence[str]:
    """A table that is there keeps its order of columns, and gains those that it lacks."""
    if not file.first_line:
        file.add(_csv_line(_COLUMNS))
        return _COLUMNS
    columns = next(csv.reader([file.first_line]))
    if "server_seed" not in columns:
        raise SapperError(
            f"{file.path} is no log of rounds with commas between its cells: give --log a new file"
        )
    if missing := [name for name in _COLUMNS if name not in columns]:
        file.replace_first_line(",".join([file.first_line, *missing]))
    return [*columns, *missing]


def _flat(fields: Fields, rules: Rules) -> Fields:
    moves = claimed_moves(rules.variant.rules(fields["options"], fields["stake"]), read_round(fields))
    return {
        **(fields.get("proof") or {}),
        **fields,
        "ended_at": datetime.fromtimestamp(fields["ended_at"] / 1000, UTC).isoformat(timespec="milliseconds"),
        "settings": json.dumps(fields.get("settings"), separators=(",", ":")),
        "moves": json.dumps(moves, separators=(",", ":")),
    }


def _csv_line(cells: Sequence[object]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="").writerow(cells)
    return text.getvalue()
