"""The first run installs no extra, and the tests' own environment has them all."""

import subprocess
import sys

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["numba", "matplotlib", "gymnasium", "locust", "psutil"]))
import sapper
from tests.cli.in_process import sapper as run

for name in sapper.__all__:
    getattr(sapper, name)
for command in ("odds --policy 1", "bankroll --rounds 3", "bots --policy 1 --rounds 5 --connections 1"):
    assert run(*command.split()).code == 0, command
for command, extra in (("audit", "audit"), ("odds --out out", "audit"), ("load", "load")):
    assert run(*command.split()).refused(f"pip install '.[{extra}]'"), command
"""


def test_only_what_needs_an_extra_asks_for_it():
    done = subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
