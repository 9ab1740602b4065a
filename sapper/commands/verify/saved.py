"""Checking a file of saved rounds, one by one and against each other."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sapper.commands.verify.reader import read_rounds
from sapper.loading.own_games import quiet
from sapper.reports.formats import counted, plain
from sapper_engine.errors import SapperError, inert, quoted
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit
from sapper_engine.rules.replay import Mismatch, NotYet, Recorded, check_round
from sapper_engine.rules.round import Round

_MAX_ROUNDS = 10_000_000
_MAX_LINES = 20
_TABLE_SEED = re.compile(r"[0-9a-f]{64}(\|[0-9a-f]{64})+")
_EMPTY_SEEDS = {"", commit("")}


def check_file(path: Path, recorded: Recorded, *, as_json: bool, strict: bool) -> bool:
    """Report on every round in a file. True if none fails."""
    name = "stdin" if str(path) == "-" else str(path)
    seen, summary, results = _Seen(), _Summary(recorded), []
    for number, record in enumerate(read_rounds(path, name), 1):
        if number > _MAX_ROUNDS:
            raise SapperError(f"{name} holds more than {_MAX_ROUNDS:,} rounds: split it")
        with quiet():
            summary.add(result := _check(number, record, recorded, seen))
        if as_json:
            results.append(result)
    counts = summary.counts
    if not counts:
        raise SapperError(f"{name} holds no rounds")
    if not counts["fail"] and (counts["unreadable"] or not (counts["pass"] or strict)):
        raise SapperError(
            f"can't check {_line((summary.first['unreadable'] or summary.first['pending'])[0])}"
        )
    doubts = counts["pending"] + counts["duplicate"] + counts["warning"]
    passed = not counts["fail"] and not (strict and doubts)
    if as_json:
        totals = {"verified": counts["pass"], "pending": counts["pending"]}
        print(json.dumps({"rounds": results, **totals, "verdict": "pass" if passed else "fail"}, indent=2))
    else:
        summary.show(strict=strict)
    return passed


class _Seen:
    """What the verified rounds so far have used up. It keeps hashes, to stay small."""

    def __init__(self) -> None:
        self._ids: dict[int, tuple[int, int]] = {}
        self._seeds: dict[int, tuple[int, int]] = {}

    def compare(self, number: int, identity: str | None, played: Round, proof: Fields) -> Fields:
        """What to say of a round that has passed on its own."""
        rules, client_seed = played.rules, proof["client_seed"]
        seed = (proof["server_seed"], proof.get("nonce", 0))
        draw = hash((seed, client_seed, rules.name, *rules.options.values()))
        whole = hash((draw, rules.stake, *played.moves, played.status, played.payout))
        if identity is not None:
            earlier, theirs = self._ids.setdefault(hash(identity), (number, whole))
            if earlier != number and theirs == whole:
                return {"verdict": "duplicate", "message": f"it is round {earlier} again"}
            if earlier != number:
                return {"warning": f"round {earlier} has the same id, but is another round"}
        earlier, theirs = self._seeds.setdefault(hash(seed), (number, draw))
        # The seats at a table share one draw.
        if earlier != number and not (theirs == draw and identity and _TABLE_SEED.fullmatch(client_seed)):
            if theirs == draw:
                return {"verdict": "duplicate", "message": f"it has the seeds of round {earlier}"}
            return {"warning": f"round {earlier} has the same server seed, which may serve only once"}
        if _EMPTY_SEEDS.issuperset(client_seed.split("|")):
            return {"warning": "its client seed is empty, so the server could have chosen the outcome"}
        return {}


class _Summary:
    """Counts, and the first few rounds of each kind that needs a word."""

    def __init__(self, recorded: Recorded) -> None:
        self._recorded = recorded
        self.counts: Counter[str] = Counter()
        kinds = ("fail", "unreadable", "pending", "duplicate", "warning")
        self.first: dict[str, list[Fields]] = {kind: [] for kind in kinds}
        self._rounds = 0
        self._unusual: Counter[str] = Counter()

    def add(self, result: Fields) -> None:
        self._rounds += 1
        kind = "unreadable" if result["differs"] == "record" else result["verdict"]
        for name in (kind, "warning") if "warning" in result else (kind,):
            self.counts[name] += 1
            if name in self.first and len(self.first[name]) < _MAX_LINES:
                self.first[name].append(result)
        # A round is checked under the settings that it records, so unusual ones must not go unseen.
        if (
            kind == "pass"
            and result["settings"] != self._recorded(result["game"], {}, result.get("source")).settings
        ):
            self._unusual[f"{result['game']} {plain(result['settings'])}"] += 1

    def show(self, *, strict: bool) -> None:
        counts = self.counts
        remarks = [result for results in self.first.values() for result in results][:_MAX_LINES]
        for result in remarks:
            print(f"{'warning' if 'warning' in result else result['verdict']}: {_line(result)}")
        if more := counts.total() - counts["pass"] - len(remarks):
            print(f"… and {more:,} more, which --json lists")
        rounds = counted(self._rounds, "round")
        print(f"{counts['pass']:,} of {rounds} verified: commitment, draw, moves and payout.")
        for settings, count in self._unusual.most_common(_MAX_LINES):
            print(f"{count} of them under other settings than the default: {settings}")
        for kind, words in (
            ("warning", "WARNING: {} verified only with a warning."),
            ("duplicate", "NOT COUNTED: {} listed before."),
            ("pending", "NOT CHECKED: {} without a proof, which could be made up."),
        ):
            if counts[kind]:
                print(
                    words.format(counted(counts[kind], "round")),
                    "That fails --strict." if strict else "--strict would fail that.",
                )


@dataclass(frozen=True)
class Verification:
    """True if the round passes. `verdict` is `pass`, `fail`, or `pending` for one that has no proof yet."""

    verdict: str
    # For a round that fails: the first part that differs, and how.
    differs: str | None = None
    message: str | None = None
    _played: Round | None = field(default=None, repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.message or 'the commitment, the draw, the moves and the payout hold'}"


def verify_round(record: Mapping[str, Any], recorded: Recorded) -> Verification:
    try:
        return Verification("pass", _played=check_round(record, recorded))
    except Mismatch as mismatch:
        return Verification("fail", mismatch.part, str(mismatch))
    except NotYet as pending:
        return Verification("pending", message=str(pending))


def _check(number: int, record: Fields, recorded: Recorded, seen: _Seen) -> Fields:
    identity, found = (
        record["id"] if isinstance(record.get("id"), str) else None,
        verify_round(record, recorded),
    )
    result = {"number": number, "id": identity, "verdict": found.verdict, "differs": found.differs}
    if (played := found._played) is None:
        return result | {"message": found.message}
    game = played.rules.variant
    result |= {"game": game.name, "settings": game.settings} | (
        {"source": game.source} if game.source else {}
    )
    return result | seen.compare(number, identity, played, record["proof"])


def _line(result: Fields) -> str:
    identity = f" (id {quoted(result['id'])})" if result["id"] else ""
    return inert(f"round {result['number']}{identity}: {result.get('warning') or result['message']}")
