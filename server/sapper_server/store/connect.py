"""Opening a store: what kind of Redis it is, what it promises, and whether we can read its format."""

import asyncio
import time
from typing import Any
from urllib.parse import urlsplit

from redis import exceptions
from redis.asyncio import RedisCluster

from sapper_engine.errors import SapperError
from sapper_server import log
from sapper_server.store import keys
from sapper_server.store.link import REDIS_ERRORS, Link, Script, client_options, single_client

OLDEST_REDIS = 7
_LOADING_SECONDS = 600

_FORMAT = Script("""
if ARGV[1] ~= '' then redis.call('SET', KEYS[1], ARGV[1], 'NX') end
return redis.call('GET', KEYS[1])
""")


async def connect(url: str, *, replicas: int = 0, create: bool = True) -> Link:
    """Connect, or raise one line that says what to do. Only `create` may write to an empty store."""
    shown = _without_secrets(url)
    link = None
    try:
        link = Link(single_client(url), replicas)
        server = await _when_loaded(link.client)
        if int(str(server["redis_version"]).split(".")[0]) < OLDEST_REDIS:
            raise SapperError(f"Redis at {shown} is {server['redis_version']}: use {OLDEST_REDIS} or later")
        if server.get("cluster_enabled"):
            await link.close()
            link = Link(RedisCluster.from_url(url, **client_options()), replicas)
        async with asyncio.timeout(10):
            _check_format(
                await link.run(_FORMAT, [keys.FORMAT], keys.FORMAT_VERSION if create else ""), shown
            )
    except BaseException as error:
        if link:
            await link.close()
        if isinstance(error, (*REDIS_ERRORS, ValueError, TypeError)):
            raise SapperError(_advice(error, shown)) from None
        raise
    return link


async def report_promises(link: Link) -> None:
    """Say what a Redis that we don't run can lose."""
    client: Any = link.client
    try:
        config = await client.config_get("appendonly", "appendfsync", "maxmemory-policy")
    except REDIS_ERRORS:
        log.warning("Redis hides its settings: make sure of appendonly yes, appendfsync always, noeviction")
        return
    if config.get("appendonly") != "yes":
        log.warning("a crash of this Redis loses all since its last snapshot: set appendonly yes")
    elif config.get("appendfsync") != "always":
        log.warning("a power cut can lose this Redis's last writes: set appendfsync always")
    else:
        log.info("this Redis syncs every write before it replies")
    if config.get("maxmemory-policy") != "noeviction":
        log.warning("this Redis can delete wallets when it is full: set maxmemory-policy noeviction")


async def _when_loaded(client: Any) -> dict[str, Any]:
    deadline = time.monotonic() + _LOADING_SECONDS
    while (server := await client.info()).get("loading"):
        if time.monotonic() > deadline:
            raise exceptions.BusyLoadingError("it is still loading its data")
        await asyncio.sleep(0.02)
    return dict(server)


def _check_format(found: bytes | None, shown: str) -> None:
    if found is None:
        raise SapperError(
            f"Redis at {shown} holds no Sapper store: check the address and the database number"
        )
    if found != str(keys.FORMAT_VERSION).encode():
        raise SapperError(
            f"the store has format {found.decode(errors='replace')[:20]!r}, and this version reads only "
            f"format {keys.FORMAT_VERSION}: upgrade Sapper. Nothing was changed"
        )


def _advice(error: BaseException, shown: str) -> str:
    if isinstance(error, exceptions.AuthenticationError):
        return f"Redis at {shown} wants the right password: write the URL as redis://:PASSWORD@HOST:PORT"
    if isinstance(error, (ValueError, TypeError)):
        return "that is no Redis URL: write redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH"
    return (
        f"can't reach Redis at {shown} ({str(error).rstrip('.') or 'no answer'}): "
        "start it, or leave --redis out to use a private one"
    )


def _without_secrets(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "that address"
    return f"{parts.scheme}://{(parts.netloc + parts.path).rpartition('@')[2]}"
