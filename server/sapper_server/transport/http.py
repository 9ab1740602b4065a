"""An HTTP request and its response, as the rest of the transport sees them."""

from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

import h11
import msgspec

JSON_TYPE, TEXT_TYPE = "application/json", "text/plain; charset=utf-8"


@dataclass
class Request:
    method: str
    path: str
    # By their names in lower case. The values of a repeated header are joined by commas.
    headers: dict[str, str]
    body: bytes = b""

    @classmethod
    def of(cls, head: h11.Request) -> "Request":
        values: dict[str, list[str]] = {}
        for name, value in head.headers:
            values.setdefault(name.decode(), []).append(value.decode("latin-1"))
        headers = {name: ", ".join(each) for name, each in values.items()}
        path = head.target.decode().partition("?")[0]
        if path.lower().startswith(("http://", "https://")):
            try:
                target = urlsplit(path)
            except ValueError:
                raise h11.RemoteProtocolError("its target can't be read") from None
            path, headers["host"] = target.path or "/", target.netloc
        return cls(head.method.decode(), path, headers)

    def has_token(self, header: str, token: str) -> bool:
        return token in map(str.strip, self.headers.get(header, "").lower().split(","))


@dataclass
class Response:
    status: HTTPStatus
    headers: dict[str, str]
    body: bytes = b""


def content(content_type: str, body: bytes, status: HTTPStatus = HTTPStatus.OK) -> Response:
    headers = {
        "Content-Type": content_type,
        "Cache-Control": "no-cache",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status, headers, body)


def plain(status: HTTPStatus, text: str) -> Response:
    return content(TEXT_TYPE, f"{text}\n".encode(), status)


def as_json(document: object, status: HTTPStatus = HTTPStatus.OK) -> Response:
    return content(JSON_TYPE, msgspec.json.encode(document), status)
