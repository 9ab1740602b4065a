"""The figures of a whole server, over all its workers."""

import asyncio
import time
from collections.abc import Iterable, Sequence

import msgspec

from sapper_server.monitoring.figures import Figures, GameFigures
from sapper_server.monitoring.shared_value import SharedValue

TICK_SECONDS = 0.1
_decode = msgspec.json.Decoder(Figures).decode


class Monitor:
    def __init__(self, shared: Sequence[SharedValue], games: Iterable[str]) -> None:
        """Each worker shares its figures in one value, and the first is ours."""
        self._shared = shared
        self.own = Figures(workers=1)
        self.own.games.update({name: GameFigures() for name in games})
        # A worker that replaces another counts on from where that one stopped.
        if left := shared[0].get():
            self.own.add_counts(_decode(left))
        self._ticked_at = time.monotonic()
        self._last_count = (self._ticked_at, self._rounds())

    def tick(self) -> None:
        then, self._ticked_at = self._ticked_at, time.monotonic()
        self.own.loop_lag.observe(max(0, self._ticked_at - then - TICK_SECONDS))
        self._share()

    async def read(self) -> Figures:
        """The whole server's figures, once every worker has had a tick to share its own."""
        if len(self._shared) > 1:
            await asyncio.sleep(1.5 * TICK_SECONDS)
        self._share()
        # No counter falls, whichever worker is asked.
        total = Figures()
        for value in self._shared:
            if text := value.get():
                total.add(_decode(text))
        return total

    def _share(self) -> None:
        own, now = self.own, time.monotonic()
        then, before = self._last_count
        if now - then >= 1:
            self._last_count = (now, self._rounds())
            own.rounds_per_second = (self._last_count[1] - before) / (now - then)
        own.at = now
        self._shared[0].put(msgspec.json.encode(own))

    def _rounds(self) -> int:
        return sum(sum(game.rounds.values()) for game in self.own.games.values())
