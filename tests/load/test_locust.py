"""Locust patches the process that imports it, so it only ever runs in another."""

import asyncio
import re
import socket
import sys
from pathlib import Path

import pytest

from tests.bots.conftest import meddler  # noqa: F401
from tests.bots.tools import stingy
from tests.games.loading import flag
from tests.server.wire import player

LOCUSTFILE = Path(__file__).parents[2] / "loadtest" / "locustfile.py"

FORGETFUL = """
import random
import sapper

class Forgetful:
    def move(self, view):
        return sapper.BANK if view.steps else random.choice(view.eligible)
"""
# Holds up each worker, before it can say that it has begun, until the master has begun to stop the run.
SLOW_START = """
import time
from pathlib import Path
from locust import events

@events.test_start.add_listener
def dawdle(environment, **_):
    while environment.parsed_options.worker and not Path("stopping").exists():
        time.sleep(0.02)

@events.test_stopping.add_listener
def let_go(environment, **_):
    Path("stopping").touch()
"""
# Ends the run once all its users are playing and each of these operations has been made, or one has failed.
UNTIL = """
import gevent
import locust.runners
from locust import events

locust.runners.WORKER_REPORT_INTERVAL = 0.1

@events.test_start.add_listener
def end_in_time(environment, **_):
    runner, stats = environment.runner, environment.stats

    def watch():
        while not stats.errors and not (
            runner.user_count == environment.parsed_options.num_users
            and all((name, "ws") in stats.entries for name in {operations!r})
        ):
            gevent.sleep(0.05)
        runner.quit()

    if not environment.parsed_options.worker:
        gevent.spawn(watch)
"""


@pytest.fixture
def locust(tmp_path):
    async def run(flags, users=4, until=("start",), more=(), command=("sapper", "load")):
        (tmp_path / "until.py").write_text(UNTIL.format(operations=until))
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", *command, "-f", ",".join(["until.py", *more, str(LOCUSTFILE)])),
            *f"--headless --only-summary --users {users} --spawn-rate 100 --think 0.05 {flags}".split(),
            cwd=tmp_path,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            output = (await asyncio.wait_for(process.communicate(), 120))[0].decode()
        finally:
            if process.returncode is None:
                process.terminate()
        assert "Traceback" not in output
        return process.returncode, output

    return run


def scenarios(output):
    return set(re.findall(r"^(hot|mix|churn|tables) .* (?:pass|too few)", output, re.MULTILINE))


def failures(output):
    return re.findall(r"^Failed: (.*)", output, re.MULTILINE)


def two_processes():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return f"--processes 2 --master-bind-host 127.0.0.1 --master-bind-port {port} --master-port {port}"


async def test_every_scenario_passes_on_a_private_server_from_two_processes(locust, tmp_path):
    flags = f"{two_processes()} --policy first:2 --max-p99 60000 --html report.html"
    names = ("connect", "hello", "start", "odds", "move", "bank", "sit", "enter", "reveal to all seats")
    code, output = await locust(flags, users=10, until=names)
    assert code == 0, output
    assert scenarios(output) == {"hot", "mix", "churn", "tables"}
    assert "PASS: every wallet agrees" in output
    assert int(re.search(r"wallets read back +(\d+)", output)[1]) >= 9 + 4
    report = (tmp_path / "report.html").read_text()
    assert all(f'"name": "{name}"' in report for name in names)


async def test_the_master_waits_for_workers_that_were_slow_to_begin(locust, server, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_START)
    flags = f"{two_processes()} --host {server.url} --tags mix --game dice --run-time 1"
    code, output = await locust(flags, more=["slow.py"], command=["locust"])
    assert (code, scenarios(output)) == (0, {"mix"}), output
    assert re.search(r"wallets read back +4\b", output)


async def test_a_game_and_a_policy_of_ones_own(locust, tmp_path):
    (tmp_path / "my_bot.py").write_text(FORGETFUL)
    flags = f"--game {flag('tower')} -o doors=4 --policy my_bot.py --tags tables"
    code, output = await locust(flags, users=2, until=["enter"])
    assert (code, scenarios(output)) == (0, {"tables"}), output
    assert "my_bot.py" in output
    assert re.search(r"wallets read back +8\b", output)


async def test_a_payout_that_is_one_micro_short_fails_the_run(locust, meddler):  # noqa: F811
    url = await meddler(stingy)
    code, output = await locust(f"--host {url} --tags hot --game pattern --policy first:1", until=["none"])
    assert code == 1
    assert "the rules pay 1192037 micros, but the record has 1192036" in output
    assert failures(output)[0].startswith("errors: ")


async def test_a_refused_request_fails_the_run(locust, make_server):
    server = await make_server(limits={"tables": 1})
    await (holder := await player(server)).ask("watch", table="the only one")
    code, output = await locust(f"--host {server.url} --tags tables", users=2)
    assert code == 1
    assert re.search(r"^\d+ +ws sit: Refused", output, re.MULTILINE)
    assert failures(output)[0].startswith("errors:")
    assert len((await holder.ask("tables"))["tables"]) == 1


async def test_no_requests_fail_the_run(locust, server):
    code, output = await locust(f"--host {server.url}", users=0, until=())
    assert (code, failures(output)) == (1, ["no request was made"])


async def test_a_broken_latency_bound_fails_the_run(locust, server):
    code, output = await locust(
        f"--host {server.url} --tags mix --game ladder --max-p99 0.001", until=["move"]
    )
    assert code == 1
    assert any(failure.startswith("p99 of move is over 0.001 ms") for failure in failures(output))
    assert all(failure.startswith("p99 of") for failure in failures(output))


async def test_an_unknown_tag_gets_one_line(locust):
    code, output = await locust("--tags hto")
    assert code == 2
    assert output.splitlines()[-1] == "sapper: there is no tag 'hto': choose from hot, mix, churn, tables"
