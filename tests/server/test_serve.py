"""Servers as real processes: started, stopped, killed and paused."""

import asyncio
import json
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest
import redis

from sapper_engine.errors import SapperError
from sapper_server.settings import Settings
from sapper_server.store.private.binary import redis_binary
from sapper_server.store.private.launch import private_redis, running_url
from sapper_server.store.signing import SIGNING
from sapper_server.store.visit import visit
from sapper_server.transport.sockets import listen
from tests.server.commands import complaint, is_over, reconciled, watchdog_of, workers_of
from tests.server.store.test_durability import refusal
from tests.server.wire import COIN, eventually, get, metric, player

# What one safe reveal among one mine pays.
PRIZE = 1_024_000
RESUME = {"resume": True}


def family_of(server):
    return psutil.Process(server.process.pid).children(recursive=True)


async def test_a_round_and_the_key_outlive_every_way_of_stopping(serve, tmp_path):
    folder = tmp_path / ("deep " * 30)
    server = await serve("--data-dir", folder)
    me = await player(server, name="Ada")
    opened, key = await me.open_safely(), me.hello["key"]
    with redis.Redis.from_url(running_url(folder), decode_responses=True) as client:
        secret = client.hget(SIGNING, "secret")
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL):
        helpers = family_of(server)
        server.process.send_signal(stop)
        ending = await me.close_code(), await asyncio.to_thread(server.process.wait)
        assert ending == ((1006, -stop) if stop == signal.SIGKILL else (1001, 0))
        await eventually(lambda helpers=helpers: all(map(is_over, helpers)))
        assert all(json.loads(line)["level"] == "info" for line in server.log)
        assert not any(private in "".join(server.log) for private in (me.token, secret))

        server = await serve("--data-dir", folder)
        me = await player(server, me.token, hello=RESUME)
        assert (me.hello["round"], me.hello["key"], me.hello["player"]["name"]) == (
            opened["round"],
            key,
            "Ada",
        )
    assert [each["kid"] for each in json.loads((await get(server, "/.well-known/jwks.json"))[1])["keys"]] == [
        key
    ]
    assert (await me.ask("bank"))["balance"] == opened["balance"] + PRIZE


def test_under_nohup_a_hangup_is_no_signal_to_stop():
    check = "import signal, sapper_server.supervisor as it; assert signal.SIGHUP not in it.STOP_SIGNALS"
    subprocess.run(["sh", "-c", 'trap "" HUP; exec "$@"', "-", sys.executable, "-c", check], check=True)


async def test_a_round_outlives_its_private_redis_but_is_banked_in_a_copy(serve, tmp_path):
    server = await serve("--data-dir", tmp_path / "live", patience_seconds=60)
    me = await player(server)
    opened = await me.open_safely()
    shutil.copytree(tmp_path / "live" / "appendonlydir", tmp_path / "restored" / "appendonlydir")
    watchdog_of(server).children()[0].kill()
    me = await player(server, me.token, hello=RESUME)
    assert me.hello["round"] == opened["round"]

    assert (await reconciled("--data-dir", tmp_path / "restored"))["open_rounds"] == 1
    back = await player(await serve("--data-dir", tmp_path / "restored"), me.token, hello=RESUME)
    assert (back.hello["round"]["reason"], back.hello["balance"]) == (
        "store_went_back",
        opened["balance"] + PRIZE,
    )


@pytest.mark.usefixtures("each_redis")
def test_half_a_write_is_dropped_with_a_warning_and_other_damage_stops_the_store(tmp_path, caplog):
    with private_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
        client.set("kept", 1)
    [journal] = tmp_path.glob("appendonlydir/*.incr.aof")
    journal.write_bytes(journal.read_bytes() + b"*3\r\n$3\r\nSET")
    with private_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
        assert client.get("kept") == b"1"
    assert "half a write" in caplog.text

    damaged = journal.read_bytes().replace(b"\r\n*", b"\r\n?", 1)
    journal.write_bytes(damaged)
    with (
        pytest.raises(SapperError, match=r"can't open the store in .*Bad file format"),
        private_redis(tmp_path),
    ):
        pass
    assert journal.read_bytes() == damaged


