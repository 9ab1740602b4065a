"""The paytables that come with the package, and the record of how each was chosen and tested.

A paytable is never changed or removed once it has shipped, because old rounds name it.
"""

import json
import math
from functools import cache
from importlib.resources import files

from sapper_engine.games.cascade.paytable import Paytable
from sapper_engine.rules.contract import Estimate, Fields
from sapper_engine.statistics.estimate import STANDARD_ERRORS

CURRENT = "dig-2"
FOLDER = files(__package__) / "paytables"
TRIALS = "trials.json"


@cache
def paytables() -> dict[str, Paytable]:
    """The frozen paytables, by name."""
    names = sorted(file.name for file in FOLDER.iterdir() if file.name.endswith(".toml"))
    found = [Paytable((FOLDER / name).read_text("utf-8"), name) for name in names]
    return {paytable.name: paytable for paytable in found}


@cache
def trials() -> list[Fields]:
    """Every run that the tuning tool has recorded, oldest first, on frozen paytables and rejected ones."""
    recorded: list[Fields] = json.loads((FOLDER / TRIALS).read_text("utf-8"))
    return recorded


def trial(paytable: Paytable, sample: str) -> Fields | None:
    """The run of these very bytes on the `development`, `holdout` or `live` sample."""
    return next(
        (run for run in trials() if (run["sha256"], run["sample"]) == (paytable.sha256, sample)), None
    )


def estimate(paytable: Paytable) -> Estimate | None:
    """What the holdout found. Development runs don't count: the paytable was chosen for its luck in them."""
    run = trial(paytable, "holdout")
    if run is None:
        return None
    return Estimate(
        rtp=run["measured_rtp"],
        uncertainty=STANDARD_ERRORS * run["deviation"] / math.sqrt(run["rounds"]),
        deviation=run["deviation"],
        win_chance=1 - run["shares"]["nothing"],
        rounds=run["rounds"],
    )
