"""A player's rounds against the house, one at a time."""

import time
from collections.abc import Callable, Iterable

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import ChainReply, OddsReply, RoundReply
from sapper_engine.protocol.requests import Chain, Start
from sapper_engine.protocol.sent import EndedRound, OpenRound, SentOdds
from sapper_engine.protocol.shapes import Proof
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.draw import words
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import odds
from sapper_server.play.cashier import Cashier, check_commitment
from sapper_server.play.history import describe_bare
from sapper_server.play.offer import Offer
from sapper_server.play.seeds import ServerSeeds
from sapper_server.store.books.ledger import Outcome, round_id


def odds_reply(rules: Rules, state: State) -> OddsReply:
    return OddsReply([SentOdds(**row) for row in odds(rules, state)])


class Solo:
    __slots__ = ("_cashier", "_deadline", "_id", "_offer", "_round", "_seconds", "_seeds", "_stake")

    def __init__(self, cashier: Cashier, offer: Offer, new_seed: Callable[[], str], seconds: float) -> None:
        """A round may be open for so many `seconds`, or a bad hand could be kept until a restart voids it."""
        self._cashier = cashier
        self._offer = offer
        self._seconds = seconds
        self._seeds = ServerSeeds(new_seed)
        self._round: Round | None = None

    @property
    def commitment(self) -> str:
        return self._seeds.commitment

    def reset(self) -> None:
        """Forget rounds that nobody was shown. Their seeds were drawn from, so none is played again."""
        self._round = None
        self._seeds.chain(1)

    def chain(self, rounds: int) -> ChainReply:
        self._cashier.check_idle()
        self._seeds.chain(rounds)
        return ChainReply(self.commitment)

    def start(self, request: Start) -> RoundReply:
        cashier, seeds = self._cashier, (self._seeds.current, request.client_seed)
        cashier.check_idle()
        rules = self._offer.rules(request.game, request.options, request.stake)
        moves, then_bank = rules.read_moves(request.moves)
        cashier.check_room()
        check_commitment(request.commitment, self._seeds.commitment)
        # Every refusal comes before the draw, whose very duration would tell of its outcome.
        self._stake = cashier.stake(rules, seeds)
        self._id = round_id(cashier.wallet.id, self._stake.number)
        self._deadline = time.monotonic() + self._seconds
        try:
            played = self._round = Round(rules, words(*seeds))
            played.play_on(moves, then_bank)
            reply = self._reply(played)
        except GameError as error:
            return self._void(rules, error)
        cashier.score(played, 0)
        return reply

    def reveal(self, cell: int | None) -> RoundReply:
        played = self._open_round()
        return self._play(played, played.rules.move_of(cell))

    def move(self, move: str | int) -> RoundReply:
        played = self._open_round()
        return self._play(played, played.rules.number_of(move))

    def bank(self) -> RoundReply:
        played = self._open_round()
        played.bank()
        return self._reply(played)

    def odds(self) -> OddsReply:
        played = self._open_round()
        return odds_reply(played.rules, played.state)

    def are_quick(self, requests: Iterable[object]) -> bool:
        """A chain is not. Nor is a game that doesn't look its chances up, since its nodes can take long."""
        for request in requests:
            if type(request) is Chain or (type(request) is Start and request.game not in self._offer.quick):
                return False
        return self._round is None or self._round.rules.has_own_chances

    def is_overdue(self) -> bool:
        return self._round is not None and time.monotonic() > self._deadline

    def abandon(self, why: CloseCode, *, banks: bool) -> None:
        """End the open round, if any, of a connection that has ended."""
        if (played := self._round) is None:
            return
        if why.is_servers_fault:
            played.bank_or(Status.VOIDED)
        elif banks or self.is_overdue():
            played.bank_or(Status.FORFEITED)
        else:
            played.cut_short(Status.FORFEITED)
        self._settle(played.rules, Outcome.of(played))

    def _open_round(self) -> Round:
        if self._round is None:
            raise Refused("no_round", "no round is open: `start` one first")
        return self._round

    def _play(self, played: Round, move: int) -> RoundReply:
        try:
            played.play(move)
            reply = self._reply(played)
        except GameError as error:
            return self._void(played.rules, error)
        self._cashier.score(played, len(played.moves))
        return reply

    def _reply(self, played: Round) -> RoundReply:
        if played.is_open:
            return RoundReply(OpenRound(self._id, **played.describe()), self._cashier.wallet.balance)
        return self._end(played.rules, Outcome.of(played), played.describe())

    def _void(self, rules: Rules, error: GameError) -> RoundReply:
        self._offer.stop(rules, error)
        outcome = Outcome(Status.VOIDED, rules.stake, self._round.moves if self._round else [])
        return self._end(rules, outcome, describe_bare(self._stake, outcome))

    def _end(self, rules: Rules, outcome: Outcome, shown: Fields) -> RoundReply:
        proof = Proof(self._seeds.current, self._stake.client_seed, 0, self._seeds.commitment)
        ended = EndedRound(self._id, proof=proof, **shown)
        self._settle(rules, outcome)
        return RoundReply(ended, self._cashier.wallet.balance, self._seeds.commitment)

    def _settle(self, rules: Rules, outcome: Outcome) -> None:
        self._cashier.settle(rules, outcome)
        self._round = None
        self._seeds.advance()
