"""A real cluster on loopback: three primaries, and a replica of each."""

import asyncio
from contextlib import ExitStack

import pytest

from sapper_server.store.reconcile import reconcile
from tests.chaos.redis_process import RedisProcess
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.test_tables import TWO_SEEDS, ended, table_of
from tests.server.wire import BANK, COIN, START, eventually, player, reveal


def cluster(node, *words):
    return node.client.execute_command("CLUSTER", *words)


@pytest.fixture
async def nodes(tmp_path):
    options = (
        "--cluster-enabled",
        "yes",
        "--cluster-node-timeout",
        3000,
        "--repl-diskless-sync-delay",
        0,
        "--repl-ping-replica-period",
        1,
    )
    with ExitStack() as stack:
        nodes = [stack.enter_context(RedisProcess(tmp_path / str(number), *options)) for number in range(6)]
        for node, slots in zip(nodes, [(0, 5460), (5461, 10922), (10923, 16383)], strict=False):
            cluster(node, "ADDSLOTSRANGE", *slots)
        for number, node in enumerate(nodes):
            node.id = cluster(node, "MYID")
            cluster(node, "SET-CONFIG-EPOCH", number + 1)
        for node in nodes[1:]:
            cluster(node, "MEET", "127.0.0.1", nodes[0].port)
        await eventually(
            lambda: all(other.id in str(cluster(node, "NODES")) for node in nodes for other in nodes)
        )
        for primary, replica in zip(nodes[:3], nodes[3:], strict=True):
            cluster(replica, "REPLICATE", primary.id)
        await eventually(
            lambda: all(node.client.info().get("master_link_status") == "up" for node in nodes[3:])
        )
        await eventually(
            lambda: all(
                "cluster_state:ok" in cluster(node, "INFO") and cluster(node, "NODES").count("slave") == 3
                for node in nodes
            )
        )
        yield nodes


def home_of(nodes, key):
    slot = cluster(nodes[0], "KEYSLOT", key)
    return slot, (slot > 5460) + (slot > 10922)


async def migrate(nodes, key):
    """Move a key's slot to another primary, a key at a time, as a resharding does."""
    slot, home = home_of(nodes, key)
    source, target = nodes[home], nodes[(home + 1) % 3]
    cluster(target, "SETSLOT", slot, "IMPORTING", source.id)
    cluster(source, "SETSLOT", slot, "MIGRATING", target.id)
    while moving := cluster(source, "GETKEYSINSLOT", slot, 1):
        source.client.migrate("127.0.0.1", target.port, moving, 0, 5000)
        await asyncio.sleep(0.2)
    for node in (target, source, nodes[(home + 2) % 3]):
        cluster(node, "SETSLOT", slot, "NODE", target.id)
    assert target.client.exists(key)


async def test_play_goes_on_through_a_slot_migration_and_a_failover(nodes, make_server):
    patient = {"redis": nodes[0].url, "patience_seconds": 60, "limits": {"ledger_entries": 40}}
    server = await make_server(seeds=rigged(), replicas=1, **patient)
    other = await make_server(seeds=rigged(TWO_SEEDS), **patient)
    players = [await player(server, name=f"P{number}") for number in range(8)]
    wins, stopping = dict.fromkeys(players, 0), False

    async def play(me):
        while not stopping:
            await me.frame([START, reveal(0)])
            wins[me] += 1
            assert (await me.frame(BANK))["balance"] == 1000 * COIN + wins[me] * (ONE_REVEAL - COIN)
            await asyncio.sleep(0.02)

    async def all_play_on():
        before = dict(wins)
        await eventually(
            lambda: any(task.done() for task in playing) or all(wins[me] > before[me] + 2 for me in players)
        )

    playing = [asyncio.create_task(play(me)) for me in players]
    await all_play_on()
    await migrate(nodes, f"sapper:{{{players[0].id}}}:wallet")
    await all_play_on()

    # The node that holds the leases, and about a third of the wallets. Writes wait for a replica, so
    # they go on only when the old primary is back as one.
    _, home = home_of(nodes, "{workers}")
    nodes[home].kill()
    await eventually(lambda: nodes[home + 3].client.info()["role"] == "master")
    await asyncio.to_thread(nodes[home].start)
    await all_play_on()
    stopping = True
    await asyncio.gather(*playing)

    result = await reconcile(other.worker.store, rebuild_leaderboard=True)
    assert (result.differences, result.wallets, result.rounds) == ({}, 8, sum(wins.values()))
    leaders = (await players[0].ask("leaderboard"))["leaders"]
    assert {leader["id"]: leader["rounds"] for leader in leaders} == {me.id: wins[me] for me in players}

    await players[0].start()
    assert (await (await player(other, players[0].token)).statuses())[0] == "forfeited"
    a, b = await table_of(other, server)
    await a.ask("reveal", cell=MINE)
    assert await ended(b) == ("lost", 999 * COIN)
    await asyncio.gather(server.stop(), other.stop())


async def test_reconcile_finds_unlisted_wallets_on_every_primary(nodes, make_server):
    server, homes = await make_server(redis=nodes[0].url), {}
    while len(set(homes.values())) < 3:
        me = await player(server)
        homes[me.id] = home_of(nodes, f"{{{me.id}}}")[1]
    for key in ("sapper:wallets", "sapper:wallets:confirmed"):
        nodes[home_of(nodes, key)[1]].client.delete(key)
    assert set((await reconcile(server.worker.store)).differences) == set(homes)
    await server.stop()
