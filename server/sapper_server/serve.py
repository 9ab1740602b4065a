"""`sapper serve`: the listening sockets, the private Redis, and one worker or several."""

import asyncio
import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, suppress
from typing import Any, TypeVar

from sapper_engine.rules.variant import Variant
from sapper_server.analysis.deadline import watching
from sapper_server.monitoring import log
from sapper_server.monitoring.incidents import Replacements
from sapper_server.monitoring.shared_value import SharedValue
from sapper_server.settings import Settings
from sapper_server.store.opening import open_for_serving
from sapper_server.store.private.launch import data_folder, private_redis
from sapper_server.store.private.output import RedisOutput
from sapper_server.store.redis.url import without_secrets
from sapper_server.store.signing import read_key
from sapper_server.supervisor import STOP_SIGNALS, supervise
from sapper_server.transport.admission import Admission
from sapper_server.transport.sockets import listen, raise_file_limit, tls_context
from sapper_server.worker import running

_T = TypeVar("_T")


def serve(settings: Settings, games: Mapping[str, Variant], announce: Callable[[str], None]) -> None:
    """Serve until a signal says to stop. `announce` gets the address once it answers."""
    log.configure()
    # These refuse bad settings before anything has started.
    Admission(settings)
    tls = tls_context(settings)
    if settings.signing_key:
        read_key(settings.signing_key)
    raise_file_limit()
    # Until a worker takes over, each of these unwinds the stack, which stops Redis.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        sockets = [stack.enter_context(listening) for listening in listen(settings)]
        folder = data_folder(settings.data_dir) if settings.durable else None
        output, megabytes = RedisOutput(), settings.limits.redis_megabytes
        url = settings.redis or stack.enter_context(
            private_redis(folder, fetch=settings.fetch_redis, output=output, megabytes=megabytes)
        )
        redis, keys = _run(open_for_serving(url, settings))
        redis = redis._replace(exit_reason=output.exit_reason)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        address = f"{'https' if tls else 'http'}://{host}:{sockets[0].getsockname()[1]}"
        shared, replacements = [SharedValue() for _ in sockets], Replacements()

        # A socket stays open while its worker is replaced, so no connection is turned away.
        def work(place: int, ready: Callable[[], None]) -> None:
            own_first = shared[place:] + shared[:place]
            worker = running(
                settings,
                games,
                redis,
                sockets[place],
                keys=keys,
                shared=own_first,
                replacements=replacements,
                tls=tls,
            )
            with watching(games.values(), settings.game_seconds):
                _run(_work(worker, ready))

        def ready() -> None:
            store = without_secrets(url) if settings.redis else str(folder or "throwaway")
            facts = {"address": address, "workers": settings.workers, "games": list(games), "store": store}
            log.info("serving", **facts, key=keys.current.thumbprint)
            announce(address)

        if settings.workers == 1:
            work(0, ready)
        else:
            supervise(work, shared, ready, settings, replacements)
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
        collecting = asyncio.create_task(_collect_garbage())
        ready()
        await stop.wait()
        collecting.cancel()
        if parent:
            loop.remove_reader(parent.sentinel)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


async def _collect_garbage() -> None:
    """Python's own schedule would stop 10,000 players for 100 ms and more, every few seconds.

    Young objects are collected while they are few, and all objects only when memory has doubled.
    """
    gc.freeze()
    gc.set_threshold(20_000, 10, 2**30)
    blocks = sys.getallocatedblocks()
    while True:
        for _ in range(20):
            await asyncio.sleep(0.05)
            gc.collect(1)
        if sys.getallocatedblocks() > 2 * blocks:
            gc.collect()
            blocks = sys.getallocatedblocks()
