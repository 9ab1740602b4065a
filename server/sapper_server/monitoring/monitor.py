"""The figures of a whole server, over all its workers, and its RTP alarm."""

import asyncio
import random
import time
from collections.abc import Iterable, Sequence

import msgspec

from sapper_engine.errors import GameError
from sapper_engine.rules.draw import luck
from sapper_engine.statistics.score import Steps
from sapper_server.monitoring import log
from sapper_server.monitoring.evidence import Evidence, Reading, Sums, growth, sums_of
from sapper_server.monitoring.figures import Figures, GameFigures
from sapper_server.monitoring.shared_value import SharedValue

# The chance that honest games ever raise the alarm, between one reset and the next.
FALSE_ALARMS = 0.001
TICK_SECONDS = 0.1
_LUCK = luck(random.SystemRandom())
_decode = msgspec.json.Decoder(Figures).decode


def alpha_among(games: int) -> float:
    """Each game's share of the chance of a false alarm."""
    return FALSE_ALARMS / games


class Monitor:
    def __init__(self, shared: Sequence[SharedValue], games: Iterable[str]) -> None:
        """Each worker shares its figures in one value, and the first is ours."""
        self._shared = shared
        self.own = Figures(workers=1)
        self.own.games.update({name: GameFigures() for name in games})
        # Not every game in `own`: a voided round can be of one that only another server offers.
        self._stored = {name: Evidence(0, {}) for name in self.own.games}
        # A worker that replaces another counts on from where that one stopped.
        if left := shared[0].get():
            self.own.add_counts(_decode(left))
        # How much of `own` the stored evidence has.
        self._handed_in = {name: self.gathered(name) for name in self._stored}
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
        # No counter falls, whichever worker is asked.
        total = Figures()
        for value in self._shared:
            if text := value.get():
                total.add(_decode(text))
        return total

    def readings(self) -> dict[str, Reading]:
        """Of all that the store has, and what this worker has gathered since. It raises any alarm."""
        alpha, readings = alpha_among(len(self._stored)), {}
        for name, more in self.unstored().items():
            evidence = self._stored[name].plus(more.sums)
            readings[name] = evidence.report(alpha)
            if not evidence.alarm and evidence.score.alarming(alpha):
                self.own.games[name].alarms += 1
                readings[name] = readings[name]._replace(alarm=True)
                log.warning("RTP alarm", game=name, **readings[name]._asdict())
        return readings

    def unstored(self) -> dict[str, Evidence]:
        self._score_repeats()
        return {
            name: Evidence(stored.since, growth(self._handed_in[name], self.gathered(name)))
            for name, stored in self._stored.items()
        }

    def gathered(self, name: str) -> Sums:
        return sums_of(self.own.games[name])

    def note_stored(self, name: str, gathered: Sums, stored: Evidence) -> None:
        """The store has what we had `gathered`. After a reset, no alarm from before may follow."""
        was_reset = self._stored[name].since not in (0, stored.since)
        self._handed_in[name], self._stored[name] = self.gathered(name) if was_reset else gathered, stored

    def _follow(self, steps: Steps, times: int) -> bool:
        try:
            return self.own.games[steps[0].name].score.follow(steps, _LUCK, times)
        except GameError as error:
            log.seldom("a game has a mistake", detail=str(error))
            return False

    def _score_repeats(self) -> None:
        for steps, count in self._repeats.items():
            if count:
                self._follow(steps, count)
        self._repeats.clear()

    def _share(self) -> None:
        self._score_repeats()
        own, now = self.own, time.monotonic()
        then, before = self._last_count
        if now - then >= 1:
            self._last_count = (now, self._rounds())
            own.rounds_per_second = (self._last_count[1] - before) / (now - then)
        own.at = now
        self._shared[0].put(msgspec.json.encode(own))

    def _rounds(self) -> int:
        return sum(sum(game.rounds.values()) for game in self.own.games.values())
