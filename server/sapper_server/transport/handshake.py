"""The request that turns a connection into a WebSocket (RFC 6455, section 4.2)."""

import base64
import hashlib
import re
from http import HTTPStatus

from sapper_server.transport.http import Request, Response, plain

_VERSION = "13"
_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
# Sixteen bytes in base64.
_KEY = re.compile("[A-Za-z0-9+/]{22}==")


def answer_handshake(request: Request) -> Response:
    """It agrees to no extension and no subprotocol."""
    wants_socket = request.has_token("upgrade", "websocket") and request.has_token("connection", "upgrade")
    if not wants_socket or request.headers.get("sec-websocket-version") != _VERSION:
        refusal = plain(HTTPStatus.UPGRADE_REQUIRED, "This address takes a WebSocket. The game is at /.")
        refusal.headers |= {"Upgrade": "websocket", "Sec-WebSocket-Version": _VERSION}
        return refusal
    key = request.headers.get("sec-websocket-key", "")
    if not _KEY.fullmatch(key):
        return plain(HTTPStatus.BAD_REQUEST, "Sec-WebSocket-Key must be 16 bytes in base64.")
    digest = hashlib.sha1(f"{key}{_SALT}".encode(), usedforsecurity=False).digest()
    accept = base64.b64encode(digest).decode()
    headers = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept}
    return Response(HTTPStatus.SWITCHING_PROTOCOLS, headers)
