"""The referee believes nothing: once a round's seed is out, it plays the round again and compares."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from sapper_bots.errors import RoundCut
from sapper_bots.referee import checks
from sapper_bots.referee.foul import Foul, difference
from sapper_bots.referee.repeats import Repeated, check_recorded, check_repeat
from sapper_engine.errors import Refused, quoted
from sapper_engine.protocol.following import Mismatch, follow
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.rules import MAX_MOVES, Rules

# Refusals that say nothing against the server: of any request, and of a new round.
_PASSING = {"rate_limited", "busy", "game_error", "blocked"}
_DECLINED = {"bad_stake", "bad_option", "unknown_game", "store_full"}


class Ruling(NamedTuple):
    """What became of a round in which the server broke no rule."""

    # As the seeds give it. None if it never began.
    played: Round | None
    # Why it is not the round that the player meant: its status, `unstarted` or `redrawn`.
    fault: str | None = None
    # Whether the server says that its store went back meanwhile.
    went_back: bool = False


class Referee:
    """Of one round, or one `repeat`. It hears each reply, with none left out."""

    def __init__(self, rules: Rules, commitment: str, balance: int, client_seed: str | None) -> None:
        """`balance` is that before the stake. The client seed is None if another client began the round."""
        self.rules, self.commitment, self.balance, self.client_seed = rules, commitment, balance, client_seed
        # Each request that was accepted, with its reply.
        self.exchanges: list[checks.Exchange] = []
        # The round as the server last showed it.
        self.shown: Fields = {}
        # How far the open round has been followed. Its end shows whether chance really led there.
        self.state = rules.start
        self.moves: list[int] = []

    @classmethod
    def taking_over(cls, rules: Rules, welcome: Fields) -> Self:
        """For the open round that a `hello` found waiting."""
        staked = checks.read_round(welcome["round"]).staked or rules.stake
        referee = cls(rules, welcome["commitment"], welcome["balance"] + staked, None)
        referee.hear(None, {name: value for name, value in welcome.items() if name != "token"})
        return referee

    @property
    def receipts(self) -> list[str]:
        return [reply["receipt"] for _, reply in self.exchanges if "receipt" in reply]

    def opening(self, moves: tuple[int | str, ...] = ()) -> Fields:
        """The request that stakes on the round."""
        rules = self.rules
        request = {"op": "start", "game": rules.name, "stake": rules.stake, "options": rules.options}
        request |= {"commitment": self.commitment, "client_seed": self.client_seed}
        return request | {"moves": moves} if moves else request

    def hear(self, request: Fields | None, reply: Fields) -> Ruling | None:
        """Take in a reply. If it ends the round, check all the replies against its proof."""
        self.exchanges.append((request, reply))
        with self._in_evidence():
            shown = checks.read_round(reply.get("round"))
            self.shown = reply["round"]
            checks.check_answer(self.rules, request, shown)
            if shown.status == "voided":
                return self._refund(reply.get("balance"))
            before, self.moves = self.moves, checks.claimed_moves(self.rules, shown)
            kept = self.moves if request and request["op"] == "bank" else self.moves[:-1]
            if len(self.exchanges) > 1 and kept != before:
                raise self.foul(f"the round had the moves {before}, and then {self.moves}")
            net = (shown.payout or 0) - (shown.staked or self.rules.stake)
            if shown.status != "open":
                self.server_seed()
                played = checks.check_exchanges(self.rules, self.exchanges, self.shown)
                self._check_net(reply.get("balance"), net)
                self._check_next_commitment(reply)
                return Ruling(played)
            self._check_net(reply.get("balance"), net)
            self.state = follow(self.rules, shown)
        if not self.rules.eligible(self.state) or len(self.moves) >= MAX_MOVES:
            raise self.foul("the round is still open, but the rules have ended it")
        return None

    def hear_repeat(self, request: Fields, reply: Fields, *, is_chained: bool) -> Repeated:
        """The moves must end every round, and the balance pay for all. `is_chained` if links are left."""
        self.exchanges.append((request, reply))
        with self._in_evidence():
            repeated = check_repeat(self.rules, request, reply)
        if len(repeated.played) < request["rounds"]:
            self.shown = reply.get("round", {})
            raise self.foul(f"`repeat` stopped after {len(repeated.played)} of {request['rounds']} rounds")
        self._check_net(reply["balance"], repeated.paid - repeated.staked)
        self._check_next_commitment(reply)
        if is_chained and reply["commitment"] != repeated.chain[-1]:
            raise self.foul("the server has left the chain that it committed to")
        return repeated

    def hear_refusal(self, refusal: Refused) -> None:
        """The player's requests are legal, so few refusals are no foul."""
        is_declined = refusal.code in _DECLINED or self.balance < self.rules.stake
        if refusal.code not in _PASSING and (self.exchanges or not is_declined):
            raise self.foul(f"a legal request was refused: {refusal}")

    def judge_cut(self, unanswered: Fields | None, cut: RoundCut, balance: int) -> Ruling:
        """Check a round that was ended for its player against all that was seen and sent."""
        if cut.record is None:
            if self.exchanges and not cut.went_back:
                raise self.foul("a round that the server began has not come back, and is not in its history")
            self.check_balance(balance, None)
            return Ruling(None, "unstarted", cut.went_back)
        self.shown = cut.record
        with self._in_evidence():
            if checks.read_round(cut.record).status in REFUNDED:
                return self._refund(balance)._replace(went_back=cut.went_back)
            self.server_seed()
            seen = () if cut.went_back else self.exchanges
            played = checks.check_exchanges(self.rules, seen, cut.record)
        if played.moves != (sent := self.moves + self._moves_of(unanswered))[: len(played.moves)]:
            raise self.foul(f"the history has the moves {played.moves}, but the player's were {sent}")
        self.check_balance(balance, played)
        return Ruling(played, played.status.value, cut.went_back)

    def judge_cut_repeat(self, request: Fields, pages: list[checks.Exchange], balance: int) -> Repeated:
        """Check what the history has of a `repeat` that got no reply. That may be some rounds, or none."""
        self.exchanges += pages
        with self._in_evidence():
            history = [record for _, page in pages for record in page["rounds"]]
            repeated = check_recorded(self.rules, request, history)
        self._check_net(balance, repeated.paid - repeated.staked)
        return repeated

    def server_seed(self) -> str:
        """From the proof of the round as last shown, which must keep the commitment and the client seed."""
        proof = self.shown.get("proof")
        if type(proof) is not dict or type(seed := proof.get("server_seed")) is not str:
            raise self.foul("the round ended without a proof")
        if commit(seed) != self.commitment or proof.get("commitment") != self.commitment:
            raise self.foul("the server seed is not the one that was committed to")
        if proof.get("nonce") != 0 or not self._is_our_draw(proof.get("client_seed")):
            raise self.foul("the round was not drawn with the client's seed")
        return seed

    def check_record(self) -> Round:
        """The round as last shown follows from its proof, under our rules."""
        with self._in_evidence():
            return checks.check_ending(self.rules, self.shown)

    def check_balance(self, told: object, played: Round | None) -> None:
        self._check_net(told, played.payout - played.staked if played else 0)

    def compare(self, where: str, derived: Fields, shown: Fields) -> None:
        if found := difference(derived, shown):
            raise self.foul(f"{where}, {found}")

    def foul(self, reason: str) -> Foul:
        return Foul(reason, self.evidence())

    def evidence(self) -> Fields:
        return {
            "round": self.shown or None,
            "commitment": self.commitment,
            "client_seed": self.client_seed,
            "balance": self.balance,
            "exchanges": [{"request": request, "reply": reply} for request, reply in self.exchanges],
            "receipts": self.receipts,
        }

    @contextmanager
    def _in_evidence(self) -> Iterator[None]:
        """A check knows only the message that it objects to, and the referee knows the whole round."""
        try:
            yield
        except Foul as foul:
            self.shown = self.shown or foul.evidence.get("round") or {}
            raise self.foul(foul.reason) from None
        except Mismatch as mismatch:
            raise self.foul(f"the round is in a state that the rules can't reach: {mismatch}") from None

    def _is_our_draw(self, client_seed: object) -> bool:
        return self.client_seed in (None, client_seed)

    def _refund(self, balance: object) -> Ruling:
        """What a refund pays doesn't depend on the draw, so it needs no proof."""
        self.check_balance(balance, None)
        (played := Round(self.rules, None)).cut_short(status := Status(self.shown["status"]))
        return Ruling(played, status.value)

    def _moves_of(self, request: Fields | None) -> list[int]:
        if request is None or request["op"] == "bank":
            return []
        if request["op"] == "start":
            return self.rules.read_moves(request.get("moves", ()))[0]
        return [checks.requested_move(self.rules, request)]

    def _check_net(self, told: object, net: int) -> None:
        if told != (counted := self.balance + net):
            raise self.foul(f"the balance should be {counted} micros, but the server has {quoted(told)}")

    def _check_next_commitment(self, reply: Fields) -> None:
        if type(following := reply.get("commitment")) is not str or following == self.commitment:
            raise self.foul("the round's end brought no new commitment")
