"""A real cluster on loopback: three primaries, and a replica of each."""

import asyncio
from contextlib import ExitStack

import pytest

from sapper_server.store.books.reconcile import reconcile
from tests.chaos.cluster import Cluster
from tests.cli.in_process import sapper
from tests.server.commands import reconciled
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.seating import TWO_SEEDS, ended, table_of
from tests.server.store.test_durability import mend, refusal
from tests.server.store.test_inspection import as_user
from tests.server.wire import BANK, COIN, START, eventually, health_becomes, player, reveal


@pytest.fixture
async def cluster(tmp_path):
    with ExitStack() as stack:
        yield await Cluster().build(stack, tmp_path, "--cluster-node-timeout", 3000)


async def test_play_goes_on_through_a_slot_migration_and_a_failover(cluster, make_server):
    nodes = cluster.nodes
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
    await cluster.move(f"sapper:{{{players[0].id}}}:wallet")
    await all_play_on()

    # The node that holds the leases, and about a third of the wallets. Writes wait for a replica, so
    # they go on only when the old primary is back as one.
    home = cluster.home("{workers}")
    heir = cluster.partner(home)
    home.kill()
    await eventually(lambda: heir.client.info()["role"] == "master")
    await asyncio.to_thread(home.start)
    await all_play_on()
    stopping = True
    await asyncio.gather(*playing)

    result = await reconcile(other.worker.store, rebuild_leaderboard=True)
    assert (result.differences, result.wallets, result.rounds) == ({}, 8, sum(wins.values()))
    leaders = (await players[0].ask("leaderboard"))["leaders"]
    assert {leader["id"]: leader["rounds"] for leader in leaders} == {me.id: wins[me] for me in players}

    await players[0].start()
    assert (await (await player(other, players[0].token)).statuses())[0] == "voided"
    a, b = await table_of(other, server)
    await a.ask("reveal", cell=MINE)
    assert await ended(b) == ("lost", 999 * COIN)
    await asyncio.gather(server.stop(), other.stop())


async def test_every_primary_is_judged_and_searched_for_unlisted_wallets(cluster, make_server):
    for node in cluster.nodes[1:3]:
        node.client.config_set("maxmemory-policy", "allkeys-lru")
    said = await refusal(cluster.nodes[0].url)
    assert [f"-p {node.port} CONFIG SET" in said for node in cluster.nodes[:3]] == [False, True, True]
    mend(said)

    server, homes = await make_server(redis=cluster.nodes[0].url, durable=True), {}
    while len(set(homes.values())) < 3:
        me = await player(server)
        homes[me.id] = cluster.home(f"{{{me.id}}}")
    for key in ("sapper:wallets", "sapper:wallets:confirmed"):
        cluster.home(key).client.delete(key)
    assert set((await reconcile(server.worker.store)).differences) == set(homes)
    await server.stop()


@pytest.mark.parametrize("redirection", ["ASK", "MOVED"])
async def test_a_write_that_is_redirected_waits_for_a_replica_of_its_new_home(
    cluster, make_server, redirection
):
    # The long lease keeps the heartbeat, which a move could also stall, out of it.
    patient = {"patience_seconds": 60, "lease_seconds": 600}
    server = await make_server(redis=cluster.nodes[0].url, seeds=rigged(), replicas=1, **patient)
    me = await player(server)
    key = f"sapper:{{{me.id}}}:wallet"
    target = cluster.neighbour(cluster.home(key))
    cluster.partner(target).kill()
    await cluster.move(key, finish=redirection == "MOVED")

    playing = asyncio.create_task(me.frame([START, reveal(0), BANK]))
    await health_becomes(server, "unavailable", "a Redis primary has too few replicas")
    assert not playing.done()
    await asyncio.to_thread(cluster.partner(target).start)
    assert (await playing)[-1]["balance"] == 999 * COIN + ONE_REVEAL
    await server.stop()


async def test_the_acl_is_enough_for_a_cluster(cluster, make_server):
    url, *_ = [as_user(node, cluster=True) for node in cluster.nodes]
    servers = [await make_server(redis=url, seeds=rigged(TWO_SEEDS), replicas=1) for _ in range(2)]
    a, b = await table_of(*servers)
    await cluster.move(f"sapper:{{{b.id}}}:wallet", finish=False)
    await a.ask("reveal", cell=MINE)
    assert await ended(b) == ("lost", 999 * COIN)
    assert (await reconciled("--redis", url))["rounds"] == 2
    deleted = await asyncio.to_thread(sapper, "wallet", "delete", "P0", "--yes", "--redis", url)
    assert (deleted.code, await a.close_code()) == (0, 1013)
    books = await reconcile(servers[0].worker.store)
    assert (books.wallets, books.differences) == (1, {})
    await asyncio.gather(*(server.stop() for server in servers))
