"""A command's use of a server's store, whether or not that server is running."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, aclosing
from typing import TypeVar

from sapper_engine.errors import SapperError
from sapper_server.errors import Unavailable
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.format import check_format
from sapper_server.store.opening import unless_stuck
from sapper_server.store.private.launch import data_folder, private_redis, running_url
from sapper_server.store.redis.client import RedisClient
from sapper_server.store.redis.faults import SILENT
from sapper_server.store.redis.inspection import inspect
from sapper_server.store.redis.url import without_secrets

_T = TypeVar("_T")


def visit(settings: Settings, command: str, work: Callable[[Store], Awaitable[_T]]) -> _T:
    """Do some work on the store, and say on stderr which store that is."""

    async def run(url: str) -> _T:
        client = RedisClient(await inspect(url, serving=False), settings.replicas, quiet=True)
        print(f"Store: {without_secrets(url) if settings.redis else folder}", file=sys.stderr)
        async with aclosing(Store(client)) as store:
            try:
                await unless_stuck(client, check_format(store))
                return await work(store)
            except Unavailable:
                fault = client.last_fault
                why = f"{fault.cause} ({fault.detail})" if fault else SILENT
                raise SapperError(f"{command} could not finish: {why}") from None

    folder = data_folder(settings.data_dir)
    with ExitStack() as stack:
        url = settings.redis or running_url(folder)
        if url is None:
            if not (folder / "appendonlydir").is_dir():
                raise SapperError(f"{folder} holds no wallets: give the server's --data-dir, or --redis URL")
            url = stack.enter_context(private_redis(folder, fetch=settings.fetch_redis))
        return asyncio.run(run(url))
