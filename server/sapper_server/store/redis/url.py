"""A Redis URL, checked. redis-py makes something of any text, and seldom what was meant."""

import re
from urllib.parse import SplitResult, parse_qsl, urlsplit

from sapper_engine.errors import SapperError, quoted

_FORMS = "write redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH"
_ARGUMENTS = ("db", "username", "password", "client_name", "socket_keepalive")
_TLS_ARGUMENTS = (
    "ssl_ca_certs", "ssl_ca_path", "ssl_cert_reqs", "ssl_certfile", "ssl_check_hostname", "ssl_ciphers",
    "ssl_keyfile", "ssl_min_version", "ssl_password",
)  # fmt: skip


def check_url(url: str) -> None:
    """No message repeats a part that may be a password."""
    if not url.lower().startswith(("redis://", "rediss://", "unix://")):
        raise SapperError(f"that is no Redis URL: {_FORMS}")
    try:
        parts = urlsplit(url)
        _check_password(parts)
        parts.port  # noqa: B018 (reading it checks it)
    except ValueError:
        raise SapperError(f"the Redis URL's host or port can't be read: {_FORMS}") from None
    if parts.scheme == "unix" and (parts.hostname or not parts.path):
        raise SapperError("a Redis socket's URL has three slashes, and its whole path: unix:///PATH")
    arguments = parse_qsl(parts.query, keep_blank_values=True)
    known = _ARGUMENTS + _TLS_ARGUMENTS * (parts.scheme == "rediss")
    for name, _ in arguments:
        if name not in known:
            hint = "it needs rediss://" if name in _TLS_ARGUMENTS else f"it may have {', '.join(known)}"
            raise SapperError(f"the Redis URL can't have the argument {quoted(name)}: {hint}")
    in_path = "" if parts.scheme == "unix" else parts.path.strip("/")
    databases = {value for name, value in arguments if name == "db"} | ({in_path} - {""})
    for database in databases:
        if not re.fullmatch("[0-9]{1,9}", database):
            raise SapperError(f"the Redis URL's database must be a number, as in /1, not {quoted(database)}")
    if len(databases) > 1:
        raise SapperError("the Redis URL names two databases: give one, as in /1")


def without_secrets(url: str) -> str:
    """Of a URL that has been checked."""
    parts = urlsplit(url)
    database = "".join(f"?db={value}" for name, value in parse_qsl(parts.query) if name == "db")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}{database}"


def _check_password(parts: SplitResult) -> None:
    """A `/`, `?` or `#` ends the host, so one in a password leaves the real host behind it."""
    names = [argument.partition("=")[0] for argument in parts.query.split("&")]
    is_bare_socket = parts.scheme == "unix" and not parts.netloc
    if "@" in "".join(["" if is_bare_socket else parts.path, *names, parts.fragment]) or (
        "@" in parts.query and parts.netloc.endswith(":")
    ):
        raise SapperError(
            "the password in the Redis URL has a / ? or # in it, which would lead to another host: "
            "write those as %2F, %3F and %23"
        )
