"""Several workers: their figures need no Redis, and one that falls silent is replaced."""

import asyncio
import json
import multiprocessing
import signal

import psutil
import pytest

from sapper_server.monitoring.shared_value import SharedValue
from tests.server.commands import is_over, workers_of
from tests.server.wire import eventually, get, health_becomes, metric, player

REFUSALS = 'sapper_errors_total{code="no_round"}'


async def test_figures_are_whole_while_redis_is_away_and_a_worker_is_replaced(serve, own_redis):
    server = await serve("--workers", 2, "--redis", own_redis.url, shutdown_seconds=0.1)
    players = [await player(server) for _ in range(20)]
    own_redis.kill()
    for one in players:
        await one.refused("bank")
    # Their sessions last until Redis is back, but they are connections no more.
    for one in players[:5]:
        await one.socket.close()

    async def shows(connections):
        names = (REFUSALS, "sapper_workers", "sapper_connections")
        read = await asyncio.gather(*(metric(server, name) for name in names * 8))
        return read == [20, 2, connections] * 8

    await eventually(lambda: shows(15))
    for one in players:
        await one.socket.close()
    workers_of(server)[0].kill()
    assert await asyncio.gather(*(metric(server, REFUSALS) for _ in range(8))) == [20] * 8
    await eventually(lambda: shows(0))
    await health_becomes(server, "unavailable", "Redis refuses or drops connections")
    await asyncio.to_thread(own_redis.start)
    await asyncio.gather(*(player(server, one.token) for one in players))


async def test_a_stopped_worker_is_replaced_and_its_share_of_connections_is_served(serve):
    server = await serve("--workers", 2)
    stopped, sound = workers_of(server)
    stopped.suspend()
    await asyncio.gather(*(player(server) for _ in range(20)))
    await eventually(lambda: is_over(stopped))
    assert (is_over(stopped), is_over(sound)) == (True, False)
    status = json.loads((await get(server, "/status"))[1])
    assert (status["workers_replaced"], status["last_replaced"]["why"]) == (1, "it was silent for a lease")


async def test_a_pause_of_the_whole_server_costs_no_worker(serve, redis_url, db):
    server = await serve("--workers", 2, "--redis", redis_url)
    family = [psutil.Process(server.process.pid), *workers_of(server)]
    for process in family:
        process.suspend()

    def live_leases():
        seconds, micros = db.time()
        return db.zcount("sapper:{workers}:leases", seconds + micros / 1e6, "+inf")

    await eventually(lambda: live_leases() == 0)
    supervisor, *workers = family
    looks = supervisor.num_ctx_switches().voluntary
    supervisor.resume()
    await eventually(lambda: supervisor.num_ctx_switches().voluntary > looks + 1)
    for worker in workers:
        worker.resume()
    await eventually(lambda: live_leases() == 2)
    assert await metric(server, "sapper_workers") == 2
    assert workers_of(server) == family[1:]


def count_on(shared):
    for number in range(int(shared.get().split()[0]), 10**9):
        shared.put(b"%d " % number * (1 + number % 900))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_shared_value_is_whole_and_never_goes_back_however_its_writer_ends():
    shared, last = SharedValue(), 0
    shared.put(b"0 ")
    for _ in range(10):
        writer = multiprocessing.get_context("fork").Process(target=count_on, args=(shared,))
        writer.start()
        goal = last + 50
        while writer.is_alive():
            value = shared.get()
            number = int(value.split()[0])
            assert (value, number >= last) == (b"%d " % number * (1 + number % 900), True)
            if (last := number) > goal:
                writer.kill()
        assert writer.exitcode == -signal.SIGKILL
