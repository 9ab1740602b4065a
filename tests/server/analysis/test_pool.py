import asyncio
import itertools
import os
import socket
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest

from sapper_engine.errors import Refused
from sapper_server.analysis.pool import Pool
from tests.server.commands import is_over
from tests.server.wire import eventually


def pid(games):
    return os.getpid()


def look_up(games, name):
    if name not in games:
        raise Refused("unknown_game", name)
    return games[name].name


def stick(games, note):
    """Inside one call of the interpreter's own, where no handler of Python's can run."""
    Path(note).write_text(str(os.getpid()))
    sum(itertools.repeat(0))


def wait_at(games, gate):
    return Path(gate).read_text()


async def stuck_process(note):
    return psutil.Process(int(await eventually(lambda: note.exists() and note.read_text())))


async def test_a_job_gives_its_result_or_its_error():
    from tests.games.loading import variant

    async with aclosing(Pool({"coin": variant("coin")})) as pool:
        assert await pool.run("me", look_up, "coin") == "coin"
        with pytest.raises(Refused, match="dice"):
            await pool.run("me", look_up, "dice")


async def test_a_process_is_started_on_demand_used_again_and_ended_when_idle():
    before = psutil.Process().children()
    async with aclosing(Pool({}, idle_seconds=0.2)) as pool:
        assert psutil.Process().children() == before
        process = psutil.Process(await pool.run("me", pid))
        assert await pool.run("you", pid) == process.pid != os.getpid()
        await eventually(lambda: is_over(process))
        assert await pool.run("me", pid) != process.pid


async def test_a_job_past_its_deadline_is_killed(tmp_path):
    async with aclosing(Pool({}, processes=1)) as pool:
        process = psutil.Process(await pool.run("me", pid))
        pool.seconds = 0.1
        with pytest.raises(Refused, match="in time"):
            await pool.run("me", stick, tmp_path / "note")
        await eventually(lambda: is_over(process))
        pool.seconds = 60
        assert await pool.run("me", pid) != process.pid


async def test_a_process_that_died_while_idle_costs_no_job():
    async with aclosing(Pool({})) as pool:
        process = psutil.Process(await pool.run("me", pid))
        process.kill()
        await eventually(lambda: is_over(process))
        assert await pool.run("me", pid) != process.pid


async def test_one_party_holds_one_process_and_a_line_of_limited_length(tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    async with aclosing(Pool({}, processes=2, jobs_per_party=3)) as pool:
        held = [asyncio.create_task(pool.run("greedy", wait_at, gate)) for _ in range(3)]
        await asyncio.sleep(0)
        with pytest.raises(Refused):
            await pool.run("greedy", pid)
        assert await pool.run("modest", pid)
        assert not any(task.done() for task in held)
        for task in held:
            await asyncio.to_thread(gate.write_text, "open")
            assert await task == "open"


async def test_parties_take_turns():
    order = []

    async def ask(party):
        await pool.run(party, pid)
        order.append(party)

    async with aclosing(Pool({}, processes=1)) as pool:
        await asyncio.gather(*map(ask, "aaaabb"))
    assert "".join(order) == "ababaa"


async def test_a_connection_that_the_worker_closes_is_closed():
    ours, theirs = socket.socketpair()
    async with aclosing(Pool({})) as pool:
        await pool.run("me", pid)
        ours.close()
        with theirs:
            assert theirs.recv(1, socket.MSG_DONTWAIT) == b""


async def test_a_stuck_process_ends_with_a_worker_that_is_killed(tmp_path):
    program = (
        "import asyncio, itertools, os, pathlib, sys\n"
        "from sapper_server.analysis.pool import Pool\n"
        "def stick(games):\n"
        "    pathlib.Path(sys.argv[1]).write_text(str(os.getpid()))\n"
        "    sum(itertools.repeat(0))\n"
        "asyncio.run(Pool({}).run('me', stick))\n"
    )
    with subprocess.Popen([sys.executable, "-c", program, tmp_path / "note"]) as worker:  # noqa: ASYNC220
        process = await stuck_process(tmp_path / "note")
        worker.kill()
    await eventually(lambda: is_over(process))
