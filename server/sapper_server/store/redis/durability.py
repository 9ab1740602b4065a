"""Whether a Redis keeps what it has acknowledged."""

from contextlib import suppress
from typing import Any, NamedTuple

from redis import exceptions

from sapper_engine.errors import SapperError
from sapper_server.errors import Unavailable
from sapper_server.monitoring import log
from sapper_server.store.redis.client import RedisClient
from sapper_server.store.redis.faults import REDIS_ERRORS

_LOG = {"appendonly": "yes", "appendfsync": "always", "no-appendfsync-on-rewrite": "no"}
_MEMORY = {"maxmemory-policy": "noeviction"}


class _Primary(NamedTuple):
    # As flags of redis-cli.
    address: str
    # Only those that it shows.
    settings: dict[str, str]
    has_replica: bool

    def amiss(self, wanted: dict[str, str]) -> dict[str, str]:
        return {name: value for name, value in wanted.items() if self.settings.get(name, value) != value}


async def require_durability(client: RedisClient, shown: str, replicas: int | None) -> bool:
    """Refuse a Redis that can lose wallets. True if it is only its replicas that keep the writes."""
    try:
        primaries = await _primaries(client)
    except REDIS_ERRORS as error:
        raise Unavailable(f"can't read the settings of Redis at {shown}: {client.complain(error)}") from None
    commands, dangers = list[str](), set[str]()
    for primary in primaries:
        is_copied = replicas != 0 and (primary.has_replica or bool(replicas))
        unlogged, evicting = {} if is_copied else primary.amiss(_LOG), primary.amiss(_MEMORY)
        dangers |= {"when it crashes"} if unlogged else set()
        dangers |= {"when it is full"} if evicting else set()
        mends = [f"SET {name} {value}" for name, value in (unlogged | evicting).items()]
        commands += [
            f"  redis-cli {primary.address} CONFIG {mend}" for mend in mends + ["REWRITE"] * bool(mends)
        ]
    if commands:
        raise SapperError(
            f"Redis at {shown} can lose wallets {' and '.join(sorted(dangers))}. To accept that, set "
            "durable = false (SAPPER_DURABLE=false). To mend it, change its settings, or run:\n"
            + "\n".join(commands)
        )
    leans_on_replicas = any(primary.amiss(_LOG) for primary in primaries)
    if leans_on_replicas:
        log.info("this Redis doesn't sync its log, so every write waits for a replica")
    elif any("appendfsync" not in primary.settings for primary in primaries):
        log.warning("Redis keeps a log, but hides how often it syncs it: make sure of appendfsync always")
    return leans_on_replicas


async def _primaries(client: RedisClient) -> list[_Primary]:
    if not client.clustered:
        options = client.redis.get_connection_kwargs()
        path, host, port = options.get("path"), options.get("host", "localhost"), options.get("port", 6379)
        return [await _ask(client.redis, f"-s {path}" if path else f"-h {host} -p {port}")]
    await client.redis.initialize()
    return [
        await _ask(client.redis, f"-h {node.host} -p {node.port}", target_nodes=node)
        for node in client.redis.get_primaries()
    ]


async def _ask(redis: Any, address: str, **target: object) -> _Primary:
    info = await redis.info(**target)
    settings = {
        "appendonly": "yes" if info.get("aof_enabled") else "no",
        "maxmemory-policy": info.get("maxmemory_policy", "noeviction"),
    }
    # Managed services forbid CONFIG.
    with suppress(exceptions.ResponseError):
        settings |= await redis.config_get(*_LOG, *_MEMORY, **target)
    replicas = [each for each in info.values() if isinstance(each, dict) and each.get("state") == "online"]
    return _Primary(address, settings, bool(replicas))
