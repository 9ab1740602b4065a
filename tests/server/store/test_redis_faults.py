"""Redis 8 restarts, stalls, loses replies and fills up."""

import asyncio
import json
import signal

import pytest

from sapper_server.store import keys
from sapper_server.store.books.reconcile import reconcile
from sapper_server.store.peers import leases
from tests.chaos.proxy import Proxy
from tests.chaos.redis_process import RedisProcess
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.wire import BANK, COIN, START, dial, eventually, get, player, reveal

STAKE, END = b'["stake"', b'["end"'


@pytest.fixture(scope="module")
def shared_redis(tmp_path_factory):
    with RedisProcess(tmp_path_factory.mktemp("redis"), "--appendonly", "no") as redis:
        yield redis.url


@pytest.fixture
async def proxy(redis_url):
    async with Proxy(redis_url) as proxy:
        yield proxy


async def answers(server, status):
    return (await get(server, "/healthz"))[0] == status


async def test_a_lost_reply_takes_no_stake_twice_and_pays_no_win_twice(proxy, make_server):
    server = await make_server(redis=proxy.url, seeds=rigged())
    await (await player(server)).frame([START, reveal(0), BANK])
    proxy.lose_reply_to(b'["opening"')
    me = await player(server)
    proxy.lose_reply_to(STAKE)
    await me.frame([START, reveal(0)])
    proxy.lose_reply_to(END)
    assert (await me.ask("bank"))["balance"] == 999 * COIN + ONE_REVEAL
    assert proxy.lost_replies == 3
    assert (await player(server, me.token)).hello["balance"] == 999 * COIN + ONE_REVEAL
    assert (await reconcile(server.worker.store)).rounds == 2


async def test_a_write_that_lands_after_later_ones_changes_nothing(proxy, make_server):
    server = await make_server(redis=proxy.url, seeds=rigged())
    me = await player(server)
    await me.frame([START, reveal(MINE)])
    for marker, newer_connection in ((STAKE, False), (END, False), (STAKE, True)):
        proxy.delay(marker)
        await me.frame([START, reveal(0)])
        balance = (await me.ask("bank"))["balance"]
        if newer_connection:
            me = await player(server, me.token)
        assert await proxy.deliver_late() == 1
        result = await reconcile(server.worker.store)
        assert (result.differences, result.balance, result.open_rounds) == ({}, balance, 0)


@pytest.mark.parametrize("fault", ["restart", "stall"])
async def test_a_short_fault_is_only_a_delay(own_redis, make_server, fault):
    server = await make_server(redis=own_redis.url, patience_seconds=60, lease_seconds=1)
    me, worker = await player(server), server.worker
    opened = await me.open_safely()
    own_redis.kill() if fault == "restart" else own_redis.process.send_signal(signal.SIGSTOP)
    banking = asyncio.create_task(me.ask("bank"))
    await eventually(lambda: worker.store.client.last_fault and worker.heartbeat.silence > 1)
    assert not banking.done()
    own_redis.start() if fault == "restart" else own_redis.process.send_signal(signal.SIGCONT)
    balance = (await banking)["balance"]
    assert balance == opened["balance"] + 1_024_000
    assert (await reconcile(worker.store)).balance == balance
    await server.stop()


async def test_a_long_outage_is_unavailable_and_refunds_no_loss(proxy, make_server):
    quick = {"redis": proxy.url, "patience_seconds": 1.5, "lease_seconds": 1}
    server, other = await make_server(seeds=rigged(), **quick), await make_server(**quick)
    loser, winner, starter, waiter = [await player(server) for _ in range(4)]
    for one in (loser, winner, waiter):
        await one.frame([START, reveal(0)])
    await eventually(lambda: other.worker.heartbeat.is_steady)

    proxy.down = True
    proxy.cut()
    stranger = await dial(server)
    refusals = await asyncio.gather(
        loser.frame(reveal(MINE)), winner.frame(BANK), starter.frame(START), stranger.frame({"op": "hello"})
    )
    assert [reply["error"]["code"] for reply in refusals] == ["unavailable"] * 4
    assert [await one.close_code() for one in (loser, winner, starter, stranger)] == [1013] * 4
    await eventually(lambda: answers(server, 503))
    health = json.loads((await get(server, "/healthz"))[1])
    assert health == {"status": "unavailable", "cause": "Redis refuses or drops connections"}

    proxy.down = False
    await eventually(lambda: answers(server, 200))
    await eventually(lambda: other.worker.heartbeat.is_steady and len(server.worker.ownership.owners) == 1)
    assert (await waiter.ask("bank"))["round"]["payout"] == ONE_REVEAL
    back = [await player(other, one.token) for one in (loser, winner, starter)]
    assert [await one.statuses() for one in back] == [["lost"], ["banked"], ["voided"]]
    assert [one.hello["balance"] for one in back] == [999 * COIN, 999 * COIN + ONE_REVEAL, 1000 * COIN]


