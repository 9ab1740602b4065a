"""A server's address, as people type it."""

from urllib.parse import urlsplit

from websockets.exceptions import InvalidURI
from websockets.uri import parse_uri

from sapper_engine.errors import SapperError, quoted
from sapper_engine.protocol import DEFAULT_PORT

LOCAL_URL = f"ws://127.0.0.1:{DEFAULT_PORT}/ws"
_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}


def socket_url(typed: str) -> str:
    """The WebSocket's address, from that or from the page's: `host:8765`, `https://host/sapper/` or `wss://…/ws`."""
    text = typed.strip()
    try:
        parts = urlsplit(text if "://" in text else f"ws://{text}")
        path = parts.path.removesuffix("/index.html").rstrip("/")
        is_socket = path.endswith("/ws") or (path and text.startswith(("ws://", "wss://")))
        url = parts._replace(
            scheme=_SCHEMES[parts.scheme], path=path if is_socket else f"{path}/ws", fragment=""
        ).geturl()
        parse_uri(url).host.encode("idna")
    except (KeyError, ValueError, InvalidURI):
        raise SapperError(f"{quoted(typed)} is not a server's address, such as ws://127.0.0.1:8765") from None
    return url


def server_name(typed: str) -> str:
    """One spelling for the ways in which a server's address is typed, without any login."""
    parts = urlsplit(socket_url(typed))
    host = (
        parts.netloc.rpartition("@")[2]
        .lower()
        .replace("localhost:", "127.0.0.1:", parts.hostname == "localhost")
    )
    return f"{parts.scheme}://{host}{parts.path}"
