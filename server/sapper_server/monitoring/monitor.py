"""The figures of a whole server, over all its workers, and its RTP alarm."""

import asyncio
import random
import time
from collections.abc import Iterable, Sequence

import msgspec

from sapper_engine.errors import GameError
from sapper_engine.maths.score import Steps
from sapper_engine.rules.draw import luck
from sapper_server.monitoring import log
from sapper_server.monitoring.figures import Figures, GameFigures
from sapper_server.monitoring.shared_value import SharedValue

TICK_SECONDS = 0.1
_LUCK = luck(random.SystemRandom())
_decode = msgspec.json.Decoder(Figures).decode


class Monitor:
    def __init__(self, shared: Sequence[SharedValue], games: Iterable[str]) -> None:
        """Each worker shares its figures in one value, and the first is ours."""
        self._shared = shared
        self.own = Figures(workers=1)
        self.own.games.update({name: GameFigures() for name in games})
        self._games = list(self.own.games)
        # A worker that replaces another counts on from where that one stopped.
        if left := shared[0].get():
            self.own.add_counts(_decode(left))
        # Steps that were scored in this tick, and how often each has come again.
        self._repeats: dict[Steps, int] = {}
        self._ticked_at = time.monotonic()
        self._last_count = (self._ticked_at, self._rounds())

    def score(self, taken: Iterable[Steps]) -> None:
        repeats = self._repeats
        for steps in taken:
            if (count := repeats.get(steps)) is not None:
                repeats[steps] = count + 1
            elif self._follow(steps, 1):
                repeats[steps] = 0

    def tick(self) -> None:
        then, self._ticked_at = self._ticked_at, time.monotonic()
        self.own.loop_lag.observe(max(0, self._ticked_at - then - TICK_SECONDS))
        self._share()

    async def read(self) -> Figures:
        """The whole server's figures, once every worker has had a tick to share its own."""
        if len(self._shared) > 1:
            await asyncio.sleep(1.5 * TICK_SECONDS)
        self._share()
        return self.combine()

    def _follow(self, steps: Steps, times: int) -> bool:
        try:
            return self.own.games[steps[0].name].score.follow(steps, _LUCK, times)
        except GameError as error:
            log.seldom("a game has a mistake", detail=str(error))
            return False

    def _share(self) -> None:
        for steps, count in self._repeats.items():
            if count:
                self._follow(steps, count)
        self._repeats.clear()
        own, now = self.own, time.monotonic()
        then, before = self._last_count
        if now - then >= 1:
            self._last_count = (now, self._rounds())
            own.rounds_per_second = (self._last_count[1] - before) / (now - then)
        own.at = now
        self._shared[0].put(msgspec.json.encode(own))

    def combine(self) -> Figures:
        """Add up what has been shared, and raise any alarm. No counter falls, whichever worker is asked."""
        total = Figures()
        for value in self._shared:
            if text := value.get():
                total.add(_decode(text))
        # A voided round can be of a game that only another server offers.
        for name in self._games:
            game = total.games[name]
            if not game.alarm and game.score.alarming(total.alpha):
                game.alarm = self.own.games[name].alarm = True
                log.warning("RTP alarm", game=name, **game.report(total.alpha)._asdict())
        return total

    def _rounds(self) -> int:
        return sum(sum(game.rounds.values()) for game in self.own.games.values())