async def test_a_takeover_that_spans_an_outage_refunds_no_loss(redis_url, make_server, db):
    async with Proxy(redis_url) as slow, Proxy(redis_url) as quick:
        patient = {"lease_seconds": 4, "patience_seconds": 60}
        owner, other = (
            await make_server(redis=slow.url, seeds=rigged(), **patient),
            await make_server(redis=quick.url, **patient),
        )
        me = await player(owner)
        await me.start()
        await eventually(lambda: other.worker.heartbeat.is_steady)
        slow.refuse = b'["end"'
        await me.send(reveal(MINE))

        # The outage begins just as the newcomer's server asks whether the owner's lease has lapsed.
        quick.refuse = leases._ONE.sha.encode()
        taking = asyncio.create_task(player(other, me.token))
        await eventually(lambda: quick.refused)
        for proxy in (slow, quick):
            proxy.down, proxy.refuse = True, None
            proxy.cut()
        await eventually(lambda: not db.zcount(keys.LEASES, db.time()[0], "+inf"))
        quick.down = False
        await eventually(lambda: db.zcount(keys.LEASES, db.time()[0] + 1, "+inf"))
        slow.down = False
        assert await (await taking).statuses() == ["lost"]
        await asyncio.gather(owner.stop(), other.stop())


async def test_a_full_redis_refuses_new_rounds_and_settles_open_ones(server, db):
    playing, idle = await player(server), await player(server)
    await playing.frame([START, reveal(0)])
    db.config_set("maxmemory", 1)

    replies = await idle.frame([START, reveal(0), BANK, {"op": "balance"}])
    assert [reply.get("error", {}).get("code") for reply in replies] == [
        "store_full",
        "no_round",
        "no_round",
        None,
    ]
    assert replies[3]["balance"] == 1000 * COIN
    assert json.loads((await get(server, "/status"))[1])["games"]["pattern"]["observations"] == 1
    assert await (await dial(server)).refused("hello") == "store_full"
    assert await get(server, "/healthz") == (503, '{"status":"full"}')
    assert (await playing.ask("bank"))["balance"] == 999 * COIN + ONE_REVEAL
    assert await (await player(server, playing.token)).statuses() == ["banked"]

    db.config_set("maxmemory", 0)
    await eventually(lambda: answers(server, 200))
    assert (await idle.frame({**START, "commitment": replies[0]["commitment"]}))["balance"] == 999 * COIN


async def test_writes_that_redis_has_forgotten_mint_nothing(server, db):
    """As after a failover to a replica that was behind."""
    me = await player(server)
    await me.frame([START, reveal(0)])
    behind = {key: db.execute_command("DUMP", key, NEVER_DECODE=True) for key in db.keys(f"*{me.id}*")}
    await me.frame([BANK, START, reveal(0)])
    for key, value in behind.items():
        db.restore(key, 0, value, replace=True)
    assert await me.refused("bank") == "unavailable"
    assert await me.close_code() == 1013
    back = await player(server, me.token, hello={"resume": True})
    assert (back.hello["balance"], back.hello["round"]["reason"]) == (
        999 * COIN + ONE_REVEAL,
        "store_went_back",
    )


async def test_one_damaged_wallet_holds_up_no_other(make_server, db):
    server = await make_server()
    damaged, sound = await player(server), await player(server)
    db.set(f"sapper:{{{damaged.id}}}:ledger", "no list")
    replies = await asyncio.gather(damaged.frame(START), sound.frame(START))
    assert [reply["ok"] for reply in replies] == [False, True]
    assert db.hget(f"sapper:{{{damaged.id}}}:wallet", "balance") == str(1000 * COIN)


async def test_an_address_that_shards_without_saying_so_serves_many_wallets_at_once(proxy, make_server):
    proxy.shards = True
    server = await make_server(redis=proxy.url)
    assert not server.worker.store.client.spans_slots
    players = [await player(server) for _ in range(8)]
    # As if the address had begun to shard only now.
    server.worker.store.client.spans_slots, proxy.refused = True, 0
    while not proxy.refused:
        await asyncio.gather(*(one.start("cascade") for one in players))
    assert (await reconcile(server.worker.store)).differences == {}
    await server.stop()
