"""`--check`: run a saved audit again, and compare."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sapper.commands.audit.pipeline import run_audit
from sapper.commands.audit.request import MAX_STREAMS, Request, load_recorded
from sapper.commands.flags import MOST_STATES
from sapper.interrupts import interrupts
from sapper.loading.text_files import read_text
from sapper.reports import Document, Facts, Section, count
from sapper_engine.errors import SapperError, quoted
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.table import MAX_STATES
from sapper_engine.simulation.lineup import Method

_LISTED = 10
# Libraries differ in the last digits of a quantile. Counts and amounts must be equal.
_TOLERANCE = 1e-9
# What follows from the run itself, and not from when, where or with which files it was made.
_DERIVED = ("streams", "interrupted", "settings", "settings_sha256")
# How an engine checked itself, and which policy it named for a bound. Another may do both otherwise.
_OF_THE_METHOD = ("cross_check", "best_policy", "worst_policy")

_Count = Annotated[int, msgspec.Meta(ge=1, le=10**12)]


class _Stream(msgspec.Struct):
    rounds: _Count


class _Record(msgspec.Struct):
    game: str
    options: dict[str, int | str]
    stake: int
    policies: list[str]
    seed: str
    rounds: _Count
    deals: _Count | None
    streams: Annotated[list[_Stream], msgspec.Meta(min_length=1, max_length=MAX_STREAMS)]
    version: str
    settings: dict[str, Any]
    engine_sha256: str
    source: str | None = None
    states: Annotated[int, msgspec.Meta(ge=1, le=MOST_STATES)] | None = None


class _Row(msgspec.Struct):
    exact_rtp: float | None = None


class _Saved(msgspec.Struct):
    rows: list[_Row]
    reproduce: _Record
    checks: dict[str, Any]


def recheck(path: Path, game: str | None, policies: Sequence[str], config: Path | None) -> Document:
    """The last three are the user's own: a report must not choose which files are read or run."""
    path = path / "report.json" if path.is_dir() else path
    saved, typed = _read(path)
    record = typed.reproduce
    variant = load_recorded(record.game, record.settings, record.source, game, config)
    request = Request(
        options={**record.options},
        stake=format_coins(record.stake),
        policies=policies or _built_in(record.policies),
        seed=record.seed,
        streams=len(record.streams),
        rounds=record.rounds,
        deals=record.deals,
        # A report that records no budget is from a walker that merged no states.
        method=Method(
            states=record.states or MAX_STATES,
            merges=record.states is not None,
            scored=[place for place, row in enumerate(typed.rows) if row.exact_rtp is None],
        ),
        done=[stream.rounds for stream in record.streams],
    )
    with interrupts() as stop:
        again = json.loads(json.dumps(run_audit(variant, request).data))
    if stop.is_set():
        raise KeyboardInterrupt
    expected = _figures(again)
    # An interrupted report claims nothing about the checks that it did not get to.
    if skipped := [name for name, found in saved["checks"].items() if found is None]:
        expected["checks"] = again["checks"] | dict.fromkeys(skipped)
        expected["verdict"] = "fail" if again["verdict"] == saved.get("verdict") == "fail" else "incomplete"
    claimed = _figures(saved)
    if record.engine_sha256 != again["reproduce"]["engine_sha256"]:
        claimed, expected = _without_method(claimed), _as_claimed(_without_method(expected), claimed)
    return _outcome(path, record, again, list(_differences("", claimed, expected)))


def _read(path: Path) -> tuple[Fields, _Saved]:
    try:
        saved = json.loads(read_text(path, limit=64 << 20))
        return saved, msgspec.convert(saved, _Saved)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise SapperError(f"{path} is not the report.json of an audit: {error}") from None


def _built_in(policies: Sequence[str]) -> Sequence[str]:
    names = []
    for text in policies:
        try:
            names.append("best" if text.strip().lower() == "best" else parse_policy(text).name)
        except SapperError:
            raise SapperError(
                f"the report used {quoted(text)}, and --check runs no code that a report names: "
                "if you trust it, repeat the report's --policy flags yourself"
            ) from None
    return names


def _figures(data: Fields) -> Fields:
    return data | {"reproduce": {key: data["reproduce"].get(key) for key in _DERIVED}}


def _without_method(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_method(value) for key, value in data.items() if key not in _OF_THE_METHOD}
    return list(map(_without_method, data)) if isinstance(data, list) else data


def _as_claimed(again: Any, saved: Any) -> Any:
    """Another engine may give more fields, and solve more of the model, than the report speaks of."""
    if isinstance(again, dict) and isinstance(saved, dict):
        return {key: _as_claimed(value, saved[key]) for key, value in again.items() if key in saved}
    if isinstance(again, list) and isinstance(saved, list):
        if len(again) > len(saved):
            subjects = list(map(_subject, saved))
            again = [each for each in again if _subject(each) in subjects]
        return list(map(_as_claimed, again, saved)) if len(again) == len(saved) else again
    return again


def _subject(entry: object) -> object:
    return [entry.get(key) for key in ("options", "stake", "policy")] if isinstance(entry, dict) else None


def _differences(where: str, saved: object, again: object) -> Iterator[Fields]:
    if isinstance(saved, dict) and isinstance(again, dict):
        for key in again | saved:
            yield from _differences(f"{where}.{key}".lstrip("."), saved.get(key), again.get(key))
    elif isinstance(saved, list) and isinstance(again, list) and len(saved) == len(again):
        for place, pair in enumerate(zip(saved, again, strict=True)):
            yield from _differences(f"{where}[{place}]", *pair)
    elif saved != again and not (
        isinstance(saved, float)
        and isinstance(again, float)
        and math.isclose(saved, again, rel_tol=_TOLERANCE)
    ):
        yield {"field": where, "saved": quoted(saved), "now": quoted(again)}


def _outcome(path: Path, record: _Record, again: Fields, differences: list[Fields]) -> Document:
    same_engine = record.engine_sha256 == again["reproduce"]["engine_sha256"]
    data = {
        "reproduced": not differences,
        "differences": differences,
        "same_engine": same_engine,
        "verdict": "fail" if differences else again["verdict"],
    }
    facts = {
        "Figures": f"{count(len(differences))} differ" if differences else "all reproduced",
        "Engine": "the same source files"
        if same_engine
        else f"other files than the report's, of {record.version}",
        "Audit": again["verdict"],
    }
    listed = [f"{item['field']}: saved {item['saved']}, now {item['now']}" for item in differences[:_LISTED]]
    return Document(f"Check of {path}", data, [Section("Result", [Facts(facts), *listed])])
