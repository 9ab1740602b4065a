"""Starting on a Redis of the operator's: what is wrong with it is named, at once."""

import asyncio
import re
import shlex
from pathlib import Path

import pytest

import sapper_server.store
from sapper_engine.errors import SapperError
from sapper_server.store.redis.inspection import inspect
from sapper_server.store.redis.rights import COMMANDS, REMOVING
from tests.chaos.redis_process import RedisProcess
from tests.server.commands import complaint, reconciled
from tests.server.oracle import MINE, rigged
from tests.server.seating import TWO_SEEDS, ended, table_of
from tests.server.wire import COIN, eventually, player

MANUAL = Path(__file__).parents[3] / "docs" / "operations.md"


def manuals_acl(cluster=False):
    text = MANUAL.read_text(encoding="utf-8")
    words = shlex.split(re.search(r"redis-cli (ACL SETUSER[^`]*)", text)[1].replace("\\\n", ""))
    more = re.search(r"cluster needs `([^`]*)`.*?`replicas` needs `([^`]*)`", text, re.DOTALL)
    return words + " ".join(more.groups()).split() * cluster


def as_user(redis, *changes):
    redis.client.execute_command(*manuals_acl(), *changes)
    return redis.url.replace("//", "//sapper:PASSWORD@")


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ("resetchannels", "needs &sapper:*"),
        ("-info", "'info'"),
        ("-eval", "'eval'"),
        ("-ltrim", "needs +ltrim"),
        ("resetkeys", "key"),
    ],
)
def test_a_right_that_is_missing_is_named(own_redis, change, says):
    said = complaint("serve", "--port", 0, "--redis", as_user(own_redis, change))
    assert says in said
    assert "ACL" in said
    assert "PASSWORD" not in said
    assert own_redis.client.keys() == []


async def test_only_a_server_that_removes_wallets_needs_the_right_to(own_redis):
    url = as_user(own_redis, "-srem", "-unlink")
    await inspect(url)
    with pytest.raises(SapperError, match=r"needs \+srem \+unlink"):
        await inspect(url, removes=True)


async def test_a_replica_is_named_with_its_primary(own_redis, tmp_path):
    with RedisProcess(tmp_path / "replica") as replica:
        await replica.follow(own_redis)
        for command in (["serve", "--port", 0], ["reconcile"]):
            said = complaint(*command, "--redis", replica.url)
            assert f"is a replica: give the URL of its primary, 127.0.0.1:{own_redis.port}" in said


def test_a_redis_that_answers_is_not_said_to_need_starting(own_redis):
    said = [complaint("serve", "--port", 0, "--redis", f"{own_redis.url}/99")]
    own_redis.client.config_set("min-replicas-to-write", 1)
    said.append(complaint("serve", "--port", 0, "--redis", own_redis.url))
    assert "DB index is out of range" in said[0]
    assert "too few replicas" in said[1]
    assert "start it" not in "".join(said)


async def test_the_manuals_acl_is_enough(own_redis, make_server):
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


def test_the_manuals_acl_and_the_check_at_start_up_follow_the_scripts():
    source = "".join(path.read_text() for path in Path(sapper_server.store.__file__).parent.glob("*.py"))
    in_lua = {name.lower() for name in re.findall(r"redis\.p?call\('(\w+)'", source)}
    granted = {word[1:] for word in manuals_acl() if word[0] == "+"}
    assert granted == in_lua | {"eval", "evalsha", "info", "scan", "select", "subscribe"}
    # These show by themselves as the server connects, or only `reconcile` uses them.
    assert granted - {*COMMANDS, *REMOVING} == {"eval", "info", "select", "scan"}
