"""The figures of a whole server, over all its workers, and its RTP alarm."""

import time
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from sapper_server import log
from sapper_server.errors import Unavailable
from sapper_server.figures import Figures, GameFigures
from sapper_server.store.snapshots import Snapshots
from sapper_server.tasks import within

_decode = msgspec.json.Decoder(Figures).decode


class ShareFigures(msgspec.Struct):
    """Asks a server's workers not to wait for their next beat."""

    server: str


class Monitor:
    def __init__(self, snapshots: Snapshots, server: str, worker: str, games: Iterable[str]) -> None:
        self.own = Figures(workers=1)
        self.own.games.update({name: GameFigures() for name in games})
        self._games = list(self.own.games)
        self._snapshots = snapshots
        self._names = (server, worker)
        self._others: list[bytes] = []
        self._last_count = (time.monotonic(), 0)

    def measure(self, connections: int, tables: int) -> None:
        own, now = self.own, time.monotonic()
        rounds = sum(sum(game.rounds.values()) for game in own.games.values())
        then, before = self._last_count
        if now - then >= 0.5:
            own.rounds_per_second = (rounds - before) / (now - then)
            self._last_count = (now, rounds)
        own.at, own.connections, own.tables = time.time(), connections, tables

    async def combined(self) -> Figures:
        """All workers' figures. Ours are shared before they are shown, so no counter is seen to fall."""
        snapshot = msgspec.json.encode(self.own)
        with suppress(Unavailable):
            self._others = await within(0.5, self._snapshots.exchange(*self._names, snapshot))
        total = Figures()
        for text in (snapshot, *self._others):
            total.add(_decode(text))
        # A voided round can be of a game that only another server offers.
        for name in self._games:
            game = total.games[name]
            if not game.alarm and game.score.alarming(total.alpha):
                game.alarm = self.own.games[name].alarm = True
                log.warning("RTP alarm", game=name, **game.report(total.alpha))
        return total
