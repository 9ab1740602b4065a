"""A second home for the page's wallet tokens.

Safari erases what a script has stored after a week without a visit, but spares a cookie that a server has
set. So the page hands us a short text, which goes back to the browser as a cookie. We keep nothing.
"""

import base64
import re
from contextlib import suppress
from http import HTTPStatus

from sapper_server.transport.http import TEXT_TYPE, Request, Response, content

# With no Path of its own, the cookie is sent only within this one's folder, under any proxy's prefix.
PATH = "/wallet/keys"
# A cookie holds 4,096 bytes, and nginx takes as much for all the headers of a response.
MOST_BYTES = 2_800
# No browser keeps a cookie longer.
_SECONDS = 400 * 86_400
_PRIVATE = {"Cache-Control": "no-store"}


def keep(request: Request) -> Response:
    """An empty text removes the cookie."""
    value = base64.urlsafe_b64encode(request.body).decode()
    cookie = f"{_name(request)}={value}; Max-Age={_SECONDS if value else 0}; HttpOnly; SameSite=Strict"
    if request.headers.get("origin", "").startswith("https:"):
        cookie += "; Secure"
    return Response(HTTPStatus.NO_CONTENT, {**_PRIVATE, "Set-Cookie": cookie})


def recall(request: Request) -> Response:
    if found := re.search(rf"(?:^|[;,] *){_name(request)}=([\w=-]+)", request.headers.get("cookie", "")):
        with suppress(ValueError):
            response = content(TEXT_TYPE, base64.urlsafe_b64decode(found[1]))
            response.headers |= {**_PRIVATE, "Cross-Origin-Resource-Policy": "same-origin"}
            return response
    return Response(HTTPStatus.NO_CONTENT, dict(_PRIVATE))


def _name(request: Request) -> str:
    """Browsers share a host's cookies among its ports, and each port may have a store of its own."""
    port = re.search(r":([0-9]{1,5})$", request.headers.get("host", ""))
    return f"sapper-wallets-{port[1]}" if port else "sapper-wallets"
