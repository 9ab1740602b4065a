"""The rounds that receipts speak of, and what a key's own words prove against it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct, ValidationError, convert
from msgspec.structs import replace

from sapper_bots.referee.checks import check_answer, check_exchanges
from sapper_bots.referee.foul import Foul
from sapper_bots.referee.repeats import check_repeat
from sapper_bots.referee.saved.connections import Contradiction, Statement, with_commitments
from sapper_bots.referee.saved.rounds import Finding, examine, id_of
from sapper_engine.errors import SapperError
from sapper_engine.protocol.replay import Recorded
from sapper_engine.rules.contract import Fields, Options
from sapper_engine.rules.rules import Rules

MAX_SIGNED = 1_000_000


class _Terms(Struct):
    game: str
    stake: int
    options: Options = {}
    settings: Fields = {}
    source: str | None = None


class Showing(NamedTuple):
    """A round as one receipt shows it, with the solo request that it answers."""

    statement: Statement
    request: Fields | None
    round: Fields

    @property
    def reply(self) -> Fields:
        return self.statement.receipt.reply

    @property
    def is_open(self) -> bool:
        return self.round.get("status") == "open"


@dataclass(eq=False, slots=True)
class SignedRound:
    """The finding on a round, and each version of its ending that was signed."""

    finding: Finding
    endings: list[Finding]


class SignedRounds:
    def __init__(self, statements: list[Statement], recorded: Recorded) -> None:
        self._recorded = recorded
        self._showings: defaultdict[tuple[str, str | None], list[Showing]] = defaultdict(list)
        self.contradictions: list[Contradiction] = []
        self._unreadable: list[Finding] = []
        # By their clock, so that rounds are numbered as they were played.
        for statement, request in sorted(with_commitments(statements), key=lambda each: each[0].receipt.time):
            for showing in self._shown_in(statement, request):
                self._showings[statement.receipt.wallet, id_of(showing.round)].append(showing)
            if len(self._showings) > MAX_SIGNED:
                raise SapperError(f"the receipts speak of more than {MAX_SIGNED:,} rounds: split them")

    def __iter__(self) -> Iterator[SignedRound]:
        yield from (SignedRound(found, []) for found in self._unreadable)
        yield from map(self._judge, self._showings.values())

    def _shown_in(self, statement: Statement, request: Fields | None) -> Iterator[Showing]:
        reply = statement.receipt.reply
        rounds = listed if isinstance(listed := reply.get("rounds"), list) and "event" not in reply else []
        if request and request["op"] == "repeat":
            rounds = self._repeated(statement, request)
        yield from (Showing(statement, None, shown) for shown in rounds if isinstance(shown, dict))
        if isinstance(shown := reply.get("round"), dict):
            yield Showing(statement, request, shown)

    def _repeated(self, statement: Statement, request: Fields) -> list[Fields]:
        reply = statement.receipt.reply
        try:
            rules = self._rules_in(request | reply)
            return [shown.to_dict() for shown in check_repeat(rules, request, reply).rounds()]
        except Foul as foul:
            self.contradictions.append(Contradiction(statement.key, foul.reason))
        except (SapperError, ValidationError) as error:
            self._unreadable.append(found := Finding(None, None, key=statement.key))
            found.fail("record", str(error)[:300])
        return []

    def _rules_in(self, fields: Fields) -> Rules:
        terms = convert(fields, _Terms, strict=False)
        return self._recorded(terms.game, terms.settings, terms.source).rules(terms.options, terms.stake)

    def _judge(self, showings: list[Showing]) -> SignedRound:
        endings = [(each, self._examine(each)) for each in showings if not each.is_open]
        if not endings:
            return SignedRound(_unended(showings[-1]), [])
        versions = [found for _, found in endings]
        # The worst version, or else one that has its proof.
        found = replace(max(versions, key=lambda each: (each.is_proved, each.verdict == "pass")))
        if not found.is_proved and len(showings) + bool(showings[0].request) > 1:
            self._hold_together(found, showings, endings)
        return SignedRound(found, versions)

    def _examine(self, ending: Showing) -> Finding:
        found = examine(ending.round, self._recorded)
        found.key = ending.statement.key
        found.is_proved = found.verdict == "fail" and not found.is_unreadable
        return found

    def _hold_together(
        self, found: Finding, showings: list[Showing], endings: list[tuple[Showing, Finding]]
    ) -> None:
        """A store that was restored may have forgotten what it said in another era, or under another key."""
        conflicts = self._conflicts(showings, endings)
        if (any_conflict := next(conflicts, None)) is None:
            return
        timelines: tuple[Callable[[Statement], object], ...] = (
            lambda statement: (statement.key, statement.receipt.era),
            lambda statement: (statement.key, statement.receipt.connection),
        )
        for timeline in timelines:
            for ending in endings:
                own = timeline(ending[0].statement)
                conflicts = self._conflicts(
                    [each for each in showings if timeline(each.statement) == own],
                    [each for each in endings if timeline(each[0].statement) == own],
                )
                if conflict := next(conflicts, None):
                    found.fail("receipts", conflict)
                    found.key, found.is_proved = ending[0].statement.key, True
                    return
        found.warning = f"its receipts differ, as they may after a store has gone back: {any_conflict}"

    def _conflicts(self, showings: list[Showing], endings: list[tuple[Showing, Finding]]) -> Iterator[str]:
        readable = [(ending.round, found) for ending, found in endings if not found.is_unreadable]
        if not readable:
            return
        last, best = max(readable, key=lambda each: each[1].verdict == "pass")
        for other, found in readable:
            if not found.agrees_with(best):
                yield f"it was signed as {_ending(other)}, and also as {_ending(last)}"
        rules = self._rules_in(last)
        answers = [each for each in showings if each.is_open or each.request]
        try:
            if best.marks:
                check_exchanges(rules, [(each.request, each.reply) for each in answers], last)
            else:
                for each in answers:
                    check_answer(rules, each.request, each.round)
        except Foul as foul:
            yield foul.reason
        if best.marks:
            for each in answers:
                yield from _broken_promises(each, last["proof"])


def _broken_promises(opened: Showing, proof: Fields) -> Iterator[str]:
    """An open round has no proof, but its request or its reply says which seeds the proof must have."""
    if not opened.is_open:
        return
    request = opened.request or {}
    named = request.get("commitment") if request.get("op") == "start" else None
    if any(
        promised not in (None, proof["commitment"]) for promised in (named, opened.reply.get("commitment"))
    ):
        yield "the server seed is not the one that was committed to"
    if request.get("client_seed", proof["client_seed"]) != proof["client_seed"]:
        yield "the round was not drawn with the client's seed"


def _unended(last: Showing) -> Finding:
    found = Finding(id_of(last.round), None, "pending", key=last.statement.key, is_unended=True)
    found.message = "it was signed as open, and no ending of it is signed"
    return found


def _ending(shown: Fields) -> str:
    return f"{shown.get('status')} for {shown.get('payout')} micros"
