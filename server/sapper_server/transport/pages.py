"""What each address answers, but for the WebSocket's."""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from http import HTTPStatus
from importlib.resources import files
from typing import NamedTuple

import msgspec

from sapper_engine.protocol import asyncapi
from sapper_server.store.signing import Keys
from sapper_server.transport import wallet_cookie
from sapper_server.transport.http import JSON_TYPE, TEXT_TYPE, Request, Response, content, plain
from sapper_server.transport.reports import Reports

_TYPES = {
    "html": "text/html; charset=utf-8",
    "css": "text/css; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "json": JSON_TYPE,
    "svg": "image/svg+xml",
    "ts": TEXT_TYPE,
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors "
)
_JWKS, _ASYNCAPI = "/.well-known/jwks.json", "/asyncapi.json"
# Any site's scripts may read what begins so.
_FOR_ANY_SITE = (_JWKS, _ASYNCAPI, "/client/")


class _File(NamedTuple):
    content_type: str
    body: bytes
    etag: str


class Pages:
    def __init__(self, reports: Reports, keys: Keys, frame_ancestors: Sequence[str]) -> None:
        self._reports = reports
        self._files = {**_shipped_files(), _JWKS: _file(JSON_TYPE, msgspec.json.encode(keys.jwks))}
        self._policy = _POLICY + (" ".join(frame_ancestors) or "'none'")

    async def answer(self, request: Request) -> Response:
        match request.path:
            case "/healthz":
                return self._reports.healthz()
            case "/metrics":
                return await self._reports.metrics()
            case "/status":
                return await self._reports.status()
            case wallet_cookie.PATH:
                return (wallet_cookie.keep if request.method == "PUT" else wallet_cookie.recall)(request)
            case path if path in self._files:
                return self._serve(self._files[path], request)
        return plain(
            HTTPStatus.NOT_FOUND, "There is no such page. The game is at /, and the WebSocket at /ws."
        )

    def _serve(self, file: _File, request: Request) -> Response:
        # A proxy that compresses a file puts `W/` before its tag.
        is_known = file.etag in request.headers.get("if-none-match", "")
        response = content(
            file.content_type, file.body, HTTPStatus.NOT_MODIFIED if is_known else HTTPStatus.OK
        )
        response.headers |= {
            "ETag": file.etag,
            "Content-Security-Policy": self._policy,
            "Referrer-Policy": "no-referrer",
        }
        if request.path.startswith(_FOR_ANY_SITE):
            response.headers["Access-Control-Allow-Origin"] = "*"
        return response


@cache
def _shipped_files() -> dict[str, _File]:
    """By path. No request ever touches the disk, so none can name a file that isn't ours."""
    served = {_ASYNCAPI: _file(JSON_TYPE, msgspec.json.encode(asyncapi.document()))}
    folders = [("", files("sapper_server") / "web")]
    for prefix, folder in folders:
        for item in folder.iterdir():
            stem, _, extension = item.name.rpartition(".")
            if item.is_dir():
                folders.append((f"{prefix}/{item.name}", item))
            elif extension in _TYPES:
                # A page is served without its extension, and the index as its folder.
                name = re.sub("^index$", "", stem) if extension == "html" else item.name
                served[f"{prefix}/{name}"] = _file(_TYPES[extension], item.read_bytes())
    return served


def _file(content_type: str, body: bytes) -> _File:
    return _File(content_type, body, f'"{hashlib.sha256(body).hexdigest()[:16]}"')
