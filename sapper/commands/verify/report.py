"""What `sapper verify` says of a file, in words and as JSON."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from sapper_bots.referee.saved.dossier import Evidence, Judgement
from sapper_bots.referee.saved.rounds import Finding
from sapper_engine.errors import inert, quoted
from sapper_engine.formats import counted, plain
from sapper_engine.protocol.replay import Recorded
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins

_MAX_LINES = 20
# What fails only with --strict.
_DOUBTS = {
    "warning": ("round", "WARNING: {} verified only with a warning."),
    "duplicate": ("round", "NOT COUNTED: {} listed before."),
    "pending": ("round", "NOT CHECKED: {} without a proof, which could be made up."),
    "unended": (
        "round",
        "NO SIGNED ENDING: {} signed as open only. Ask the operator for `sapper wallet history`.",
    ),
    "torn": ("line", "NOT CHECKED: {} that could not be read."),
}


class Report:
    def __init__(self, judgement: Judgement, torn_lines: list[int], recorded: Recorded, strict: bool) -> None:
        self.judgement, self.strict = judgement, strict
        self._torn_lines, self._recorded = torn_lines, recorded
        rounds = judgement.rounds
        self._verified = [found for found in rounds if found.verdict == "pass"]
        self._cut_short = [found.cut_short for found in self._verified if found.cut_short]
        self._counts = Counter(kind for found in rounds for kind in _kinds(found))
        self._counts["torn"] = len(torn_lines)
        self.has_failure = bool(
            self._counts["fail"] or judgement.contradictions or judgement.alterations or judgement.strangers
        )
        self.passed = not self.has_failure and not (strict and any(map(self._counts.get, _DOUBTS)))

    def data(self) -> Fields:
        judgement = self.judgement
        return {
            "rounds": [_entry(number, found) for number, found in enumerate(judgement.rounds, 1)],
            "verified": len(self._verified),
            "signed": sum(found.key is not None for found in self._verified),
            "pending": sum(found.verdict == "pending" for found in judgement.rounds),
            "unended": self._counts["unended"],
            "cut_short": {
                "rounds": len(self._cut_short),
                "paid": sum(each.paid for each in self._cut_short),
                "banking_would_have_paid": sum(each.bankable for each in self._cut_short),
            },
            "torn_lines": self._torn_lines,
            "keys": judgement.keys,
            "evidence": judgement.evidence,
            "proved_against": judgement.proved_against,
            "contradictions": [each._asdict() for each in judgement.contradictions],
            "alterations": judgement.alterations,
            "verdict": "pass" if self.passed else "fail",
        }

    def lines(self) -> Iterator[str]:
        """The last lines have the answer."""
        remarks = list(self._remarks())
        yield from map(inert, remarks[:_MAX_LINES])
        if len(remarks) > _MAX_LINES:
            yield f"… and {len(remarks) - _MAX_LINES:,} more, which --json lists"
        if self.judgement.evidence is Evidence.ALTERED:
            yield "ALTERED: something was changed after it was signed, so this file proves nothing."
            return
        rounds = counted(len(self.judgement.rounds), "round")
        yield f"{len(self._verified):,} of {rounds} verified: commitment, draw, moves and payout."
        yield from map(inert, self._unusual_settings())
        yield from self._signers()
        if cut := self._cut_short:
            paid, bankable = (format_coins(sum(amounts)) for amounts in zip(*cut, strict=True))
            yield (
                f"CUT SHORT: {counted(len(cut), 'round')} forfeited or voided, paying {paid} coins. "
                f"Banking would have paid {bankable}."
            )
        for kind, (noun, words) in _DOUBTS.items():
            if self._counts[kind]:
                ending = "That fails --strict." if self.strict else "--strict would fail that."
                yield f"{words.format(counted(self._counts[kind], noun))} {ending}"
        if self.judgement.strangers or any(found.differs == "key" for found in self.judgement.rounds):
            yield "WRONG KEY: this file holds something that the key which you gave did not sign."
        for key in self.judgement.proved_against[:_MAX_LINES]:
            yield f"PROVED: key {key} signed what the rules forbid. This is proved against that key."

    def _remarks(self) -> Iterator[str]:
        """The worst first."""
        judgement = self.judgement
        yield from (f"altered: {message}" for message in judgement.alterations)
        yield from (f"fail: {each.message}" for each in judgement.contradictions)
        yield from (f"fail: there are receipts of another key, {key}" for key in judgement.strangers)
        for verdict in ("fail", "pending", "duplicate", "pass"):
            for number, found in enumerate(judgement.rounds, 1):
                if found.verdict == verdict and (verdict != "pass" or found.warning):
                    yield f"{'warning' if verdict == 'pass' else verdict}: {line_of(number, found)}"
        yield from (f"not checked: line {line} is torn, or holds no round" for line in self._torn_lines)

    def _unusual_settings(self) -> Iterator[str]:
        """A round is checked under the settings that it records, so unusual ones must not go unseen."""
        unusual: Counter[str] = Counter()
        for game, count in Counter(found.variant for found in self._verified).items():
            if game and game.settings != self._recorded(game.name, {}, game.source).settings:
                unusual[f"{game.name} {plain(game.settings)}"] += count
        for settings, count in unusual.most_common(_MAX_LINES):
            yield f"{count} of them under other settings than the default: {settings}"

    def _signers(self) -> Iterator[str]:
        signers = Counter(found.key for found in self._verified)
        unsigned = signers.pop(None, 0)
        for key, count in signers.most_common(_MAX_LINES):
            yield f"Signed: key {key} vouches for {counted(count, 'round')}."
        if unsigned:
            yield f"Not signed: {counted(unsigned, 'round')}. Anyone could have made them."


def line_of(number: int, found: Finding) -> str:
    identity = f" (id {quoted(found.id)})" if found.id else ""
    return inert(f"round {number}{identity}: {found.message or found.warning}")


def _kinds(found: Finding) -> Iterator[str]:
    if found.is_unended:
        yield "unended"
    if found.warning and found.verdict == "pass":
        yield "warning"
    # A round that is signed as open can't be made up, and one that can't be read has not failed.
    if not (found.is_unreadable or (found.is_unended and found.key)):
        yield found.verdict


def _entry(number: int, found: Finding) -> Fields:
    game = found.variant
    optional = {
        "message": found.message,
        "warning": found.warning,
        **({"game": game.name, "settings": game.settings, "source": game.source} if game else {}),
        "banking_would_have_paid": found.cut_short and found.cut_short.bankable,
        "unended": found.is_unended or None,
    }
    always = {"number": number, "id": found.id, "verdict": found.verdict, "differs": found.differs}
    always |= {"key": found.key, "proved": found.is_proved}
    return dict(chain(always.items(), (item for item in optional.items() if item[1] is not None)))
