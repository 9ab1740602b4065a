"""The figures in Prometheus's format."""

from collections.abc import Iterator, Mapping
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from sapper_engine.protocol.errors import ERROR_CODES
from sapper_engine.rules.round import Status
from sapper_server.monitoring.evidence import Reading
from sapper_server.monitoring.figures import SECONDS_BUCKETS, Figures, Histogram

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def exposition(figures: Figures, readings: Mapping[str, Reading], healthy: bool, replaced: int) -> bytes:
    class Families(Collector):
        def collect(self) -> list[Metric]:
            return [*_of_server(figures, healthy, replaced), *_of_games(figures), *_of_monitor(readings)]

    return generate_latest(Families())


def _of_server(figures: Figures, healthy: bool, replaced: int) -> Iterator[Metric]:
    yield Gauge("sapper_healthy", "1 while /healthz answers 200", healthy)
    yield Gauge("sapper_workers", "Live workers", figures.workers)
    yield Counter("sapper_workers_replaced", "Workers that died or hung, and were replaced", replaced)
    yield Gauge("sapper_connections", "Open WebSockets", figures.connections)
    yield Gauge("sapper_tables", "Tables run by this server", figures.tables)
    errors = Counter("sapper_errors", "Refused requests", labels=["code"])
    # Every series starts at 0, since `rate()` can't see one appear.
    for code in sorted(ERROR_CODES):
        errors.add_metric([code], figures.errors.get(code, 0))
    yield errors
    yield _histogram("sapper_frame_seconds", "From taking a frame up to its reply", figures.latency)
    yield _histogram("sapper_loop_lag_seconds", "How late the event loop's timers ran", figures.loop_lag)


def _of_games(figures: Figures) -> list[Metric]:
    rounds = Counter("sapper_rounds", "Ended rounds", labels=["game", "status"])
    stakes = Counter("sapper_stakes_micros", "Stakes of ended rounds, less refunds", labels=["game"])
    payouts = Counter("sapper_payouts_micros", "Payouts, less refunds", labels=["game"])
    for name, game in figures.games.items():
        for status, count in game.rounds.items():
            if status is not Status.OPEN:
                rounds.add_metric([name, status.value], count)
        stakes.add_metric([name], game.stakes)
        payouts.add_metric([name], game.payouts)
    return [rounds, stakes, payouts]


def _of_monitor(readings: Mapping[str, Reading]) -> list[Metric]:
    rtp = Gauge("sapper_rtp", "The RTP monitor's readings", labels=["game", "kind"])
    alarm = Gauge("sapper_rtp_alarm", "1 once the scored RTP has left its band", labels=["game"])
    for name, reading in readings.items():
        alarm.add_metric([name], reading.alarm)
        values = reading.paid_rtp, reading.expected_rtp, reading.scored_rtp, *(reading.band or (None, None))
        for kind, value in zip(("paid", "expected", "scored", "low", "high"), values, strict=True):
            if value is not None:
                rtp.add_metric([name, kind], value)
    return [rtp, alarm]


def _histogram(name: str, meaning: str, histogram: Histogram) -> Metric:
    bounds = [*map(str, SECONDS_BUCKETS), "+Inf"]
    buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
    return HistogramMetricFamily(name, meaning, buckets, histogram.total)
