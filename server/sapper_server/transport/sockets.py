"""Sockets: listening, TLS, and ending a connection well."""

import asyncio
import errno
import socket
import ssl
import sys
from contextlib import suppress
from pathlib import Path

from sapper_engine.errors import SapperError
from sapper_server.settings import Settings


def listen(settings: Settings) -> list[socket.socket]:
    """One socket for each worker, all on one port."""
    host, port, workers = settings.host, settings.port, settings.workers
    if workers > 1 and sys.platform == "win32":
        raise SapperError("--workers needs Linux or macOS: on Windows, run several servers on one Redis")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # Bound alone first, because SO_REUSEPORT would quietly share the port with another server.
        first = socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
        if workers == 1 or sys.platform != "linux":
            return [first, *(first.dup() for _ in range(workers - 1))]
        with first:
            port = first.getsockname()[1]
        # Linux then spreads connections evenly, where a shared socket favours whoever woke first.
        return [
            socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN, reuse_port=True)
            for _ in range(workers)
        ]
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise SapperError(
                f"port {port} is in use: stop what is using it, or give another --port"
            ) from None
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise SapperError(f"can't listen on {host}:{port} ({cause}): give another --host or --port") from None


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_cert is None:
        if settings.tls_key is not None:
            raise SapperError("--tls-key needs --tls-cert as well")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise SapperError(_tls_fault(settings.tls_cert, settings.tls_key, error)) from None
    return context


def _tls_fault(cert: str, key: str | None, error: OSError) -> str:
    """OpenSSL names neither the file nor, mostly, the cause."""
    for path in (cert, key or cert):
        try:
            Path(path).open("rb").close()
        except OSError as unread:
            return f"can't read {path} for TLS ({unread.strerror})"
    if getattr(error, "reason", None) == "KEY_VALUES_MISMATCH":
        return f"{key or 'its key'} is not the key of the certificate in {cert}"
    if key is None:
        return f"{cert} is not a PEM file with a certificate and its key: is --tls-key missing?"
    return f"{cert} must be a certificate and {key} its unencrypted key, both as PEM files"


def send_without_delay(transport: asyncio.BaseTransport) -> None:
    """Nagle's algorithm would hold a reply back behind an event, until the client had acknowledged that."""
    with suppress(OSError, AttributeError):
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def stop_writing(transport: asyncio.Transport) -> None:
    """Closing with input unread would reset the connection, and lose our last words. TLS sees to that."""
    if transport.is_closing():
        return
    if transport.can_write_eof():
        with suppress(OSError):
            transport.write_eof()
    else:
        transport.close()


def raise_file_limit() -> None:
    if sys.platform != "win32":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if hard > 0 else 65_536, hard))
