"""`sapper serve`: the listening sockets, the private Redis, and one worker or several."""

import asyncio
import errno
import gc
import multiprocessing
import multiprocessing.connection
import secrets
import signal
import socket
import ssl
import sys
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from sapper_engine.errors import SapperError
from sapper_engine.game import Game
from sapper_server import log
from sapper_server.admission import Admission
from sapper_server.settings import Settings
from sapper_server.store.connect import connect, report_promises
from sapper_server.store.private import data_folder, private_redis
from sapper_server.worker import running

_T = TypeVar("_T")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def serve(settings: Settings, games: Mapping[str, Game], announce: Callable[[str], None]) -> None:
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
        redis_url = settings.redis or stack.enter_context(private_redis(folder, fetch=settings.fetch_redis))
        _run(_inspect(redis_url, report=settings.redis is not None))
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        address = f"{'https' if tls else 'http'}://{host}:{sockets[0].getsockname()[1]}"
        server = secrets.token_hex(6)

        def work(listening: socket.socket, ready: Callable[[], None]) -> None:
            _run(_work(running(settings, games, redis_url, [listening], server=server, tls=tls), ready))

        def ready() -> None:
            store = "external" if settings.redis else str(folder or "throwaway")
            log.info("serving", address=address, workers=settings.workers, games=list(games), store=store)
            announce(address)

        if settings.workers == 1:
            work(sockets[0], ready)
        else:
            _supervise(work, sockets, ready, settings.shutdown_seconds + 2)
    log.info("stopped")


def _run(work: Coroutine[Any, Any, _T]) -> _T:
    if sys.platform == "win32":
        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)


async def _inspect(redis_url: str, *, report: bool) -> None:
    link = await connect(redis_url)
    if report:
        await report_promises(link)
    await link.close()


async def _work(worker: AbstractAsyncContextManager[object], ready: Callable[[], None]) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in _STOP_SIGNALS:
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
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


def _supervise(
    work: Callable[[socket.socket, Callable[[], None]], None],
    sockets: list[socket.socket],
    ready: Callable[[], None],
    deadline_seconds: float,
) -> None:
    """Keep one worker on each socket. A socket stays open meanwhile, so no connection is turned away."""
    context = multiprocessing.get_context("fork")
    started = context.Semaphore(0)

    def child(listening: socket.socket) -> None:
        try:
            work(listening, started.release)
        except SapperError as error:
            log.warning("a worker could not start", detail=str(error))
        except KeyboardInterrupt:
            pass

    def start(listening: socket.socket) -> multiprocessing.process.BaseProcess:
        process = context.Process(target=child, args=(listening,))
        process.start()
        return process

    workers = {listening: start(listening) for listening in sockets}
    try:
        if not all(started.acquire(timeout=60) for _ in sockets):
            raise SapperError("the workers did not start: see the log above")
        ready()
        while True:
            multiprocessing.connection.wait([process.sentinel for process in workers.values()])
            time.sleep(0.2)  # so that one that keeps dying doesn't take a core
            for listening, process in workers.items():
                if not process.is_alive():
                    log.warning("replacing a worker", worker=process.pid, exit_code=process.exitcode)
                    workers[listening] = start(listening)
    finally:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        for process in workers.values():
            process.terminate()
        deadline = time.monotonic() + deadline_seconds
        for process in workers.values():
            process.join(max(0, deadline - time.monotonic()))
            process.kill()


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
