"""What a worker counts, and how the counts of a server's workers add up."""

import time
from bisect import bisect_left
from collections import Counter, defaultdict

import msgspec

from sapper_engine.protocol.errors import ERROR_CODES
from sapper_engine.rules.round import REFUNDED, Status

SECONDS_BUCKETS = (1e-4, 2.5e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
# A worker that has not reported for this long has no connections any more.
_STALE_SECONDS = 5


class Histogram(msgspec.Struct):
    counts: list[int] = msgspec.field(default_factory=lambda: [0] * (len(SECONDS_BUCKETS) + 1))
    total: float = 0

    def observe(self, seconds: float) -> None:
        self.counts[bisect_left(SECONDS_BUCKETS, seconds)] += 1
        self.total += seconds

    def add(self, other: "Histogram") -> None:
        self.counts = [mine + theirs for mine, theirs in zip(self.counts, other.counts, strict=True)]
        self.total += other.total


class GameFigures(msgspec.Struct):
    rounds: dict[Status, int] = msgspec.field(default_factory=lambda: dict.fromkeys(Status, 0))
    # Of ended rounds that were not refunded.
    stakes: int = 0
    payouts: int = 0

    def sums(self) -> dict[str, float]:
        """As the RTP monitor keeps them."""
        return {"ended": sum(self.rounds.values()), "stakes": self.stakes, "payouts": self.payouts}

    def add(self, other: "GameFigures") -> None:
        for status, count in other.rounds.items():
            self.rounds[status] += count
        self.stakes += other.stakes
        self.payouts += other.payouts


class Figures(msgspec.Struct):
    games: dict[str, GameFigures] = msgspec.field(default_factory=lambda: defaultdict(GameFigures))
    # Each is there from the start, since Prometheus can't see a series rise from nothing.
    errors: dict[str, int] = msgspec.field(default_factory=lambda: Counter(dict.fromkeys(ERROR_CODES, 0)))
    latency: Histogram = msgspec.field(default_factory=Histogram)
    loop_lag: Histogram = msgspec.field(default_factory=Histogram)
    # These hold as of `at`, by the machine's monotonic clock.
    at: float = 0
    workers: int = 0
    connections: int = 0
    tables: int = 0
    rounds_per_second: float = 0

    def count_round(self, game: str, status: Status, staked: int, payout: int, rounds: int = 1) -> None:
        """For several `rounds`, the amounts are their sums."""
        figures = self.games[game]
        figures.rounds[status] += rounds
        if status not in REFUNDED:
            figures.stakes += staked
            figures.payouts += payout

    def add_counts(self, other: "Figures") -> None:
        for name, game in other.games.items():
            self.games[name].add(game)
        for code, count in other.errors.items():
            self.errors[code] += count
        self.latency.add(other.latency)
        self.loop_lag.add(other.loop_lag)

    def add(self, other: "Figures") -> None:
        self.add_counts(other)
        if time.monotonic() - other.at < _STALE_SECONDS:
            self.workers += other.workers
            self.connections += other.connections
            self.tables += other.tables
            self.rounds_per_second += other.rounds_per_second
