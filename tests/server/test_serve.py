"""Servers as real processes: started, stopped, killed and paused."""

import asyncio
import json
import shutil
import signal
import socket

import psutil
import pytest

from tests.server.commands import complaint, is_over, reconciled, workers_of
from tests.server.wire import COIN, eventually, metric, player


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_a_stop_banks_or_voids_and_all_survives_a_restart(serve, tmp_path, stop):
    folder = tmp_path / ("deep " * 30)
    server = await serve("--data-dir", folder)
    helpers = psutil.Process(server.process.pid).children(recursive=True)
    ahead, fresh = await player(server, name="Ada"), await player(server)
    opened = await ahead.open_safely()
    await fresh.start()
    assert (await reconciled("--data-dir", folder))["open_rounds"] == 2

    server.process.send_signal(stop)
    assert [await ahead.close_code(), await fresh.close_code()] == [1001, 1001]
    assert await asyncio.to_thread(server.process.wait) == 0
    assert len(helpers) == 2
    assert all(map(is_over, helpers))
    assert all(json.loads(line)["level"] == "info" for line in server.log)
    assert ahead.token not in "".join(server.log)

    server = await serve("--data-dir", folder)
    ahead, fresh = await player(server, ahead.token), await player(server, fresh.token)
    assert ahead.hello["player"]["name"] == "Ada"
    assert (ahead.hello["balance"], (await ahead.statuses())[0]) == (opened["balance"] + 1_024_000, "banked")
    assert (fresh.hello["balance"], await fresh.statuses()) == (1000 * COIN, ["voided"])


@pytest.mark.usefixtures("each_redis")
async def test_a_killed_server_leaves_no_redis_and_its_round_is_voided_with_its_proof(serve, tmp_path):
    server = await serve("--data-dir", tmp_path)
    helpers = psutil.Process(server.process.pid).children(recursive=True)
    me = await player(server)
    await me.start()
    server.process.kill()
    await eventually(lambda: all(map(is_over, helpers)))

    back = await player(await serve("--data-dir", tmp_path), me.token)
    [voided] = (await back.ask("history"))["rounds"]
    assert (back.hello["balance"], voided["status"], voided["payout"]) == (1000 * COIN, "voided", COIN)
    assert voided["proof"]["commitment"] == me.hello["commitment"]


@pytest.mark.usefixtures("each_redis")
async def test_half_a_write_is_dropped_with_a_warning_and_other_damage_stops_the_server(serve, tmp_path):
    server = await serve("--data-dir", tmp_path)
    me = await player(server)
    await asyncio.to_thread(server.__exit__)
    [journal] = tmp_path.glob("appendonlydir/*.incr.aof")

    journal.write_bytes(journal.read_bytes() + b"*3\r\n$3\r\nSET")
    server = await serve("--data-dir", tmp_path)
    assert (await player(server, me.token)).hello["balance"] == 1000 * COIN
    await asyncio.to_thread(server.__exit__)
    assert "half a write" in "".join(server.log)

    damaged = journal.read_bytes().replace(b"\r\n*", b"\r\n?", 1)
    journal.write_bytes(damaged)
    for command in (("serve", "--port", 0), ("reconcile",)):
        said = await asyncio.to_thread(complaint, *command, "--data-dir", tmp_path)
        assert f"can't open the store in {tmp_path}: Bad file format" in said
    assert journal.read_bytes() == damaged


async def test_two_survivors_void_a_killed_servers_rounds_once(serve, make_server, redis_url, db):
    survivors = [await make_server(lease_seconds=2) for _ in range(2)]
    doomed = await serve("--redis", redis_url)
    for _ in range(30):
        await (await player(doomed)).start()
    doomed.process.kill()
    await eventually(lambda: not db.keys("*holdings*"))
    result = await reconciled("--redis", redis_url)
    assert (result["open_rounds"], result["payouts"], result["balance"]) == (0, 30 * COIN, 30_000 * COIN)
    await eventually(lambda: db.zcard("sapper:{workers}:leases") == len(survivors))


