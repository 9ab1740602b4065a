"""The referee believes nothing: once a round's seed is out, it plays the round again and compares."""

from abc import ABC, abstractmethod

from sapper_bots.client import fresh_seed
from sapper_bots.errors import excerpt
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.replay import Mismatch, NotYet, check_round
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import MAX_MOVES, NOWHERE, Rules


class Foul(SapperError):
    """The server broke the rules. `sapper verify` reads the evidence's `round`."""

    def __init__(self, reason: str, evidence: Fields) -> None:
        super().__init__(reason, evidence)
        self.reason = excerpt(reason)
        self.evidence = {"reason": self.reason, **evidence}

    def __str__(self) -> str:
        return self.reason


class BaseReferee(ABC):
    """One round. It is made with the commitment in hand, and only then chooses the client seed."""

    def __init__(self, rules: Rules, commitment: str, balance: int) -> None:
        self.rules = rules
        self.commitment = commitment
        self.client_seed = fresh_seed()
        # The balance before the stake.
        self.balance = balance
        # The round as the server last showed it.
        self.shown: Fields = {}

    def foul(self, reason: str) -> Foul:
        terms = {"commitment": self.commitment, "client_seed": self.client_seed, "balance": self.balance}
        return Foul(reason, {"round": self.shown or None, **terms, **self._evidence()})

    @abstractmethod
    def _evidence(self) -> Fields:
        """What the bot did in the round."""

    def _check_record(self, ended: Fields) -> Round:
        """Check a round of the history against its proof, and that it was played under these rules."""
        rules = self.rules
        terms = {"game": rules.name, "options": rules.options, "stake": rules.stake}
        terms["settings"] = rules.variant.settings
        if not terms.items() <= ended.items():
            raise self.foul(f"in the history, {difference(terms, ended)}")
        try:
            return check_round(ended, lambda *_: rules.variant)
        except Mismatch as mismatch:
            raise self.foul(f"in the history, {mismatch}") from None
        except NotYet:
            raise self.foul("in the history, the round has no proof") from None

    def _check_balance(self, told: object, payout: int) -> None:
        if told != (counted := self.balance - self.rules.stake + payout):
            raise self.foul(f"the balance should be {counted} micros, but the server has {quoted(told)}")


class Referee(BaseReferee):
    """One solo round."""

    def __init__(self, rules: Rules, commitment: str, balance: int) -> None:
        super().__init__(rules, commitment, balance)
        # Each request that was accepted, with its reply.
        self.exchanges: list[tuple[Fields, Fields]] = []
        self.ended = False
        self._state, self._followed = rules.start, 0

    def start(self) -> Fields:
        rules = self.rules
        return {
            "op": "start",
            "game": rules.name,
            "stake": rules.stake,
            "options": rules.options,
            "client_seed": self.client_seed,
            "commitment": self.commitment,
        }

    def hear(self, request: Fields, reply: Fields) -> None:
        """Note a request that the server accepted."""
        self.exchanges.append((request, reply))
        shown = reply.get("round")
        if type(shown) is not dict:
            raise self.foul(f"the reply to `{request['op']}` has no round")
        self.shown = shown
        self.ended = shown.get("status") != "open"

    def position(self) -> tuple[State, int]:
        """The open round's state, and how many moves it has had. The end shows whether chance led there."""
        rules, before = self.rules, self.exchanges[self._followed - 1][1]["round"] if self._followed else {}
        for request, reply in self.exchanges[self._followed :]:
            move = rules.move_of(request.get("cell")) if request["op"] == "reveal" else None
            if request["op"] == "bank" or (move is not None and move not in rules.eligible(self._state)):
                raise self.foul("the round is still open, but the rules have ended it")
            state = rules.follow(self._state, move, reply["round"], before)
            if state is NOWHERE:
                raise self.foul("the round is in a state that the rules can't reach")
            self._state, self._followed, before = state, self._followed + 1, reply["round"]
        if not rules.eligible(self._state) or self._followed > MAX_MOVES:
            raise self.foul("the round is still open, but the rules have ended it")
        return self._state, self._followed - 1

    def judge(self) -> Round:
        """Check every reply of a round that has ended, and return the round as the seeds give it."""
        played = self._replay(self.shown)
        following = self.exchanges[-1][1].get("commitment")
        if type(following) is not str or following == self.commitment:
            raise self.foul("the round's end brought no new commitment")
        return played

    def judge_cut(self, newest: Fields | None, balance: int, unanswered: list[Fields]) -> Round | None:
        """Check a round whose connection was lost, from the newest round of the wallet's history.

        `unanswered` are the requests that may have run. None means that the round never began.
        """
        proof = newest and newest.get("proof")
        if newest is None or type(proof) is not dict or proof.get("commitment") != self.commitment:
            if self.exchanges:
                raise self.foul("a round that the server began is not in its history")
            self._check_balance(balance, self.rules.stake)
            return None
        self.shown = newest
        told = self._replay(newest)
        played = self._check_record(newest)
        sent = told.moves + [
            self.rules.move_of(request.get("cell")) for request in unanswered if request["op"] == "reveal"
        ]
        # A voided round's moves died with its server. Any other has those that were answered, at least.
        least = 0 if played.status is Status.VOIDED else len(told.moves)
        if len(played.moves) < least or played.moves != sent[: len(played.moves)]:
            raise self.foul(f"the history has the moves {played.moves}, but the bot's were {sent}")
        self._check_balance(balance, played.payout)
        return played

    def _evidence(self) -> Fields:
        return {"exchanges": [{"request": request, "reply": reply} for request, reply in self.exchanges]}

    def _replay(self, ended: Fields) -> Round:
        """Make the accepted requests on the true draw, holding each reply against the result."""
        played = self._deal(ended)
        for request, reply in self.exchanges:
            op = request["op"]
            if op != "start":
                self._move(played, op, request.get("cell"))
            derived, shown = played.describe(), reply["round"]
            derived["id"] = ended.get("id")
            if not derived.items() <= shown.items():
                raise self.foul(f"after `{op}`, {difference(derived, shown)}")
            self._check_balance(reply.get("balance"), played.payout)
        return played

    def _move(self, played: Round, op: str, cell: int | None) -> None:
        if not played.is_open:
            raise self.foul(f"the server accepted `{op}` after the round's end")
        try:
            if op == "bank":
                played.bank()
            else:
                played.play(self.rules.move_of(cell))
        except Refused as refusal:
            raise self.foul(f"the server accepted `{op}`, though {refusal}") from None

    def _deal(self, ended: Fields) -> Round:
        """A fresh round on the proof's draw, if the proof keeps the commitment and the client seed."""
        proof = ended.get("proof")
        if type(proof) is not dict or type(seed := proof.get("server_seed")) is not str:
            raise self.foul("the round ended without a proof")
        if commit(seed) != self.commitment or proof.get("commitment") != self.commitment:
            raise self.foul("the server seed is not the one that was committed to")
        if proof.get("client_seed") != self.client_seed or proof.get("nonce") != 0:
            raise self.foul("the round was not drawn with the client's seed")
        return Round(self.rules, words(seed, self.client_seed))


def difference(derived: Fields, shown: Fields) -> str:
    name = next(name for name, value in derived.items() if name not in shown or shown[name] != value)
    return f"`{name}` should be {quoted(derived[name])}, but the server has {quoted(shown.get(name))}"
