"""What a server says of itself: /healthz, /status and /metrics."""

import asyncio
import time
from collections.abc import Callable, Mapping
from http import HTTPStatus

import msgspec

from sapper_server.monitoring import metrics
from sapper_server.monitoring.evidence import Reading
from sapper_server.monitoring.figures import Figures
from sapper_server.monitoring.incidents import Outage, Replacements
from sapper_server.monitoring.monitor import Monitor
from sapper_server.store.health import Health
from sapper_server.transport.http import Response, as_json, content

# Between two reports, so that asking for many leaves play most of the worker.
_REST_SECONDS = 0.005


class Reports:
    def __init__(
        self,
        health: Callable[[], Health],
        monitor: Monitor,
        readings: Callable[[], Mapping[str, Reading]],
        games: Callable[[], Mapping[str, object]],
        replacements: Replacements | None = None,
    ) -> None:
        """`games` gives what /status says of each game."""
        self._health = health
        self._monitor = monitor
        self._readings = readings
        self._games = games
        self._replacements = replacements or Replacements()
        self._last_outage: Outage | None = None
        self._is_out = False
        self._turn = asyncio.Lock()

    def watch_health(self) -> None:
        """Called about once a second, so that an outage is still known when it is over."""
        health, now, last = self._health(), time.time(), self._last_outage
        was_out, self._is_out = self._is_out, health.status in ("unavailable", "full")
        if self._is_out:
            began = last.at if last and was_out else now
            self._last_outage = Outage(began, round(now - began, 1), health.cause or "Redis is out of memory")

    def healthz(self) -> Response:
        health = self._health()
        status = HTTPStatus.OK if health.can_serve else HTTPStatus.SERVICE_UNAVAILABLE
        return as_json(health.describe(), status)

    async def metrics(self) -> Response:
        figures, replaced = await self._figures(), self._replacements.read().workers_replaced
        body = metrics.exposition(figures, self._readings(), self._health().can_serve, replaced)
        return content(metrics.CONTENT_TYPE, body)

    async def status(self) -> Response:
        figures = await self._figures()
        gauges = ("workers", "connections", "tables", "rounds_per_second")
        return as_json(
            {
                **self._health().describe(),
                **{name: getattr(figures, name) for name in gauges},
                **msgspec.structs.asdict(self._replacements.read()),
                "last_outage": self._last_outage,
                "games": self._games(),
            }
        )

    async def _figures(self) -> Figures:
        figures = await self._monitor.read()
        async with self._turn:
            await asyncio.sleep(_REST_SECONDS)
        return figures
