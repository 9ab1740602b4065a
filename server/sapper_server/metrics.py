"""The figures in Prometheus's format."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from sapper_engine.rules.round import Status
from sapper_server.figures import SECONDS_BUCKETS, Figures, Histogram

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def exposition(figures: Figures, healthy: bool) -> bytes:
    return generate_latest(_Families(figures, healthy))


class _Families(Collector):
    def __init__(self, figures: Figures, healthy: bool) -> None:
        self._figures = figures
        self._healthy = healthy

    def collect(self) -> Iterator[Metric]:
        figures = self._figures
        yield GaugeMetricFamily("sapper_healthy", "1 while /healthz answers 200", self._healthy)
        yield GaugeMetricFamily("sapper_workers", "Live workers", figures.workers)
        yield GaugeMetricFamily("sapper_connections", "Open WebSockets", figures.connections)
        yield GaugeMetricFamily("sapper_tables", "Tables run by this server", figures.tables)
        errors = CounterMetricFamily("sapper_errors", "Refused requests", labels=["code"])
        for code, count in sorted(figures.errors.items()):
            errors.add_metric([code], count)
        yield errors
        yield _histogram("sapper_frame_seconds", "From taking a frame up to its reply", figures.latency)
        yield _histogram("sapper_loop_lag_seconds", "How late the event loop's timers ran", figures.loop_lag)
        yield from self._money()
        yield from self._monitor()

    def _money(self) -> Iterator[Metric]:
        rounds = CounterMetricFamily("sapper_rounds", "Ended rounds", labels=["game", "status"])
        stakes = CounterMetricFamily(
            "sapper_stakes_micros", "Stakes of ended rounds, less refunds", labels=["game"]
        )
        payouts = CounterMetricFamily("sapper_payouts_micros", "Payouts, less refunds", labels=["game"])
        for name, game in self._figures.games.items():
            for status, count in game.rounds.items():
                if status is not Status.OPEN:
                    rounds.add_metric([name, status.value], count)
            stakes.add_metric([name], game.stakes)
            payouts.add_metric([name], game.payouts)
        yield from (rounds, stakes, payouts)

    def _monitor(self) -> Iterator[Metric]:
        rtp = GaugeMetricFamily("sapper_rtp", "The RTP monitor's readings", labels=["game", "kind"])
        alarm = GaugeMetricFamily(
            "sapper_rtp_alarm", "1 once the scored RTP has left its band", labels=["game"]
        )
        for name, game in self._figures.games.items():
            report = game.report(self._figures.alpha)
            readings = {kind: report[f"{kind}_rtp"] for kind in ("paid", "expected", "scored")}
            readings["low"], readings["high"] = report["band"] or (None, None)
            for kind, value in readings.items():
                if value is not None:
                    rtp.add_metric([name, kind], value)
            alarm.add_metric([name], game.alarm)
        yield from (rtp, alarm)


def _histogram(name: str, meaning: str, histogram: Histogram) -> Metric:
    bounds = [*map(str, SECONDS_BUCKETS), "+Inf"]
    buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
    return HistogramMetricFamily(name, meaning, buckets, histogram.total)
