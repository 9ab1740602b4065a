"""A player's rounds against the house, one at a time."""

import random
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.requests import Start
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit, luck, words
from sapper_engine.rules.round import Round, Status, proof
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import odds
from sapper_server import log
from sapper_server.errors import Replaced, Unavailable
from sapper_server.history import Terms, describe_bare
from sapper_server.peer import Closing
from sapper_server.store.account import Account
from sapper_server.store.boards import Outcome

if TYPE_CHECKING:
    from sapper_server.worker import Worker


_LUCK = luck(random.SystemRandom())


class Mark(msgspec.Struct, gc=False):
    """A point between rounds, to which a session can go back."""

    last: int
    balance: int
    seed: str


def check_commitment(named: str | None, current: str) -> None:
    if named is not None and named != current:
        raise Refused("stale_commitment", f"that commitment is not the current one, which is {current}")


def check_room(worker: "Worker", *, turned_down: bool = False) -> None:
    if turned_down or worker.store.link.full:
        raise Refused("store_full", "the store is out of memory, so no round can start: try again later")


class Solo:
    __slots__ = (
        "_account",
        "_client_seed",
        "_ended",
        "_round",
        "_round_id",
        "_seed",
        "_started_at",
        "_steps",
        "_worker",
        "commitment",
        "turned_down",
    )

    def __init__(self, worker: "Worker", account: Account) -> None:
        self._worker = worker
        self._account = account
        self._round: Round | None = None
        self._round_id = self._client_seed = ""
        # Not even the metrics hear of these until Redis has the stakes and outcomes that go with them.
        self._steps: list[tuple[Round, int]] = []
        self._ended: list[tuple[Rules, Status, int]] = []
        self._started_at = 0.0
        # Redis has turned this frame down, so its client seeds must not meet the seed that follows.
        self.turned_down = False
        self._commit_to(worker.new_seed())

    def start(self, request: Start) -> Fields:
        worker = self._worker
        self._account.check_idle()
        rules = worker.offer.rules(request.game, request.options, request.stake)
        check_room(worker, turned_down=self.turned_down)
        check_commitment(request.commitment, self.commitment)
        # Every refusal comes before the draw, whose very duration would tell of its outcome.
        self._round_id = self._account.stake(rules, self._seed, request.client_seed)
        self._client_seed, self._started_at = request.client_seed, time.monotonic()
        try:
            played = self._round = Round(rules, words(self._seed, request.client_seed))
            return self._stepped(played)
        except GameError as error:
            return self._void(rules, error)

    def reveal(self, cell: int | None) -> Fields:
        return self.move(self._open_round().rules.move_of(cell))

    def move(self, move: str | int) -> Fields:
        played = self._open_round()
        try:
            played.play(played.rules.number_of(move))
            return self._stepped(played)
        except GameError as error:
            return self._void(played.rules, error)

    def is_overdue(self) -> bool:
        """Without a greatest age, a bad hand could be kept until a restart voids it."""
        return (
            self._round is not None
            and time.monotonic() - self._started_at > self._worker.limits.round_seconds
        )

    def bank(self) -> Fields:
        played = self._open_round()
        played.bank()
        return self._reply(played)

    def odds(self) -> Fields:
        played = self._open_round()
        return {"odds": odds(played.rules, played.state)}

    def mark(self) -> Mark | None:
        account = self._account
        return None if account.open_stake else Mark(account.last, account.balance, self._seed)

    def has_staked(self, since: Mark) -> bool:
        return self._round is not None or self._seed is not since.seed

    def rewind(self, mark: Mark) -> None:
        self._account.rewind(mark.last, mark.balance)
        self._round = None
        self._steps.clear()
        self._ended.clear()
        self.turned_down = True
        # The seed was drawn from, so it is never played again.
        self._commit_to(self._worker.new_seed())

    def report_stored(self) -> None:
        games = self._worker.monitor.own.games
        for played, made in self._steps:
            try:
                games[played.rules.name].score.step(played, made, _LUCK)
            except GameError as error:
                log.seldom("a game has a mistake", detail=str(error))
        self._steps.clear()
        for rules, status, payout in self._ended:
            self._worker.round_ended(self._account, rules, status, payout)
        self._ended.clear()

    async def abandon(self, why: Closing) -> None:
        """End the open round, if any, and give the wallet up once Redis has all that was decided."""
        account, played = self._account, self._round
        if played is not None:
            if why.is_our_fault:
                played.bank_or(Status.VOIDED)
            elif self.is_overdue():
                played.bank_or(Status.FORFEITED)
            else:
                played.cut_short(Status.FORFEITED)
            self._settle(played.rules, played.status, played.payout, played.moves)
        # Writes keep their order, so even an empty one waits for any that the player gave up on.
        with suppress(Replaced, Unavailable):
            await account.commit("evict")
            self.report_stored()

    def _open_round(self) -> Round:
        if self._round is None:
            raise Refused("no_round", "no round is open: `start` one first")
        return self._round

    def _stepped(self, played: Round) -> Fields:
        reply = self._reply(played)
        self._steps.append((played, len(played.moves)))
        return reply

    def _reply(self, played: Round) -> Fields:
        shown = played.describe()
        shown["id"] = self._round_id
        if played.is_open:
            return {"round": shown, "balance": self._account.balance}
        return self._end(played.rules, shown, played.status, played.moves)

    def _void(self, rules: Rules, error: GameError) -> Fields:
        self._worker.offer.stop(rules, error)
        # The game's code can't be asked any more, so this shows what the ledger will have.
        variant, moves = rules.variant, self._round.moves if self._round else []
        terms = Terms(rules.name, rules.options, rules.stake, variant.settings, variant.source)
        shown = describe_bare(terms, Outcome(Status.VOIDED, rules.stake, moves))
        return self._end(rules, shown | {"id": self._round_id}, Status.VOIDED, moves)

    def _end(self, rules: Rules, shown: Fields, status: Status, moves: list[int]) -> Fields:
        shown["proof"] = proof(self._seed, self._client_seed, self.commitment)
        self._settle(rules, status, shown["payout"], moves)
        return {"round": shown, "balance": self._account.balance, "commitment": self.commitment}

    def _settle(self, rules: Rules, status: Status, payout: int, moves: list[int]) -> None:
        self._account.settle(status, payout, moves)
        self._ended.append((rules, status, payout))
        self._round = None
        self._commit_to(self._worker.new_seed())

    def _commit_to(self, seed: str) -> None:
        self._seed = seed
        self.commitment = commit(seed)
