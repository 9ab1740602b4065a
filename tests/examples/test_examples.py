import asyncio
import re
import runpy
import subprocess
from pathlib import Path

import pytest

from tests.cli.in_process import sapper
from tests.engine import oracle

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_custom_policy_has_an_exact_return():
    size, revealed = 524, []
    while not revealed or max(oracle.pattern_choices(3, revealed).values()) >= 0.8 * size:
        cell, size = max(oracle.pattern_choices(3, revealed).items(), key=lambda choice: choice[1])
        revealed.append(cell)
    (row,) = sapper("odds", "--policy", EXAMPLES / "cautious.py", "--json").json()["rows"]
    assert (row["win_chance"], row["exact_rtp"]) == (size / 524, pytest.approx(0.96, abs=1e-6))


def test_the_learner_approaches_the_optimum(capsys):
    runpy.run_path(str(EXAMPLES / "learner.py"))
    untrained, learned, optimum = map(float, re.findall(r"([\d.]+)%", capsys.readouterr().out))
    # Playing at random until 5× succeeds in 12.6% of rounds.
    assert untrained < 12.6 < optimum - 1.5 < learned < optimum + 1.5


async def test_the_raw_client_plays_and_verifies_a_round(server):
    command = [node(), EXAMPLES / "raw_client.mjs", server.url]
    done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.match(r"banked: paid 1285746 micros|lost: paid 0 micros", done.stdout)


def node():
    """Playwright brings its own Node.js, so the tests need none installed."""
    from playwright._impl._driver import compute_driver_executable

    return compute_driver_executable()[0]
