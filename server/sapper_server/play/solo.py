"""A player's rounds against the house, one at a time. Each move is kept in the wallet, so that it lasts."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sapper_engine.errors import GameError, Refused, SapperError
from sapper_engine.protocol import shapes
from sapper_engine.protocol.released import move_of
from sapper_engine.protocol.replies import ChainReply, RoundReply
from sapper_engine.protocol.requests import Start
from sapper_engine.protocol.shapes import Proof, Reason
from sapper_engine.protocol.showing import show_round
from sapper_engine.rules.draw import words
from sapper_engine.rules.round import Round, Status, take_up
from sapper_engine.rules.rules import Rules
from sapper_server.analysis.offer import Offer
from sapper_server.analysis.scoring import observe
from sapper_server.play.cashier import Cashier, check_commitment
from sapper_server.play.past import StoredRound, bare_round, ended_round, rules_of
from sapper_server.play.seeds import ServerSeeds
from sapper_server.play.share import Steps
from sapper_server.store.books.boards import Conclusion
from sapper_server.store.books.ledger import Outcome, Stake, now, round_id

# A round of more moves than this is played in steps, between which others may have their turn.
MOVES_AT_ONCE = 24


class Terms(NamedTuple):
    """A request to start, once it has been checked."""

    rules: Rules
    moves: Sequence[int]
    then_bank: bool
    client_seed: str


def play_in_steps(played: Round, terms: Terms, spare: int) -> Steps[None]:
    """As `Round.play_on`."""
    for made, move in enumerate(terms.moves):
        played.play_on((move,), False, spare - (played.staked - terms.rules.stake))
        if len(played.moves) == made:
            return
        yield
    played.play_on((), terms.then_bank)


class Solo:
    __slots__ = (
        "_deadline", "_id", "_its_seeds", "_round", "_scenes", "_seconds", "cashier", "offer", "seeds",
    )  # fmt: skip

    def __init__(
        self, cashier: Cashier, offer: Offer, new_seed: Callable[[], str], seconds: float, *, scenes: bool
    ) -> None:
        """A round may be open for so many `seconds`, or a bad hand could be kept until a restart voids it."""
        self.cashier = cashier
        self.offer = offer
        self.seeds = ServerSeeds(new_seed, cashier.wallet.seed)
        self._seconds = seconds
        self._scenes = scenes
        self._round: Round | None = None

    @property
    def is_overdue(self) -> bool:
        return self._round is not None and time.monotonic() > self._deadline

    def open_round(self) -> tuple[Round, Stake]:
        played, stored = self._playing(), self.cashier.wallet.open
        assert stored
        return played, stored.stake

    def chain(self, rounds: int) -> ChainReply:
        self.cashier.check_idle()
        self.seeds.chain(rounds)
        return ChainReply(self.seeds.commitment)

    def check(self, request: Start) -> Terms:
        """Every refusal comes before the draw, whose very duration would tell of its outcome."""
        cashier = self.cashier
        cashier.check_idle()
        rules = self.offer.rules(request.game, request.options, request.stake)
        moves, then_bank = rules.read_moves(request.moves)
        cashier.check_room()
        check_commitment(request.commitment, self.seeds.commitment)
        return Terms(rules, moves, then_bank, request.client_seed)

    def start(self, terms: Terms) -> RoundReply:
        try:
            played = self._begin(terms)
            if terms.moves or terms.then_bank:
                played.play_on(terms.moves, terms.then_bank, self.cashier.wallet.balance)
            return self._show(played, 0)
        except GameError as error:
            return self._void(terms.rules, error)

    def start_in_steps(self, terms: Terms) -> Steps[RoundReply]:
        try:
            played = self._begin(terms)
            yield from play_in_steps(played, terms, self.cashier.wallet.balance)
            return self._show(played, 0)
        except GameError as error:
            return self._void(terms.rules, error)

    def void_start(self, terms: Terms, error: GameError) -> RoundReply:
        """For a round that met a mistake before it was staked on."""
        self._stake(terms)
        return self._void(terms.rules, error)

    def reveal(self, cell: int | None) -> RoundReply:
        played = self._playing()
        return self._play(played, move_of(played.rules, cell))

    def move(self, move: str | int) -> RoundReply:
        played = self._playing()
        return self._play(played, played.rules.number_of(move))

    def bank(self) -> RoundReply:
        played = self._playing()
        played.bank()
        try:
            return self._show(played, None)
        except GameError as error:
            return self._void(played.rules, error)

    def resume(self) -> shapes.Round:
        """Take up the wallet's waiting round. It is ended if this server can't play it as it was stored."""
        wallet = self.cashier.wallet
        assert wallet.open
        stake, progress = wallet.open.stake, wallet.open.progress
        try:
            rules = rules_of(self.offer.variants, stake)
        except SapperError:
            return self.end_waiting("game_changed")
        self._id, self._its_seeds = round_id(wallet.id, stake.number), (stake.server_seed, stake.client_seed)
        try:
            played = take_up(rules, *self._its_seeds, progress.moves)
            shown = show_round(played, self._id, scenes=self._scenes)
        except GameError as error:
            self.offer.stop(rules, error)
            return self.end_waiting("game_error")
        except Refused:
            return self.end_waiting("game_changed")
        if not played.is_open or played.staked != wallet.open_stake:
            return self.end_waiting("game_changed")
        self.seeds.stand_at(stake.server_seed)
        self._round, self._deadline = played, time.monotonic() + self._seconds
        # Or a bad hand could be resumed again and again, until a fault of the server's came along.
        progress.is_refundable = False
        self.cashier.follow(played)
        return shown

    def end_waiting(self, reason: Reason) -> shapes.Round:
        wallet = self.cashier.wallet
        assert wallet.open
        stake, outcome = wallet.open.stake, wallet.open.unfinished(reason)
        self.cashier.settle(outcome)
        conclusion = Conclusion(outcome, (stake.server_seed, stake.client_seed))
        stored = StoredRound(round_id(wallet.id, stake.number), stake, conclusion)
        return ended_round(self.offer.variants, stored, scenes=self._scenes)

    def leave(self, reason: Reason | None, *, banks: bool = False, is_servers_fault: bool = False) -> None:
        """For a connection that has ended. Without a `reason` to end it, its open round waits."""
        if (waiting := self.cashier.wallet.open) is None or self._round is None:
            return
        progress = waiting.progress
        progress.at, progress.is_refundable = now(), progress.is_refundable and is_servers_fault
        if reason == "expired" or (reason and banks and progress.quote is not None):
            self._settle(waiting.unfinished(reason))
        elif reason:
            self._settle(Outcome(Status.FORFEITED, 0, progress.moves, reason, progress.further))

    def forget_turned_down(self) -> None:
        """Nobody was shown those rounds. Their seeds were drawn from, so none is played again."""
        self._round = None
        self.seeds.renew()
        self.cashier.wallet.seed, self.cashier.is_changed = self.seeds.lasting, True

    def _playing(self) -> Round:
        if self._round is None:
            raise Refused("no_round", "no round is open: `start` one first")
        return self._round

    def _stake(self, terms: Terms) -> None:
        self._its_seeds = seeds = self.seeds.current, terms.client_seed
        self._id = round_id(self.cashier.wallet.id, self.cashier.stake(terms.rules, seeds).number)
        self._deadline = time.monotonic() + self._seconds

    def _begin(self, terms: Terms) -> Round:
        self._stake(terms)
        played = self._round = Round(terms.rules, words(*self._its_seeds))
        return played

    def _play(self, played: Round, move: int) -> RoundReply:
        try:
            played.play(move, self.cashier.wallet.balance)
            return self._show(played, len(played.moves))
        except GameError as error:
            return self._void(played.rules, error)

    def _show(self, played: Round, since: int | None) -> RoundReply:
        """The RTP monitor has yet to see the state after `since` moves, and those that follow."""
        cashier = self.cashier
        if played.is_open:
            shown = show_round(played, self._id, scenes=self._scenes)
            cashier.follow(played)
            reply = RoundReply(shown, cashier.wallet.balance)
        else:
            shown = show_round(played, self._id, self._proof(), scenes=self._scenes)
            self._settle(Outcome.of(played))
            reply = RoundReply(shown, cashier.wallet.balance, self.seeds.commitment)
        if since is not None:
            cashier.observed.append(observe(played, self._its_seeds, since))
        return reply

    def _void(self, rules: Rules, error: GameError) -> RoundReply:
        self.offer.stop(rules, error)
        wallet = self.cashier.wallet
        assert wallet.open
        moves, staked = (self._round.moves, self._round.staked) if self._round else ([], rules.stake)
        outcome = Outcome(Status.VOIDED, staked, moves, "game_error", staked - rules.stake)
        shown = bare_round(self._id, wallet.open.stake, outcome, self._proof())
        self._settle(outcome)
        return RoundReply(shown, wallet.balance, self.seeds.commitment)

    def _proof(self) -> Proof:
        return Proof(*self._its_seeds, 0, self.seeds.commitment)

    def _settle(self, outcome: Outcome) -> None:
        self.cashier.settle(outcome)
        self._round = None
        self.seeds.advance()
        self.cashier.wallet.seed = self.seeds.lasting
