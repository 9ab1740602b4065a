"""Plain HTTP: health, metrics, and the browser client's files."""

import re
from functools import cache
from http import HTTPStatus
from importlib.resources import files
from typing import TYPE_CHECKING

import msgspec
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from sapper_server import log, metrics

if TYPE_CHECKING:
    from sapper_server.worker import Worker

_TYPES = {
    "html": "text/html; charset=utf-8",
    "css": "text/css; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "json": "application/json",
    "svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


async def page(worker: "Worker", path: str) -> Response:
    if path == "/healthz":
        health = worker.health()
        return _json(health.describe(), HTTPStatus.OK if health.can_serve else HTTPStatus.SERVICE_UNAVAILABLE)
    if path == "/metrics":
        body = metrics.exposition(await worker.figures(), worker.health().can_serve)
        return _response(HTTPStatus.OK, metrics.CONTENT_TYPE, body)
    if path == "/status":
        figures = await worker.figures()
        return _json(
            {
                **worker.health().describe(),
                "workers": figures.workers,
                "connections": figures.connections,
                "tables": figures.tables,
                "rounds_per_second": figures.rounds_per_second,
                "games": {
                    name: {
                        **figures.games[name].report(figures.alpha),
                        "estimated": game.usual.estimate is not None,
                        "stopped": name in worker.offer.stopped,
                    }
                    for name, game in worker.games.items()
                },
            }
        )
    if path in _client_files():
        return _response(HTTPStatus.OK, *_client_files()[path])
    return plain(HTTPStatus.NOT_FOUND, "There is no such page. The game is at /, and the WebSocket at /ws.")


def refuse_socket(worker: "Worker", request: Request) -> Response | None:
    """Why a request may not become a WebSocket, if it may not."""
    origin, host = (", ".join(request.headers.get_all(name)) or None for name in ("Origin", "Host"))
    if request.method != "GET":
        return plain(HTTPStatus.METHOD_NOT_ALLOWED, "Pages take GET or HEAD, and the WebSocket takes GET.")
    if fault := worker.admission.origin_fault(origin, host):
        # A browser hides this answer from its page, so only the log can tell the operator.
        log.seldom("origin refused", detail=fault)
        return plain(HTTPStatus.FORBIDDEN, fault)
    if len(worker.sessions) >= worker.limits.connections:
        return plain(HTTPStatus.SERVICE_UNAVAILABLE, "The server has all the connections that it takes.")
    return None


def plain(status: HTTPStatus, text: str) -> Response:
    return _response(status, "text/plain; charset=utf-8", f"{text}\n".encode())


@cache
def _client_files() -> dict[str, tuple[str, bytes]]:
    """By path. No request ever touches the disk, so none can name a file that isn't ours."""
    served = {}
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
    return served


def _json(document: object, status: HTTPStatus = HTTPStatus.OK) -> Response:
    return _response(status, _TYPES["json"], msgspec.json.encode(document))


def _response(status: HTTPStatus, content_type: str, body: bytes) -> Response:
    headers = {
        "Content-Type": content_type,
        "Content-Length": str(len(body)),
        "Connection": "close",
        "Cache-Control": "no-cache",
        "Content-Security-Policy": _POLICY,
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
    }
    return Response(status.value, status.phrase, Headers(headers), body)