async def test_a_paused_server_cannot_play_on_a_round_that_another_has_taken_up(
    serve, make_server, redis_url
):
    other, paused = await make_server(lease_seconds=2), await serve("--redis", redis_url)
    me = await player(paused)
    opened = await me.open_safely()
    paused.process.send_signal(signal.SIGSTOP)
    try:
        await me.send({"op": "bank"})
        back = await player(other, me.token, hello=RESUME)
    finally:
        paused.process.send_signal(signal.SIGCONT)
    assert back.hello["round"] == opened["round"]
    assert await me.close_code() in (1013, 4001)
    assert not any(reply["ok"] for reply in me.events)
    assert (await back.ask("bank"))["balance"] == opened["balance"] + PRIZE
    assert (await (await player(paused)).start())["balance"] == 999 * COIN


async def test_a_stop_keeps_its_deadline_without_redis(serve):
    server = await serve(shutdown_seconds=0.5, patience_seconds=1000)
    [store] = watchdog_of(server).children()
    me = await player(server)
    await me.start()
    store.suspend()
    server.process.terminate()
    assert await me.close_code() == 1001
    await eventually(lambda: "stopping before all" in "".join(server.log))
    store.resume()
    assert await asyncio.to_thread(server.process.wait) == 0


async def test_workers_share_a_port_and_their_figures_and_a_dead_one_is_replaced(serve):
    server = await serve("--workers", 2)
    first = workers_of(server)
    players = [await player(server) for _ in range(30)]
    for one in players:
        await one.start("cascade")
        one.opened = await one.start()

    async def counted():
        names = [f'sapper_rounds_total{{game="cascade",status="{status}"}}' for status in ("banked", "lost")]
        workers, *rounds = await asyncio.gather(
            *(metric(server, name) for name in ("sapper_workers", *names))
        )
        return (workers, sum(rounds)) == (2, 30)

    await eventually(counted)
    ports = {link.raddr.port for link in first[0].net_connections("tcp") if link.raddr}
    orphans = [one for one in players if one.socket.local_address[1] in ports]
    assert 0 < len(orphans) < 30
    first[0].kill()
    for one in orphans:
        assert (await player(server, one.token, hello=RESUME)).hello["round"] == one.opened["round"]
    await eventually(counted)
    assert await metric(server, "sapper_workers_replaced_total") == 1

    family = family_of(server)
    server.process.kill()
    await eventually(lambda: all(map(is_over, family)))


def test_redis_is_fetched_when_the_path_has_none(tmp_path, monkeypatch, capsys):
    for variable in ("PATH", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(SapperError, match="--redis URL"):
        redis_binary(fetch=False)
    with private_redis(None) as url, redis.Redis.from_url(url) as client:
        assert client.info()["executable"].startswith(str(tmp_path))
    assert "fetching Redis" in capsys.readouterr().err


async def test_what_keeps_a_server_from_starting_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SapperError, match="another --port"):
            listen(Settings(port=taken.getsockname()[1], workers=2))
        said = await refusal(f"redis://:hunter2@127.0.0.1:{closed.getsockname()[1]}")
    assert ("can't reach Redis" in said, "hunter2" in said) == (True, False)
    with private_redis(tmp_path):
        assert "another server is using" in complaint("serve", "--port", 0, "--data-dir", tmp_path)
    with pytest.raises(SapperError, match="--data-dir"), private_redis(tmp_path / "server.lock"):
        pass
    with pytest.raises(SapperError, match="holds no wallets"):
        visit(Settings(data_dir=str(tmp_path / "nothing")), "reconcile", None)


async def test_a_command_names_the_store_that_it_opens(server, redis_url, capsys):
    async def nothing(store):
        pass

    await asyncio.to_thread(visit, Settings(redis=f"{redis_url}?client_name=secret"), "reconcile", nothing)
    assert capsys.readouterr().err == f"Store: {redis_url}\n"
