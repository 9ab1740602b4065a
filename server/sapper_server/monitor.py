"""The figures of a whole server, over all its workers, and its RTP alarm."""

import time
from collections.abc import Iterable, Sequence

import msgspec

from sapper_server import log
from sapper_server.figures import Figures, GameFigures
from sapper_server.shelf import Shelf

_decode = msgspec.json.Decoder(Figures).decode


class Monitor:
    def __init__(self, shelves: Sequence[Shelf], games: Iterable[str]) -> None:
        """There is a shelf for each worker, and the first is ours."""
        self._shelves = shelves
        self.own = Figures(workers=1)
        self.own.games.update({name: GameFigures() for name in games})
        self._games = list(self.own.games)
        # A worker that replaces another counts on from where that one stopped.
        if left := shelves[0].get():
            self.own.add_counts(_decode(left))
        self._last_count = (time.monotonic(), self._rounds())

    def share(self, tables: int) -> None:
        own, now = self.own, time.monotonic()
        then, before = self._last_count
        if now - then >= 1:
            self._last_count = (now, self._rounds())
            own.rounds_per_second = (self._last_count[1] - before) / (now - then)
        own.at, own.tables = now, tables
        self._shelves[0].put(msgspec.json.encode(own))

    def combined(self) -> Figures:
        """Only what has been shared, so that no counter is seen to fall, whichever worker is asked."""
        total = Figures()
        for shelf in self._shelves:
            if shared := shelf.get():
                total.add(_decode(shared))
        # A voided round can be of a game that only another server offers.
        for name in self._games:
            game = total.games[name]
            if not game.alarm and game.score.alarming(total.alpha):
                game.alarm = self.own.games[name].alarm = True
                log.warning("RTP alarm", game=name, **game.report(total.alpha))
        return total

    def _rounds(self) -> int:
        return sum(sum(game.rounds.values()) for game in self.own.games.values())
