"""Saved rounds, each on its own and against the others."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from sapper_engine.protocol.replay import Mismatch, NotYet, Recorded, check_round
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.rules import Terms

_TABLE_SEED = re.compile(r"[0-9a-f]{64}(\|[0-9a-f]{64})+")
_EMPTY_SEEDS = {"", commit("")}
_SETTINGS_KEPT = 8


@dataclass(frozen=True)
class Verification:
    """True if the round passes. `verdict` is `pass`, `fail`, or `pending` for one that has no proof yet."""

    verdict: str
    # For a round that fails: the first part that differs, and how.
    differs: str | None = None
    message: str | None = None

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.message or 'the commitment, the draw, the moves and the payout hold'}"


class CutShort(NamedTuple):
    """What a forfeited or voided round paid, and what banking would have paid just then."""

    paid: int
    bankable: int


class Marks(NamedTuple):
    """What a verified round has used up. They are hashes, so that millions of rounds fit in memory."""

    seed: int
    draw: int
    play: int
    is_shared: bool


class Finding(Struct, gc=False):
    """All that is kept of a round once it has been checked."""

    id: str | None
    # A hash of how the record says that it ended, or None if it is open.
    ending: int | None
    verdict: Literal["pass", "fail", "pending", "duplicate"] = "pass"
    differs: str | None = None
    message: str | None = None
    warning: str | None = None
    variant: Terms | None = None
    marks: Marks | None = None
    cut_short: CutShort | None = None
    # The thumbprint of the key that signed it, and whether the signature proves a broken rule.
    key: str | None = None
    is_proved: bool = False
    # The key signed it as open, and signed no ending.
    is_unended: bool = False

    @property
    def is_unreadable(self) -> bool:
        """Its game is not at hand, or it describes no possible round. That shows nothing against anyone."""
        return self.differs == "record"

    def fail(self, differs: str, message: str) -> None:
        self.verdict, self.differs, self.message = "fail", differs, f"{differs}: {message}"

    def agrees_with(self, other: "Finding") -> bool:
        """Whether both can be the same round. A seat that left its table early gets its proof later."""
        if "pending" in (self.verdict, other.verdict):
            return self.ending == other.ending and "fail" not in (self.verdict, other.verdict)
        return (self.ending, self.marks) == (other.ending, other.marks)


def verify_round(record: Mapping[str, Any], recorded: Recorded) -> Verification:
    found = examine(record, recorded)
    return Verification(found.verdict, found.differs, found.message)


def examine(record: Mapping[str, Any], recorded: Recorded) -> Finding:
    ending = hash(repr([record.get(name) for name in ("game", "stake", "status", "payout")]))
    found = Finding(id_of(record), None if record.get("status") == "open" else ending)
    try:
        played = check_round(record, recorded)
    except Mismatch as mismatch:
        found.fail(mismatch.part, mismatch.detail)
    except NotYet as pending:
        found.verdict, found.message = "pending", str(pending)
    else:
        _note(found, played, record.get("proof"))
    return found


def id_of(record: Mapping[str, Any]) -> str | None:
    return identity if isinstance(identity := record.get("id"), str) else None


def _note(found: Finding, played: Round, proof: Fields | None) -> None:
    rules = played.rules
    found.variant = rules.variant
    if played.was_cut_short and played.status is not Status.WITHDRAWN:
        found.cut_short = CutShort(played.payout, played.forgone or 0)
    # A stake that came back before anything was shown owes nothing to the seeds.
    if proof is None or (played.status in REFUNDED and not played.has_shown_draw):
        return
    server_seed, client_seed = proof["server_seed"], proof["client_seed"]
    draw = hash((server_seed, client_seed, rules.name, *rules.options.values()))
    play = hash((draw, *played.moves, found.ending, repr(rules.variant.settings)))
    is_shared = bool(found.id and _TABLE_SEED.fullmatch(client_seed))
    found.marks = Marks(hash(server_seed), draw, play, is_shared)
    if _EMPTY_SEEDS.issuperset(client_seed.split("|")):
        found.warning = "its client seed is empty, so the server could have chosen the outcome"


def compare(findings: list[Finding]) -> None:
    """Mark each verified round that comes twice, has another's id or server seed, or has suspect settings."""
    _compare_settings(findings)
    ids: dict[str, tuple[int, Marks]] = {}
    seeds: dict[int, tuple[int, Marks]] = {}
    for number, found in enumerate(findings, 1):
        if found.verdict != "pass" or not (marks := found.marks):
            continue
        earlier, theirs = ids.setdefault(found.id, (number, marks)) if found.id else (number, marks)
        if earlier != number:
            if theirs == marks:
                found.verdict, found.message = "duplicate", f"it is round {earlier} again"
            else:
                found.warning = f"round {earlier} has the same id, but is another round"
            continue
        earlier, theirs = seeds.setdefault(marks.seed, (number, marks))
        if theirs.draw != marks.draw:
            found.warning = f"round {earlier} has the same server seed, which may serve only once"
        elif earlier != number and not marks.is_shared:
            found.verdict, found.message = "duplicate", f"it has the seeds of round {earlier}"


def _compare_settings(findings: list[Finding]) -> None:
    """An operator changes settings now and then. A server that picks them by the outcome keeps switching."""
    used: defaultdict[str, list[Fields]] = defaultdict(list)
    for found in findings:
        if (game := found.variant) and (earlier := used[game.name])[-1:] != [game.settings]:
            if game.settings in earlier:
                found.warning = "its game's settings change back and forth, which the server may have chosen"
            used[game.name] = [*earlier[-_SETTINGS_KEPT:], game.settings]
