"""Locust patches the process that imports it, so it only ever runs in another."""

import asyncio
import re
import socket
import sys
from pathlib import Path

import pytest

from tests.bots.tools import Stingy, crooked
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
# Holds up each worker for longer than the run lasts, before it can tell the master that it has begun.
SLOW_START = """
import time
from locust import events

@events.test_start.add_listener
def dawdle(environment, **_):
    time.sleep(1.2 * environment.parsed_options.worker)
"""


@pytest.fixture
def locust(tmp_path):
    async def run(flags, users=4, seconds=1, more=()):
        """With `more` files, it is Locust's own command that runs, on the clone's locustfile."""
        command = ["locust", "-f", ",".join([*more, str(LOCUSTFILE)])] if more else ["sapper", "load"]
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", *command, "--headless", "--only-summary"),
            *f"--users {users} --spawn-rate 100 --run-time {seconds} --think 0.1 {flags}".split(),
            cwd=tmp_path,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            output = (await process.communicate())[0].decode()
        finally:
            if process.returncode is None:
                process.terminate()
        assert "Traceback" not in output
        return process.returncode, output

    return run


def scenarios(output):
    return set(re.findall(r"^(hot|mix|churn|tables) .* pass", output, re.MULTILINE))


def failures(output):
    return re.findall(r"^Failed: (.*)", output, re.MULTILINE)


def two_processes():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return f"--processes 2 --master-bind-host 127.0.0.1 --master-bind-port {port} --master-port {port}"


async def test_every_scenario_passes_on_a_private_server_from_two_processes(locust, tmp_path):
    code, output = await locust(
        f"{two_processes()} --policy first:2 --max-p99 60000 --html report.html",
        users=10,
        seconds=2,
    )
    assert code == 0, output
    assert scenarios(output) == {"hot", "mix", "churn", "tables"}
    assert "PASS: every wallet agrees" in output
    assert int(re.search(r"wallets read back +(\d+)", output)[1]) >= 9 + 4
    report = (tmp_path / "report.html").read_text()
    for name in (
        "connect",
        "hello",
        "start",
        "odds",
        "reveal",
        "bank",
        "sit",
        "enter",
        "reveal to all seats",
    ):
        assert f'"name": "{name}"' in report


async def test_the_master_waits_for_workers_that_were_slow_to_begin(locust, server, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_START)
    code, output = await locust(
        f"{two_processes()} --host {server.url} --tags mix --game dice", more=["slow.py"]
    )
    assert (code, scenarios(output)) == (0, {"mix"}), output
    assert re.search(r"wallets read back +4\b", output)


async def test_a_game_of_ones_own_on_a_private_server(locust):
    code, output = await locust(f"--game {flag('coin')} -o side=tails", users=9)
    assert (code, scenarios(output)) == (0, {"hot", "mix", "churn"}), output
    assert "coin side=1" in output


async def test_a_tag_chooses_a_scenario_and_a_file_its_policy(locust, server, tmp_path):
    (tmp_path / "my_bot.py").write_text(FORGETFUL)
    code, output = await locust(f"--host {server.url} --tags tables --policy my_bot.py", users=2)
    assert code == 0, output
    assert scenarios(output) == {"tables"}
    assert "my_bot.py" in output
    assert re.search(r"wallets read back +8\b", output)


async def test_a_payout_that_is_one_micro_short_fails_the_run(locust, make_server):
    server = await make_server(games=crooked(Stingy))
    code, output = await locust(f"--host {server.url} --tags tables --policy first:1", users=12)
    assert code == 1
    assert "at the table, `quote` should be 1192037, but the server has 1192036" in output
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
    code, output = await locust(f"--host {server.url}", users=0)
    assert (code, failures(output)) == (1, ["no request was made"])


async def test_a_broken_latency_bound_fails_the_run(locust, server):
    code, output = await locust(f"--host {server.url} --tags mix --game ladder --max-p99 0.001")
    assert code == 1
    assert any(failure.startswith("p99 of reveal is over 0.001 ms") for failure in failures(output))
    assert all(failure.startswith("p99 of") for failure in failures(output))


async def test_an_unknown_tag_gets_one_line(locust):
    code, output = await locust("--tags hto")
    assert code == 2
    assert output.splitlines()[-1] == "sapper: there is no tag 'hto': choose from hot, mix, churn, tables"
