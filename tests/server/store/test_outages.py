"""Outages that a retry on the same connection doesn't end. The cause is named, and play comes back."""

import asyncio

import pytest

from sapper_server.store.books.boards import Boards
from sapper_server.store.books.reconcile import reconcile
from sapper_server.tables.messages import Command, Leave
from sapper_server.tables.rules import TableRules
from tests.chaos.proxy import Proxy
from tests.chaos.redis_process import RedisProcess, hidden
from tests.server.commands import reconciled
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.seating import TWO_SEEDS, ended, table_of
from tests.server.wire import COIN, START, cut, eventually, get, health_becomes, player, reveal

WRONG_TYPE = "a key in Redis holds the wrong kind of value"


@pytest.mark.parametrize("replicas", [0, 1])
async def test_play_follows_a_failover_behind_one_address(own_redis, tmp_path, make_server, replicas):
    with RedisProcess(tmp_path / "heir") as heir:
        await heir.follow(own_redis)
        async with Proxy(own_redis.url) as address:
            patient = {"redis": address.url, "replicas": replicas, "patience_seconds": 60}
            server = await make_server(seeds=rigged(), **patient)
            me = await player(server)
            await me.frame([START, reveal(0)])
            await own_redis.hand_over(heir)
            banking = asyncio.create_task(me.ask("bank"))
            await health_becomes(server, "degraded", "Redis is a replica, not a primary")
            address.point_at(heir.url)
            assert (await banking)["balance"] == 999 * COIN + ONE_REVEAL
            await server.stop()


@pytest.mark.parametrize(
    "refusing", [("REPLICAOF", "127.0.0.1", "{nobody}"), ("CONFIG", "SET", "min-replicas-to-write", "1")]
)
async def test_messages_between_workers_leave_a_primary_that_was_left_behind(
    own_redis, tmp_path, make_server, refusing
):
    """It still answers pings, but no message reaches it any more."""
    with (
        RedisProcess(tmp_path / "heir") as heir,
        RedisProcess(tmp_path / "nobody", "--requirepass", "x") as nobody,
    ):
        await heir.follow(own_redis)
        async with Proxy(own_redis.url) as address:
            server = await make_server(redis=address.url, patience_seconds=60)
            me = await player(server)
            await eventually(lambda: heir.client.hget(f"sapper:{{{me.id}}}:wallet", "owner"))
            own_redis.client.execute_command(*(word.format(nobody=nobody.port) for word in refusing))
            heir.client.replicaof("NO", "ONE")
            address.point_at(heir.url)
            await me.start()
            other = await make_server(redis=heir.url, lease_seconds=60)
            assert await (await player(other, me.token)).statuses() == ["voided"]
            await asyncio.gather(server.stop(), other.stop())


def board_of(db):
    [key] = [key for key in db.keys("sapper:board:*") if db.hget(key, "closed") == "0"]
    return key


async def test_a_table_waits_for_its_record_and_refunds_no_mine(make_server, db):
    server = await make_server(seeds=rigged(TWO_SEEDS), patience_seconds=1)
    a, b = await table_of(server, server)
    with hidden(db, board_of(db)):
        assert await a.refused("reveal", cell=MINE) == "unavailable"
        await health_becomes(server, "degraded", WRONG_TYPE)
        assert (await get(server, "/healthz"))[0] == 200
    assert await ended(b) == ("lost", 999 * COIN)
    back = await player(server, a.token)
    assert await back.statuses() == ["lost"]
    assert len((await back.ask("sit", table="{t}"))["table"]["seats"]) == 2


async def test_requests_do_not_pile_up_at_a_table_that_waits(make_server, db):
    server = await make_server(seeds=rigged(TWO_SEEDS), lease_seconds=2, limits={"watchers": 1})
    a, b = await table_of(server, server)
    [table] = server.worker.tables.host.tables.values()
    with hidden(db, board_of(db)):
        await a.send(reveal(MINE))
        await health_becomes(server, "degraded", WRONG_TYPE)
        for number in range(100):
            server.worker.store.bus.send(
                server.worker.store.worker, Command("{t}", "gone/1", number, Leave("left", None))
            )
        await b.ask("balance")
        assert 0 < len(table._steps) < 20
    assert await ended(b) == ("lost", 999 * COIN)