async def test_a_paused_server_cannot_settle_what_was_voided(serve, make_server, redis_url, db):
    other, paused = await make_server(lease_seconds=2), await serve("--redis", redis_url)
    me, idle = await player(paused), await player(paused)
    opened = await me.open_safely()
    paused.process.send_signal(signal.SIGSTOP)
    await me.send({"op": "bank"})
    back = await player(other, me.token)
    assert back.hello["balance"] == opened["balance"] + COIN

    await eventually(lambda: db.hget(f"sapper:{{{idle.id}}}:wallet", "owner") == "")

    paused.process.send_signal(signal.SIGCONT)
    # Nobody would find this wallet's next round if the server died, so it must not have one.
    assert await idle.close_code() == 1013
    assert await me.close_code() in (1013, 4001)
    assert not any(reply["ok"] for reply in me.events)
    assert (await back.statuses())[0] == "voided"
    assert (await reconciled("--redis", redis_url))["balance"] == back.hello["balance"] + 1000 * COIN
    assert (await (await player(paused)).start())["balance"] == 999 * COIN


async def test_a_stop_keeps_its_deadline_without_redis(serve):
    server = await serve(shutdown_seconds=0.5, patience_seconds=1000)
    _, redis = psutil.Process(server.process.pid).children(recursive=True)
    me = await player(server)
    await me.start()
    redis.suspend()
    server.process.terminate()
    assert await me.close_code() == 1001
    await eventually(lambda: "before all was settled" in "".join(server.log))
    redis.resume()
    assert await asyncio.to_thread(server.process.wait) == 0


@pytest.mark.usefixtures("each_redis")
async def test_a_private_redis_that_dies_is_started_again(serve, tmp_path):
    server = await serve("--data-dir", tmp_path, patience_seconds=60)
    me = await player(server)
    opened = await me.open_safely()
    psutil.Process(server.process.pid).children(recursive=True)[1].kill()
    assert (await me.ask("bank"))["balance"] == opened["balance"] + 1_024_000


async def test_workers_share_a_port_and_their_figures_and_a_dead_one_is_replaced(serve):
    server = await serve("--workers", 2)
    first = workers_of(server)
    players = [await player(server) for _ in range(30)]
    for one in players:
        await one.start("cascade")
        await one.start()

    async def counted():
        names = [f'sapper_rounds_total{{game="cascade",status="{status}"}}' for status in ("banked", "lost")]
        return [
            await metric(server, "sapper_workers"),
            sum([await metric(server, name) for name in names]),
        ] == [2, 30]

    await eventually(counted)
    ports = {link.raddr.port for link in first[0].net_connections("tcp") if link.raddr}
    orphans = [one for one in players if one.socket.local_address[1] in ports]
    assert 0 < len(orphans) < 30
    first[0].kill()
    for one in orphans:
        assert (await (await player(server, one.token)).statuses())[0] == "voided"
    assert len(workers_of(server)) == 2
    await eventually(counted)

    family = psutil.Process(server.process.pid).children(recursive=True)
    server.process.kill()
    await eventually(lambda: all(map(is_over, family)))


@pytest.mark.usefixtures("each_redis")
async def test_a_copy_of_the_log_folder_taken_during_play_restores(serve, tmp_path):
    me = await player(await serve("--data-dir", tmp_path / "live"))
    balance = (await me.start("cascade"))["balance"]
    shutil.copytree(tmp_path / "live" / "appendonlydir", tmp_path / "restored" / "appendonlydir")
    await me.start("cascade")
    assert (await reconciled("--data-dir", tmp_path / "restored"))["rounds"] == 1
    assert (await player(await serve("--data-dir", tmp_path / "restored"), me.token)).hello[
        "balance"
    ] == balance


async def test_redis_is_fetched_when_the_path_has_none(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    said = complaint("serve", "--port", 0, "--data-dir", tmp_path / "data", SAPPER_FETCH_REDIS="false")
    assert "--redis URL" in said
    server = await serve(fetch_redis="true")
    assert "fetching Redis" in server.log[0]
    assert psutil.Process(server.process.pid).children(recursive=True)[1].exe().startswith(str(tmp_path))
    assert (await player(server)).hello["balance"] == 1000 * COIN


async def test_what_keeps_a_server_from_starting_gets_one_line(serve, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "another --port" in complaint("serve", "--port", taken.getsockname()[1], "--workers", 2)
        said = complaint(
            "serve", "--port", 0, "--redis", f"redis://:hunter2@127.0.0.1:{closed.getsockname()[1]}"
        )
    assert "can't reach Redis" in said
    assert "hunter2" not in said
    assert "no Redis URL" in complaint("serve", "--port", 0, "--redis", "localhost")
    await serve("--data-dir", tmp_path)
    assert "another server is using" in complaint("serve", "--port", 0, "--data-dir", tmp_path)
    assert "--data-dir" in complaint("serve", "--port", 0, "--data-dir", tmp_path / "server.lock")
    assert "holds no wallets" in complaint("reconcile", "--data-dir", tmp_path / "nothing")
