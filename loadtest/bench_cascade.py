"""The speed and memory of cascade: a whole audit of 100 million rounds, and one round as a server plays it.

Exits 1 if the audit misses its targets.
"""

import json
import resource
import subprocess
import sys
import time

from sapper_engine.chance import commit, words
from sapper_engine.games.cascade import Cascade
from sapper_engine.money import COIN
from sapper_engine.round import Round

AUDIT = ("audit", "--game", "cascade", "--streams", "10", "--rounds", "10M", "--json")
MOST_SECONDS, MOST_MIB = 120, 500
LIVE_ROUNDS = 50_000


def audit() -> bool:
    started = time.perf_counter()
    output = subprocess.run([sys.executable, "-m", "sapper", *AUDIT], check=True, stdout=subprocess.PIPE)
    seconds = time.perf_counter() - started
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    # Linux counts KiB, and macOS bytes.
    mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    rounds = json.loads(output.stdout)["rows"][0]["rounds"]
    print(
        f"audit: {rounds:,} rounds in {seconds:.1f} s (target {MOST_SECONDS}), compilation included; "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU; {mib:.0f} MiB (target {MOST_MIB})"
    )
    return seconds < MOST_SECONDS and mib < MOST_MIB


def live_round() -> None:
    rules = Cascade().rules({}, COIN)
    started = time.process_time()
    for number in range(LIVE_ROUNDS):
        Round(rules, words(commit(str(number)), "bench")).describe()
    cost = (time.process_time() - started) / LIVE_ROUNDS
    print(f"plain rules: {1e6 * cost:.0f} µs of CPU a round, with its HMAC draw and transcript")


if __name__ == "__main__":
    met = audit()
    live_round()
    sys.exit(0 if met else 1)
