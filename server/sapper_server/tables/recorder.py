"""Keeping a hosted table's board in the store, from its first entry to its end."""

import secrets
from functools import partial

from sapper_server.analysis.rtp_monitor import RtpMonitor
from sapper_server.store import Store
from sapper_server.tables.board import Board
from sapper_server.tables.rules import TableRules
from sapper_server.tasks import persistently


class Recorder:
    def __init__(self, store: Store, rtp: RtpMonitor) -> None:
        self._store, self._rtp = store, rtp
        self._progress: object
        self._next_board()

    async def record(self, table: TableRules) -> bool:
        """False if someone else has closed the board, which must then be abandoned."""
        finished, table.finished = table.finished, []
        # Only the first can have been entered.
        if finished and finished[0].record.outcomes and not await self._save(finished[0], closed=True):
            return False
        if finished:
            self._next_board()
        board = table.board
        if table.deadline is None and not board.record.outcomes:
            return True
        progress = len(board.record.outcomes), board.shared and len(board.shared.moves)
        is_saved, self._progress = progress == self._progress, progress
        return is_saved or await self._save(board, closed=False)

    def _next_board(self) -> None:
        # The name of the present board's record.
        self.board = secrets.token_hex(10)
        self._saves = 0
        self._progress = None
        self._named: set[str] = set()

    async def _save(self, board: Board, *, closed: bool) -> bool:
        record = board.record
        record.host = self._store.worker
        newly_named = {*record.outcomes, *record.fallbacks} - self._named
        self._named |= newly_named
        self._saves += 1
        # Giving up would refund a round that has been lost.
        saving = partial(self._store.boards.save, self.board, self._saves, record, newly_named, closed=closed)
        if not await persistently(saving):
            self._next_board()
            return False
        self._rtp.score(board.observed)
        board.observed.clear()
        return True