async def test_a_seat_waits_for_its_record(make_server, redis_url, db):
    async with Proxy(redis_url) as proxy:
        owner, other = await make_server(seeds=rigged(TWO_SEEDS)), await make_server(redis=proxy.url)
        a, b = await table_of(owner, other)
        key = board_of(db)
        proxy.refuse = key.encode() + b"\r\n$22\r\n" + b.id.encode()
        await a.ask("reveal", cell=MINE)
        with hidden(db, key):
            proxy.refuse = None
            await health_becomes(other, "degraded", WRONG_TYPE)
        assert await ended(b) == ("lost", 999 * COIN)
        await other.stop()


@pytest.mark.parametrize(("part", "method"), [(TableRules, "show"), (Boards, "save"), (Boards, "conclude")])
async def test_a_bug_at_a_table_leaves_no_wallet_or_table_stuck(
    make_server, monkeypatch, caplog, part, method
):
    server = await make_server(seeds=rigged(TWO_SEEDS))
    a, b = await table_of(server, server)
    with monkeypatch.context() as patch:
        patch.setattr(part, method, lambda *_, **__: 1 / 0)
        await a.send(reveal(MINE))
        await eventually(lambda: "ZeroDivisionError" in caplog.text)
    back = [await player(server, one.token) for one in (a, b)]
    assert [await one.statuses() for one in back] == [["lost" if method == "conclude" else "voided"]] * 2
    await back[0].ask("sit", table="{t}")
    caplog.clear()


@pytest.mark.parametrize("right", ["hset", "rpush", "evalsha"])
async def test_a_right_that_is_withdrawn_for_a_while_leaves_no_write_half_done(own_redis, make_server, right):
    server = await make_server(redis=own_redis.url, seeds=rigged(), patience_seconds=60)
    me = await player(server)
    await me.start()
    own_redis.client.execute_command("ACL", "SETUSER", "default", f"-{right}")
    losing = asyncio.create_task(me.ask("reveal", cell=MINE))
    await health_becomes(server, "degraded", "the Redis user lacks a right")
    own_redis.client.execute_command("ACL", "SETUSER", "default", f"+{right}")
    assert (await losing)["balance"] == 999 * COIN
    result = await reconcile(server.worker.store)
    assert (result.differences, result.rounds) == ({}, 1)
    await server.stop()


async def test_a_waiting_round_that_could_not_be_ended_is_ended_later_and_holds_up_no_other(make_server, db):
    server = await make_server(limits={"round_seconds": 0.2})
    me, other = await player(server), await player(server)

    def is_open(one):
        return db.hget(f"sapper:{{{one.id}}}:wallet", "stake") != "0"

    await me.start()
    with hidden(db, f"sapper:{{{me.id}}}:ledger"):
        await other.start()
        for one in (me, other):
            await cut(server, one)
        await eventually(lambda: not is_open(other))
        assert is_open(me)
    await eventually(lambda: not is_open(me))


async def test_an_emptied_redis_is_logged_and_is_a_store_again(serve, redis_url, db):
    server = await serve("--redis", redis_url)
    await player(server)
    assert "lost data" not in "".join(server.log)
    db.flushall()
    await eventually(lambda: "it was emptied" in "".join(server.log))
    await (await player(server)).start("cascade")
    assert (await reconciled("--redis", redis_url))["rounds"] == 1


async def test_an_older_backup_is_logged(make_server, db, caplog):
    await make_server(lease_seconds=1)
    [pulse] = db.keys("*:pulse:*")
    await eventually(lambda: int(db.get(pulse)) > 2)
    assert "lost data" not in caplog.text
    db.set(pulse, 0)
    await eventually(lambda: "Redis has lost data" in caplog.text)
