"""Which bots sit at which table, and which of their rounds count."""

import math
import secrets
from collections import defaultdict
from collections.abc import Sequence

from sapper_bots.job import Job, Scoreboard
from sapper_engine.errors import SapperError

MAX_SEATS = 8


class Party:
    """The bots at one table. `rows` has each seat's row."""

    def __init__(self, scoreboard: Scoreboard, table: str, rows: Sequence[int]) -> None:
        self.table = table
        self.rows = rows
        self._scoreboard = scoreboard
        self._commitment: str | None = None
        self._plays = False
        self._counted: set[int] = set()

    def plays(self, commitment: str) -> bool:
        """Decided once for each board, so that no bot is left waiting for others who have gone."""
        if commitment != self._commitment:
            self._commitment, self._counted = commitment, set()
            self._plays = any(map(self._scoreboard.has_left, self.rows))
        return self._plays

    def counts(self, row: int) -> bool:
        """Seats on one board share its luck, so a row counts only the first of its seats to enter."""
        if row in self._counted or not self._scoreboard.take_from(row):
            return False
        self._counted.add(row)
        return True


def seat_parties(job: Job, scoreboard: Scoreboard) -> list[Party]:
    """The rows are dealt round the seats. Those with the same options share tables."""
    groups = defaultdict(list)
    for row, (rules, _) in enumerate(job.rows):
        groups[repr(rules.options)].append(row)
    seats = job.seats or min(len(job.rows), MAX_SEATS)
    if job.table is not None:
        if len(groups) > 1 or len(job.rows) > seats:
            raise SapperError(f"{len(job.rows)} rows don't fit {seats} seats on one board")
        return [Party(scoreboard, job.table, [seat % len(job.rows) for seat in range(seats)])]
    parties = []
    for rows in groups.values():
        needed = math.ceil(len(rows) / seats)
        for table in range(max(needed, min(job.connections // seats // len(groups), needed * job.rounds))):
            dealt = [rows[(table * seats + seat) % len(rows)] for seat in range(seats)]
            parties.append(Party(scoreboard, f"bots-{secrets.token_hex(6)}", dealt))
    return parties
