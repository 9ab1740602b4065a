"""A Redis that can lose wallets, or a URL that leads astray, is refused."""

import asyncio
import re
import shlex
import subprocess
from contextlib import aclosing
from pathlib import Path

import pytest

from sapper_engine.errors import SapperError
from sapper_server.settings import Settings
from sapper_server.store.opening import open_for_serving
from sapper_server.store.private.binary import fetched_binary
from sapper_server.store.redis.client import Endpoint, RedisClient, Script
from sapper_server.store.redis.url import check_url, without_secrets
from tests.chaos.redis_process import RedisProcess
from tests.server.commands import sapper
from tests.server.wire import eventually

STOCK = ("--appendonly", "no", "--appendfsync", "everysec")


async def opened(url, **settings):
    return (await open_for_serving(url, Settings(**settings))).endpoint


async def refusal(url, **settings):
    with pytest.raises(SapperError) as caught:
        await opened(url, **settings)
    return str(caught.value)


def mend(said):
    for line in said.splitlines()[1:]:
        _, *words = shlex.split(line)
        subprocess.run([Path(fetched_binary()).with_name("redis-cli"), *words], check=True)


async def test_a_stock_redis_is_refused_with_the_commands_that_mend_it(tmp_path):
    with RedisProcess(tmp_path, *STOCK, "--maxmemory-policy", "allkeys-lru") as stock:
        result = sapper("serve", "--port", 0, "--redis", stock.url)
        assert (result.returncode, result.stdout, stock.client.keys()) == (2, "", [])
        assert "can lose wallets when it crashes and when it is full" in result.stderr
        await opened(stock.url, durable=False)
        mend(result.stderr)
        assert (await opened(stock.url)).replicas is None


async def test_each_setting_counts_and_where_config_is_forbidden_info_tells(own_redis):
    admin = own_redis.client
    admin.execute_command("ACL", "SETUSER", "plain", "on", "nopass", "~*", "&*", "+@all", "-config")
    hidden = own_redis.url.replace("//", "//plain:x@")
    await opened(hidden)
    for name, bad, good, is_in_info in [
        ("appendfsync", "everysec", "always", False),
        ("no-appendfsync-on-rewrite", "yes", "no", False),
        ("maxmemory-policy", "volatile-lru", "noeviction", True),
        ("appendonly", "no", "yes", True),
    ]:
        admin.config_set(name, bad)
        for url in (own_redis.url, hidden)[: 1 + is_in_info]:
            assert re.findall("CONFIG SET (.*)", await refusal(url)) == [f"{name} {good}"]
        admin.config_set(name, good)


async def test_a_replica_stands_in_for_the_log_and_is_then_always_waited_for(tmp_path):
    with RedisProcess(tmp_path / "a", *STOCK) as primary, RedisProcess(tmp_path / "b") as replica:
        await replica.follow(primary)
        await eventually(lambda: primary.client.info()["slave0"]["state"] == "online")
        assert (await opened(primary.url)).replicas == 1
        assert "appendonly yes" in await refusal(primary.url, replicas=0)
        primary.client.config_set("maxmemory-policy", "allkeys-lru")
        assert "when it is full" in await refusal(primary.url)


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("localhost", "no Redis URL"),
        ("redis://host/db1", "must be a number.*'db1'"),
        ("redis://host/0/1", "must be a number"),
        ("redis://host/1?db=2", "two databases"),
        ("redis://host?db=", "must be a number"),
        ("redis://host?decode_responses=true", "'decode_responses'"),
        ("redis://host?protocol=3", "'protocol'"),
        ("redis://host?ssl_ca_certs=ca.pem", "needs rediss://"),
        ("redis://:/hunter2@host:6379", "%2F"),
        ("redis://user:123/hunter2@host", "%2F"),
        ("redis://:hunter2?x@host", "%3F"),
        ("redis://:?db=hunter2@host", "%3F"),
        ("redis://:hunter2#x@host", "%23"),
        ("redis://:hunter2", "host or port"),
        ("unix://tmp/redis.sock", "three slashes"),
    ],
)
def test_a_url_that_would_be_misread_is_refused(url, says):
    with pytest.raises(SapperError, match=says) as caught:
        check_url(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rediss://user:%2Fhunter2@host:1/2/?ssl_ca_certs=ca.pem", "rediss://host:1/2/"),
        ("redis://:hun@ter2@[::1]", "redis://[::1]"),
        ("unix:///run/redis@1.sock?db=1&password=hun@ter2", "unix:///run/redis@1.sock?db=1"),
    ],
)
def test_a_good_url_is_shown_without_its_password(url, shown):
    check_url(url)
    assert without_secrets(url) == shown


async def test_a_sentinel_is_named_with_its_primary(own_redis, tmp_path):
    (config := tmp_path / "sentinel.conf").write_text(f"sentinel monitor main 127.0.0.1 {own_redis.port} 1\n")
    with RedisProcess(tmp_path / "sentinel", "--sentinel", config=config) as sentinel:
        assert re.search(f"is a Sentinel.*127.0.0.1:{own_redis.port}", await refusal(sentinel.url))
        assert "is a Sentinel" in await refusal(f"{sentinel.url}/1")


async def test_a_refusal_to_span_slots_is_remembered_and_is_no_fault(redis_url):
    refusing = Script("return redis.error_reply('CROSSSLOT Keys in request don\\'t hash to the same slot')")
    async with aclosing(RedisClient(Endpoint(redis_url))) as client:
        attempts = [client.attempt(refusing, ["a", "b"]) for _ in range(2)]
        assert (
            list(map(type, await asyncio.gather(*attempts, return_exceptions=True))) == [ConnectionError] * 2
        )
        assert (client.spans_slots, client.last_fault) == (False, None)
