"""`sapper serve`: the listening sockets, the private Redis, and one worker or several."""

import asyncio
import errno
import gc
import multiprocessing
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from sapper_engine.errors import SapperError
from sapper_engine.rules.variant import Variant
from sapper_server import log
from sapper_server.admission import Admission
from sapper_server.settings import Settings
from sapper_server.shelf import Shelf
from sapper_server.store.connect import inspect, report_promises
from sapper_server.store.output import RedisOutput
from sapper_server.store.private import data_folder, private_redis
from sapper_server.supervisor import STOP_SIGNALS, supervise
from sapper_server.worker import running

_T = TypeVar("_T")


def serve(settings: Settings, games: Mapping[str, Variant], announce: Callable[[str], None]) -> None:
    """Serve until a signal says to stop. `announce` gets the address once it answers."""
    log.configure()
    Admission(settings)  # Its settings are refused here, before anything has started.
    tls = _tls(settings)
    _raise_file_limit()
    # Until a worker takes over, either signal unwinds the stack, which stops Redis.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        sockets = [stack.enter_context(listening) for listening in _listen(settings)]
        folder = data_folder(settings.data_dir) if settings.durable else None
        output = RedisOutput()
        url = settings.redis or stack.enter_context(
            private_redis(folder, fetch=settings.fetch_redis, output=output)
        )
        redis = _run(inspect(url, replicas=settings.replicas))._replace(exit_reason=output.exit_reason)
        if settings.redis:
            _run(report_promises(redis))
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        address = f"{'https' if tls else 'http'}://{host}:{sockets[0].getsockname()[1]}"
        shelves = [Shelf() for _ in sockets]

        # A socket stays open while its worker is replaced, so no connection is turned away.
        def work(place: int, ready: Callable[[], None]) -> None:
            own_first = shelves[place:] + shelves[:place]
            _run(_work(running(settings, games, redis, [sockets[place]], shelves=own_first, tls=tls), ready))

        def ready() -> None:
            store = "external" if settings.redis else str(folder or "throwaway")
            log.info("serving", address=address, workers=settings.workers, games=list(games), store=store)
            announce(address)

        if settings.workers == 1:
            work(0, ready)
        else:
            supervise(work, shelves, ready, settings)
    log.info("stopped")


def _run(work: Coroutine[Any, Any, _T]) -> _T:
    if sys.platform == "win32":
        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)


async def _work(worker: AbstractAsyncContextManager[object], ready: Callable[[], None]) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    if parent := multiprocessing.parent_process():
        # A worker must not outlive a supervisor that was killed.
        loop.add_reader(parent.sentinel, stop.set)
    async with worker:
        # What exists now lasts for good, and rounds make no cycles: spare the collector both.
        gc.freeze()
        gc.set_threshold(20_000, 10, 10)
        ready()
        await stop.wait()
        if parent:
            loop.remove_reader(parent.sentinel)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


def _listen(settings: Settings) -> list[socket.socket]:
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


def _tls(settings: Settings) -> ssl.SSLContext | None:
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


def _raise_file_limit() -> None:
    if sys.platform != "win32":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if hard > 0 else 65_536, hard))
