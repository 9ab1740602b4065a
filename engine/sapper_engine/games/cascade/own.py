"""An operator's own paytable. Its text and what its audit measured become settings, so that every round
carries all that is needed to verify it, whatever the server goes on to play.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any

import msgspec

from sapper_engine.games.cascade.paytable import Paytable
from sapper_engine.rules.contract import Estimate, Fields
from sapper_engine.statistics.estimate import STANDARD_ERRORS

MAX_TEXT = 4_096
# Fewer rounds than this miss the rare prizes, and so understate their own error.
LEAST_ROUNDS = 1_000_000


class _Row(msgspec.Struct):
    rounds: int
    measured_rtp: float
    measured_deviation: float
    shares: dict[str, float]


class _Run(msgspec.Struct):
    settings: dict[str, Any]


class _Report(msgspec.Struct):
    verdict: str
    rows: Annotated[list[_Row], msgspec.Meta(min_length=1)]
    reproduce: _Run


def settings_from_files(settings: Mapping[str, Any], read: Callable[[str], str]) -> Fields:
    """From `paytable` and `report`, which name files."""
    rest = dict(settings)
    path, report_path = rest.pop("paytable"), rest.pop("report", None)
    table = Paytable(read(path), path)
    how = f'run `sapper audit --game cascade --config {path} --out DIR`, and set report = "DIR/report.json"'
    if len(table.text) > MAX_TEXT:
        raise ValueError(
            f"{path} is recorded with every round, so it can have {MAX_TEXT:,} characters at most"
        )
    if not isinstance(report_path, str):
        raise ValueError(f"a paytable of your own must be measured first: {how}")
    try:
        report = msgspec.json.decode(read(report_path), type=_Report)
    except msgspec.DecodeError:
        raise ValueError(f"{report_path} is not the report of an audit of cascade: {how}") from None
    row = report.rows[0]
    if report.reproduce.settings.get("sha256") != table.sha256:
        raise ValueError(f"{report_path} is of another paytable, or {path} was edited since: {how}")
    if report.verdict != "pass" or row.rounds < LEAST_ROUNDS:
        raise ValueError(
            f"{report_path} must be of an audit that passed, with {LEAST_ROUNDS:,} rounds at least"
        )
    figures = (row.measured_rtp, row.measured_deviation, 1 - row.shares.get("nothing", 0))
    measured = [row.rounds, *(f"{figure:.6f}" for figure in figures)]
    return {"paytable": table.name, "sha256": table.sha256, "text": table.text, "measured": measured, **rest}


@lru_cache(maxsize=32)
def paytable(text: str) -> Paytable:
    return Paytable(text)


def estimate(measured: Sequence[Fraction | int]) -> Estimate | None:
    """From the rounds, the RTP, the deviation and the chance of a win."""
    if len(measured) != 4 or min(measured) < 0 or measured[0] < LEAST_ROUNDS:
        return None
    rounds, rtp, deviation, win_chance = map(float, measured)
    return Estimate(rtp, STANDARD_ERRORS * deviation / math.sqrt(rounds), deviation, win_chance, int(rounds))
