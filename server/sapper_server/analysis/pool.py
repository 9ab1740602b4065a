"""The processes in which a worker does its long work."""

import asyncio
import gc
import multiprocessing
import os
import pickle
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Concatenate, ParamSpec, TypeVar

from sapper_engine.errors import SapperError
from sapper_engine.rules.variant import Variant
from sapper_server.analysis.deadline import CALL_SECONDS, watching
from sapper_server.analysis.turns import Party, Turns, busy
from sapper_server.monitoring import log

_T = TypeVar("_T")
_Given = ParamSpec("_Given")
Games = Mapping[str, Variant]

_LENGTH_BYTES = 8
_NICENESS = 5


@dataclass(eq=False)
class Pool:
    """A process is started when a job finds none free, and ends when it has been idle for a while.

    Parties take turns, and each has one process at most. A job's `seconds` include its wait.
    """

    games: Games
    processes: int = 6
    jobs_per_party: int = 200
    seconds: float = 25
    idle_seconds: float = 60
    call_seconds: float = CALL_SECONDS

    def __post_init__(self) -> None:
        self._turns = Turns(self.jobs_per_party)
        self._places = asyncio.Semaphore(self.processes)
        self._others: list[Pool] = []
        self._started: set[_Process] = set()
        # Each with the timer that ends it. The last was used most recently.
        self._idle: dict[_Process, asyncio.TimerHandle] = {}

    async def run(
        self,
        party: Party,
        job: Callable[Concatenate[Games, _Given], _T],
        *arguments: _Given.args,
        **keywords: _Given.kwargs,
    ) -> _T:
        """What a function returns or raises, given the games and the arguments. All of these are pickled."""
        message = pickle.dumps((job, arguments, keywords))
        try:
            async with (
                asyncio.timeout(self.seconds),
                self._turns.take(party),
                self._places,
                self._process() as process,
            ):
                answer = await process.ask(message)
        except (EOFError, OSError) as error:
            cause = "deadline" if isinstance(error, TimeoutError) else "process"
            log.seldom("a job was given up", job=job.__name__, cause=cause)
            raise busy() from None
        result: _T
        result, failure = pickle.loads(answer)
        if failure:
            raise failure
        return result

    def beside(self, processes: int, seconds: float) -> "Pool":
        """Another pool, for work that must not wait for this one's. They close together."""
        self._others.append(other := replace(self, processes=processes, seconds=seconds))
        return other

    async def aclose(self) -> None:
        for other in self._others:
            await other.aclose()
        for process in list(self._started):
            self._end(process)
            process.reap()

    @asynccontextmanager
    async def _process(self) -> AsyncIterator["_Process"]:
        for process in [process for process in self._idle if not process.is_alive()]:
            self._end(process)
        if self._idle:
            process, timer = self._idle.popitem()
            timer.cancel()
        else:
            self._started.add(process := _Process(self.games, self.call_seconds))
        try:
            yield process
        except BaseException:
            self._end(process)
            raise
        self._idle[process] = asyncio.get_running_loop().call_later(self.idle_seconds, self._end, process)

    def _end(self, process: "_Process") -> None:
        self._started.discard(process)
        if timer := self._idle.pop(process, None):
            timer.cancel()
        process.kill()


class _Process:
    def __init__(self, games: Games, call_seconds: float) -> None:
        # A fork starts in milliseconds, with the games loaded.
        context: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "fork")
        self._socket, theirs = socket.socketpair()
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        with theirs:
            self._process = context.Process(target=_serve, args=(theirs, games, call_seconds), daemon=True)
            self._process.start()
        self.is_alive: Callable[[], bool] = self._process.is_alive
        self.reap: Callable[..., None] = self._process.join

    async def ask(self, message: bytes) -> bytes:
        reader, writer = self._streams = self._streams or await asyncio.open_connection(sock=self._socket)
        writer.write(_framed(message))
        return await reader.readexactly(int.from_bytes(await reader.readexactly(_LENGTH_BYTES)))

    def kill(self) -> None:
        self._process.kill()
        (self._streams[1] if self._streams else self._socket).close()
        # Not at once, since a large process takes a while to go.
        asyncio.get_running_loop().call_later(1, self.reap, 0)


def _framed(message: bytes) -> bytes:
    return len(message).to_bytes(_LENGTH_BYTES) + message


def _serve(channel: socket.socket, games: Games, call_seconds: float) -> None:
    _leave_the_worker(channel)
    with suppress(ConnectionError), channel.makefile("rb") as jobs, watching(games.values(), call_seconds):
        while length := jobs.read(_LENGTH_BYTES):
            job, arguments, keywords = pickle.loads(jobs.read(int.from_bytes(length)))
            answer: tuple[object, Exception | None]
            try:
                answer = job(games, *arguments, **keywords), None
            except SapperError as error:
                answer = None, error
            except Exception as error:
                log.bug("a job failed", error)
                answer = None, RuntimeError(f"{job.__name__} failed: {error!r}")
            channel.sendall(_framed(pickle.dumps(answer)))


def _leave_the_worker(channel: socket.socket) -> None:
    """Give up what a fork has of the worker's, and make sure of ending with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        return
    import fcntl

    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.nice(_NICENESS)
    # Collecting the worker's objects would copy their pages, and close their files a second time.
    gc.freeze()
    worker = multiprocessing.parent_process()
    assert worker
    # Otherwise a connection that the worker closes would stay open here.
    first, second = sorted((channel.fileno(), worker.sentinel))
    for low, high in ((2, first), (first, second), (second, os.sysconf("SC_OPEN_MAX"))):
        os.closerange(low + 1, high)
    # The sentinel closes when the worker ends, however it does. The signal for that kills even a stuck job.
    fcntl.fcntl(worker.sentinel, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(worker.sentinel, fcntl.F_SETFL, os.O_ASYNC)
