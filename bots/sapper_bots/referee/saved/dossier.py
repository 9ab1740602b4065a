"""All that one file holds, and what it shows when it is taken together."""

from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from sapper_bots.referee.saved.connections import Contradiction, Statement, contradictions, in_order
from sapper_bots.referee.saved.rounds import Finding, compare, examine
from sapper_bots.referee.saved.signed import MAX_SIGNED, SignedRound, SignedRounds
from sapper_engine.errors import SapperError, quoted
from sapper_engine.protocol.receipts import BadReceipt, check_reply, open_receipt
from sapper_engine.protocol.replay import Recorded
from sapper_engine.rules.contract import Fields

MAX_ROUNDS = 10_000_000


class Evidence(StrEnum):
    """What a file is worth to someone who trusts neither the player nor the server."""

    UNSIGNED = "unsigned"
    SIGNED = "signed"
    PROVED = "proved"
    ALTERED = "altered"


class Judgement(NamedTuple):
    rounds: list[Finding]
    # What is wrong beyond any one round.
    contradictions: list[Contradiction]
    alterations: list[str]
    # The keys that signed something, and those of them that are not among the expected ones.
    keys: list[str]
    strangers: list[str]

    @property
    def proved_against(self) -> list[str]:
        keys = {found.key for found in self.rounds if found.is_proved and found.key}
        return [] if self.alterations else sorted(keys.union(each.key for each in self.contradictions))

    @property
    def evidence(self) -> Evidence:
        if self.alterations:
            return Evidence.ALTERED
        if self.proved_against:
            return Evidence.PROVED
        return Evidence.SIGNED if self.keys else Evidence.UNSIGNED


class Dossier:
    """Add rounds and receipts in any order, and then `judge` them. With `keys`, only those keys count."""

    def __init__(self, recorded: Recorded, keys: frozenset[str] | None = None) -> None:
        self._recorded, self._keys = recorded, keys
        self._copies: list[Finding] = []
        self._statements: dict[object, Statement] = {}
        self._alterations: list[str] = []
        self._receipts = 0

    def add_round(self, record: Fields) -> None:
        if len(self._copies) >= MAX_ROUNDS:
            raise SapperError(f"there are more than {MAX_ROUNDS:,} rounds: split the file")
        self._copies.append(examine(record, self._recorded))

    def add_receipt(self, text: object, reply: Fields | None = None) -> None:
        self._receipts += 1
        if self._receipts > MAX_SIGNED:
            raise SapperError(f"there are more than {MAX_SIGNED:,} receipts: split the file")
        try:
            statement = Statement(*open_receipt(text))
            if reply is not None:
                check_reply(statement.receipt, reply)
        except BadReceipt as bad:
            self._alterations.append(f"receipt {self._receipts} of the file: {bad}")
        else:
            # By what it says, since one signature can be spelt in several ways.
            self._statements[statement.key, hash(repr(statement.receipt))] = statement

    def judge(self) -> Judgement:
        keys = sorted({statement.key for statement in self._statements.values()})
        strangers = [key for key in keys if self._keys is not None and key not in self._keys]
        statements = in_order(self._statements.values())
        signed = SignedRounds(statements, self._recorded)
        rounds = self._merge(list(signed))
        compare(rounds)
        if self._keys is not None:
            for found in rounds:
                if found.key not in self._keys:
                    found.is_proved = False
                    found.fail("key", f"it was signed by {found.key or 'nobody'}, not by the key given")
        against = [*contradictions(statements), *signed.contradictions]
        against = [each for each in against if each.key not in strangers]
        return Judgement(rounds, against, self._alterations, keys, strangers)

    def _merge(self, signed: list[SignedRound]) -> list[Finding]:
        """A plain copy of a signed round gives way to it, and must not say anything else."""
        by_id = {each.finding.id: each for each in signed if each.finding.id}
        places: dict[object, Finding] = {}
        for number, copy in enumerate(self._copies):
            if (original := by_id.get(copy.id or "")) is None:
                places[number] = copy
            elif copy.ending is not None and original.finding.is_unended:
                places[original] = replace(copy, is_unended=True)
            else:
                places.setdefault(original, original.finding)
                if copy.ending is not None and not any(map(copy.agrees_with, original.endings)):
                    self._alterations.append(f"round {quoted(copy.id)} is not what its receipt says")
        return [*places.values(), *(each.finding for each in signed if each not in places)]
