"""The RTP monitor: whether live play returns what the maths says, and whether it shows an edge."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sapper_engine.errors import Refused
from sapper_engine.rules.contract import Fields
from sapper_engine.statistics.score import Steps
from sapper_server.analysis import scoring
from sapper_server.analysis.edge_evidence import shows_edge
from sapper_server.analysis.offer import Offer
from sapper_server.analysis.scoring import Observed, Packed, Scored
from sapper_server.analysis.scoring import observe as observe
from sapper_server.monitoring import log
from sapper_server.monitoring.evidence import Evidence, Reading, add, alpha_among
from sapper_server.monitoring.figures import Figures
from sapper_server.store import Store
from sapper_server.store.books.evidence import PooledEvidence
from sapper_server.store.books.games import Stop
from sapper_server.store.books.ledger import Damaged

# Equal rounds of one tick are scored together, and so many of their states in a pass of the loop.
_TICK_SECONDS, _AT_ONCE = 0.25, 128
# Replays that wait for the pool, and how many go in one job.
_BACKLOG, _BATCH = 100_000, 2_000
_SCORING_SECONDS = 120


class RtpMonitor:
    def __init__(self, offer: Offer, store: Store, figures: Figures) -> None:
        self._offer, self._tasks, self._figures = offer, store.tasks, figures
        self._evidence = PooledEvidence(store.client, store.worker, offer.versions)
        # One process does all the scoring, so that it remembers the chances that it has worked out.
        self._pool = offer.pool.beside(1, _SCORING_SECONDS)
        self._alpha = alpha_among(len(offer.variants))
        self._observed: list[Observed] = []
        self._unscored = Counter[Steps]()
        self._backlog: list[Packed] = []
        self._replaying, self._exchanging = asyncio.Lock(), asyncio.Lock()
        self._counted = {name: figures.games[name].sums() for name in offer.variants}

    async def start(self) -> None:
        self._tasks.every(_TICK_SECONDS, self._score_observed)
        self._tasks.every(_TICK_SECONDS, self._score_backlog)
        self._tasks.every(1, self.exchange)
        await self.exchange()

    def score(self, observed: Iterable[Observed]) -> None:
        """Only what Redis has, since anyone can read the readings."""
        self._observed += observed

    async def catch_up(self) -> None:
        await self._score_observed()
        await self._score_backlog()
        await self.exchange()

    def readings(self) -> dict[str, Reading]:
        """Of all that the store has, and what this worker has gathered since."""
        return {name: evidence.report(self._alpha) for name, evidence in self._gather().items()}

    def status(self) -> dict[str, Fields]:
        offer, found = self._offer, {}
        for name, evidence in self._gather().items():
            reading, stop = evidence.report(self._alpha), offer.stopped.get(name)
            found[name] = reading._asdict() | {
                "verdict": reading.verdict,
                "rounds_needed": evidence.rounds_needed(self._alpha),
                "estimated": offer.variants[name].usual.estimate is not None,
                "stopped": stop is not None,
                "stopped_because": stop.because if stop else None,
                "refused": offer.refused[name],
            }
        return found

    async def exchange(self) -> None:
        """Pool the evidence with that of all other workers, and close a game in which it shows an edge."""
        async with self._exchanging:
            self._gather()
            try:
                stored = await self._evidence.exchange()
            except Damaged as damage:
                log.seldom(str(damage))
                return
        for name in self._offer.doubtful:
            if shows_edge(stored[name].sums, self._alpha):
                rounds = int(stored[name].score.rounds)
                self._offer.close(name, Stop("edge", f"players have won beyond luck in {rounds:,} rounds"))

    def _gather(self) -> dict[str, Evidence]:
        """It raises any alarm."""
        self._score_some()
        found = {}
        for name, before in self._counted.items():
            after = self._counted[name] = self._figures.games[name].sums()
            self._evidence.gather(name, add(after, before, -1))
            evidence = self._evidence.total(name)
            if not evidence.alarm and evidence.score.alarming(self._alpha):
                self._evidence.gather(name, {"alarms": 1})
                evidence = self._evidence.total(name)
                log.warning("RTP alarm", game=name, **evidence.report(self._alpha)._asdict())
            found[name] = evidence
        return found

    async def _score_observed(self) -> None:
        self._score_some()
        while self._unscored:
            await asyncio.sleep(0)
            self._score_some()

    def _some_steps(self) -> Iterator[tuple[Steps, int]]:
        """Not all at once, or a flood of long rounds would hold every player up."""
        room = _AT_ONCE
        while self._unscored and room > 0:
            steps, times = self._unscored.popitem()
            room -= len(steps[1])
            # A resumed round may be of a game that another server offers.
            if self._offer.has(steps[0].variant):
                yield steps, times

    def _score_some(self) -> None:
        (steps, replays), self._observed = scoring.split(Counter(self._observed)), []
        self._unscored.update(steps)
        self._note(scoring.score(self._some_steps(), self._offer.doubtful))
        if len(self._backlog) > _BACKLOG:
            log.seldom("the RTP monitor can't keep up, and skips some moves")
            return
        self._backlog += [
            (rules.name, rules.options, rules.stake, seeds, moves, since)
            for rules, seeds, moves, since in replays
            if self._offer.has(rules.variant)
        ]

    async def _score_backlog(self) -> None:
        async with self._replaying:
            for _ in range(0, len(self._backlog), _BATCH):
                batch, self._backlog = self._backlog[:_BATCH], self._backlog[_BATCH:]
                # The pool has logged it.
                with suppress(Refused):
                    self._note(await self._pool.run(self, scoring.score_replays, batch, self._offer.doubtful))

    def _note(self, scored: Scored) -> None:
        for name, sums in scored.sums.items():
            self._evidence.gather(name, sums)
        for name, mistake in scored.mistakes.items():
            self._offer.close(name, Stop("mistake", mistake))
