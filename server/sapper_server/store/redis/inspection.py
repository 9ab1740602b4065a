"""What kind of Redis an address leads to, and whether we can use it."""

import asyncio
import time
from contextlib import aclosing, suppress
from typing import Any

from redis import exceptions

from sapper_engine.errors import SapperError
from sapper_server.errors import Unavailable
from sapper_server.store import keys
from sapper_server.store.redis import faults
from sapper_server.store.redis.client import Endpoint, RedisClient, Script
from sapper_server.store.redis.faults import REDIS_ERRORS
from sapper_server.store.redis.pipeline import TOUCH
from sapper_server.store.redis.rights import lacking_rights
from sapper_server.store.redis.url import check_url, without_secrets

OLDEST_REDIS = 7
_LOADING_SECONDS = 600
_CLUSTER_SECONDS = 10
_ACL = "the manual's page on settings has the ACL that Sapper needs"
_SENTINEL = "{} is a Sentinel, which holds no data: give an address that always leads to the primary"

_READ = Script("return redis.call('EXISTS', KEYS[1])")
_WRITE = Script(TOUCH)


async def inspect(url: str, *, serving: bool = True) -> Endpoint:
    """Check a Redis, or raise an error that says what to do. It changes nothing."""
    check_url(url)
    shown = without_secrets(url)
    try:
        async with aclosing(RedisClient(Endpoint(url), quiet=True)) as client:
            server = await _when_loaded(client.redis)
        _check_kind(server, shown)
        # A Redis that listens on no port can have no replica.
        usual_replicas = 0 if server.get("tcp_port") == 0 else None
        endpoint = Endpoint(url, bool(server.get("cluster_enabled")), replicas=usual_replicas)
        async with aclosing(RedisClient(endpoint, quiet=True)) as client:
            if not await _has_store(client) and not serving:
                raise SapperError(f"Redis at {shown} holds no Sapper store: check the address and database")
            endpoint = endpoint._replace(sharded=await _is_sharded(client))
            if serving:
                if lacking := await lacking_rights(client):
                    raise SapperError(f"the user of Redis at {shown} needs {' '.join(lacking)}: {_ACL}")
                await client.attempt(_WRITE, [keys.FORMAT])
    except (ValueError, TypeError):
        raise SapperError(f"an argument of the URL of Redis at {shown} has a bad value") from None
    except (*REDIS_ERRORS, Unavailable) as error:
        # The client's own errors only wrap Redis's.
        is_ours = type(error) in (ConnectionError, Unavailable)
        raise Unavailable(_advice(faults.diagnose((is_ours and error.__cause__) or error), shown)) from None
    return endpoint


async def _when_loaded(client: Any) -> dict[str, Any]:
    deadline = time.monotonic() + _LOADING_SECONDS
    while (server := await client.info()).get("loading"):
        if time.monotonic() > deadline:
            raise exceptions.BusyLoadingError("it is still loading its data")
        await asyncio.sleep(0.02)
    return dict(server)


def _check_kind(server: dict[str, Any], shown: str) -> None:
    if "sentinel" in (server.get("redis_mode"), server.get("server_mode")):
        primary = server.get("master0", {}).get("address")
        raise SapperError(_SENTINEL.format(shown) + (f", which is at {primary}" if primary else ""))
    if int(str(server["redis_version"]).split(".")[0]) < OLDEST_REDIS:
        raise SapperError(f"Redis at {shown} is {server['redis_version']}: use {OLDEST_REDIS} or later")
    if server.get("role") == "slave" and not server.get("cluster_enabled"):
        primary = f"{server.get('master_host')}:{server.get('master_port')}"
        raise SapperError(f"Redis at {shown} is a replica: give the URL of its primary, {primary}")


async def _is_sharded(client: RedisClient) -> bool:
    if client.clustered:
        return False
    # The client takes note of a refusal.
    with suppress(ConnectionError):
        await client.attempt(_READ, [keys.FORMAT, keys.WALLETS, keys.LEASES, *keys.wallet("0")])
    return not client.spans_slots


async def _has_store(client: RedisClient) -> bool:
    """A cluster gets time to finish a failover."""
    deadline = time.monotonic() + _CLUSTER_SECONDS
    while True:
        try:
            return bool(await client.attempt(_READ, [keys.FORMAT]))
        except ConnectionError:
            is_forbidden = client.last_fault and client.last_fault.cause == faults.FORBIDDEN
            if not client.clustered or is_forbidden or time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.1)


def _advice(fault: faults.Fault, shown: str) -> str:
    said = fault.detail.rstrip(".")
    if "unknown command 'select'" in said.lower():
        return _SENTINEL.format(shown)
    if fault.cause == faults.PASSWORD:
        return f"Redis at {shown} wants the right password: write the URL as redis://:PASSWORD@HOST:PORT"
    if fault.cause == faults.FORBIDDEN:
        return f"the user of Redis at {shown} lacks a right ({said}): {_ACL}"
    if fault.cause in (faults.UNREACHABLE, faults.SILENT):
        return f"can't reach Redis at {shown} ({said}): start it, or leave --redis out to use a private one"
    return f"can't use {shown}: {fault.cause} ({said})"
