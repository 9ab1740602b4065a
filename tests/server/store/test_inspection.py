"""Starting on a Redis of the operator's: what is wrong with it is named, at once."""

import asyncio
import re
from pathlib import Path

import sapper_server.store
from sapper_server.store.redis.rights import acl
from tests.chaos.redis_process import RedisProcess
from tests.server.commands import reconciled
from tests.server.oracle import MINE, rigged
from tests.server.seating import TWO_SEEDS, ended, table_of
from tests.server.store.test_durability import refusal
from tests.server.wire import COIN, eventually, player


def as_user(redis, *changes, cluster=False):
    redis.client.execute_command(
        "ACL", "SETUSER", "sapper", "reset", "on", ">PASSWORD", *acl(cluster=cluster), *changes
    )
    return redis.url.replace("//", "//sapper:PASSWORD@")


async def test_a_right_that_is_missing_is_named(own_redis):
    for change, says in [
        ("resetchannels", "needs &sapper:*"),
        ("-info", "'info'"),
        ("-eval", "'eval'"),
        ("-ltrim", "needs +ltrim"),
        ("resetkeys", "key"),
    ]:
        own_redis.client.script_flush()
        said = await refusal(as_user(own_redis, change))
        assert (says in said, "ACL" in said, "PASSWORD" in said) == (True, True, False), said
    assert own_redis.client.keys() == []


async def test_a_replica_is_named_with_its_primary(own_redis, tmp_path):
    with RedisProcess(tmp_path / "replica") as replica:
        await replica.follow(own_redis)
        said = await refusal(replica.url)
        assert f"is a replica: give the URL of its primary, 127.0.0.1:{own_redis.port}" in said


async def test_a_redis_that_answers_is_not_said_to_need_starting(own_redis):
    said = [await refusal(f"{own_redis.url}/99")]
    own_redis.client.config_set("min-replicas-to-write", 1)
    said.append(await refusal(own_redis.url))
    assert "DB index is out of range" in said[0]
    assert "too few replicas" in said[1]
    assert "start it" not in "".join(said)


async def test_the_acl_is_enough(own_redis, make_server):
    url = f"{as_user(own_redis)}/1"
    servers = [
        await make_server(redis=url, seeds=rigged(TWO_SEEDS), limits={"ledger_entries": 4}) for _ in "ab"
    ]
    a, b = await table_of(*servers)
    await a.ask("reveal", cell=MINE)
    assert await ended(b) == ("lost", 999 * COIN)
    me = await player(servers[0], b.token)
    for _ in range(4):
        await me.start("cascade")
    await eventually(lambda: a.ask("tables"))
    assert len((await me.ask("leaderboard"))["leaders"]) >= 1
    assert (await reconciled("--redis", url, "--rebuild-leaderboard"))["rounds"] == 6
    await asyncio.gather(*(server.stop() for server in servers))
    # redis-py says who it is, and doesn't mind being refused.
    assert {entry["object"] for entry in own_redis.client.acl_log()} <= {"client|setinfo"}


def test_the_acl_follows_the_scripts():
    source = "".join(path.read_text() for path in Path(sapper_server.store.__file__).parent.rglob("*.py"))
    in_lua = {name.lower() for name in re.findall(r"redis\.p?call\('(\w+)'", source)}
    granted = {word[1:] for word in acl() if word[0] == "+"}
    assert granted == in_lua | {"config|get", "eval", "evalsha", "scan", "select", "subscribe", "wait"}
