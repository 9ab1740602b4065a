"""Plain HTTP: health, metrics, the AsyncAPI document, and the browser client's files."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from importlib.resources import files
from typing import NamedTuple

import msgspec
from websockets.datastructures import Headers
from websockets.http11 import Response

from sapper_engine.protocol import asyncapi
from sapper_server.monitoring import metrics
from sapper_server.monitoring.figures import Figures
from sapper_server.monitoring.monitor import Monitor
from sapper_server.play.offer import Offer
from sapper_server.store.health import Health
from sapper_server.tasks import Tasks

_TYPES = {
    "html": "text/html; charset=utf-8",
    "css": "text/css; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "json": "application/json",
    "svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors "
)


class _File(NamedTuple):
    content_type: str
    body: bytes
    etag: str


@dataclass
class Pages:
    health: Callable[[], Health]
    monitor: Monitor
    offer: Offer
    tasks: Tasks
    frame_ancestors: Sequence[str]

    async def get(self, path: str, cached: str) -> Response:
        """`cached` has the tags of the client's own copies. Only futures are awaited, for the scheduler."""
        if path == "/healthz":
            health = self.health()
            return _json(
                health.describe(), HTTPStatus.OK if health.can_serve else HTTPStatus.SERVICE_UNAVAILABLE
            )
        if path == "/metrics":
            figures = await self.tasks.spawn(self.monitor.read())
            body = metrics.exposition(figures, self.monitor.readings(), self.health().can_serve)
            return _response(HTTPStatus.OK, metrics.CONTENT_TYPE, body)
        if path == "/status":
            return self._status(await self.tasks.spawn(self.monitor.read()))
        if file := _files().get(path):
            # A proxy that compresses a file puts `W/` before its tag.
            status = HTTPStatus.NOT_MODIFIED if file.etag in cached else HTTPStatus.OK
            response = _response(status, file.content_type, file.body, self.frame_ancestors)
            response.headers["ETag"] = file.etag
            return response
        return plain(
            HTTPStatus.NOT_FOUND, "There is no such page. The game is at /, and the WebSocket at /ws."
        )

    def _status(self, figures: Figures) -> Response:
        gauges = {
            name: getattr(figures, name) for name in ("workers", "connections", "tables", "rounds_per_second")
        }
        readings = self.monitor.readings()
        games = {
            name: readings[name]._asdict()
            | {"estimated": game.usual.estimate is not None, "stopped": name in self.offer.stopped}
            for name, game in self.offer.variants.items()
        }
        return _json({**self.health().describe(), **gauges, "games": games})


def plain(status: HTTPStatus, text: str) -> Response:
    return _response(status, "text/plain; charset=utf-8", f"{text}\n".encode())


@cache
def _files() -> dict[str, _File]:
    """By path. No request ever touches the disk, so none can name a file that isn't ours."""
    served = {"/asyncapi.json": (_TYPES["json"], msgspec.json.encode(asyncapi.document()))}
    folders = [("", files("sapper_server") / "web")]
    for prefix, folder in folders:
        for item in folder.iterdir():
            stem, _, extension = item.name.rpartition(".")
            if item.is_dir():
                folders.append((f"{prefix}/{item.name}", item))
            elif extension in _TYPES:
                # A page is served without its extension, and the index as its folder.
                name = re.sub("^index$", "", stem) if extension == "html" else item.name
                served[f"{prefix}/{name}"] = (_TYPES[extension], item.read_bytes())
    return {
        path: _File(content_type, body, f'"{hashlib.sha256(body).hexdigest()[:16]}"')
        for path, (content_type, body) in served.items()
    }


def _json(document: object, status: HTTPStatus = HTTPStatus.OK) -> Response:
    return _response(status, _TYPES["json"], msgspec.json.encode(document))


def _response(status: HTTPStatus, content_type: str, body: bytes, framed_by: Sequence[str] = ()) -> Response:
    headers = {
        "Content-Type": content_type,
        "Content-Length": str(len(body)),
        "Cache-Control": "no-cache",
        "Content-Security-Policy": _POLICY + (" ".join(framed_by) or "'none'"),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
    }
    return Response(
        status.value, status.phrase, Headers(headers), b"" if status is HTTPStatus.NOT_MODIFIED else body
    )
