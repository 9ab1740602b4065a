"""A player's rounds against the house, one at a time."""

from collections.abc import Hashable
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from sapper_engine.chance import commit, words
from sapper_engine.errors import Refused
from sapper_engine.game import AnyRules, Fields
from sapper_engine.games import find
from sapper_engine.round import Round, Status, move_of, proof
from sapper_engine.view import odds
from sapper_server.errors import Replaced, Unavailable
from sapper_server.peer import Closing
from sapper_server.requests import Start
from sapper_server.store.account import Account

if TYPE_CHECKING:
    from sapper_server.worker import Worker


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
        "_reveals",
        "_round",
        "_round_id",
        "_seed",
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
        self._reveals: list[tuple[AnyRules, Hashable, int, int]] = []
        self._ended: list[Round] = []
        # Redis has turned this frame down, so its client seeds must not meet the seed that follows.
        self.turned_down = False
        self._commit_to(worker.new_seed())

    def start(self, request: Start) -> Fields:
        worker = self._worker
        self._account.check_idle()
        rules = find(worker.games, request.game).rules(request.options, request.stake)
        check_room(worker, turned_down=self.turned_down)
        check_commitment(request.commitment, self.commitment)
        # Every refusal comes before the draw, whose very duration would tell of its outcome.
        self._account.check_stake(rules)
        played = Round(rules, words(self._seed, request.client_seed))
        self._round_id = self._account.stake(rules, self._seed, request.client_seed)
        self._round, self._client_seed = played, request.client_seed
        return self._reply(played)

    def reveal(self, cell: int | None) -> Fields:
        played = self._open_round()
        rules, before = played.rules, played.state
        move = move_of(rules, cell)
        played.reveal(move)
        self._reveals.append((rules, before, move, played.worth()))
        return self._reply(played)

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
        self._reveals.clear()
        self._ended.clear()
        self.turned_down = True
        # The seed was drawn from, so it is never played again.
        self._commit_to(self._worker.new_seed())

    def report_stored(self) -> None:
        games = self._worker.monitor.own.games
        for rules, before, move, worth in self._reveals:
            games[rules.game.name].score.reveal(rules, before, move, worth)
        self._reveals.clear()
        for played in self._ended:
            if estimate := played.rules.game.estimate:
                games[played.rules.game.name].score.spin(played.rules, estimate, played.payout)
            self._worker.round_ended(self._account, played.rules, played.status, played.payout)
        self._ended.clear()

    async def abandon(self, why: Closing) -> None:
        """End the open round, if any, and give the wallet up once Redis has all that was decided."""
        account, played = self._account, self._round
        if played is not None:
            if why.is_our_fault:
                played.wind_up()
            else:
                played.cut_short(Status.FORFEITED)
            self._settle(played)
        # Writes keep their order, so even an empty one waits for any that the player gave up on.
        with suppress(Replaced, Unavailable):
            await account.commit("evict")
            self.report_stored()

    def _open_round(self) -> Round:
        if self._round is None:
            raise Refused("no_round", "no round is open: `start` one first")
        return self._round

    def _reply(self, played: Round) -> Fields:
        shown = played.describe()
        shown["id"] = self._round_id
        if played.is_open:
            return {"round": shown, "balance": self._account.balance}
        shown["proof"] = proof(self._seed, self._client_seed, self.commitment)
        self._settle(played)
        return {"round": shown, "balance": self._account.balance, "commitment": self.commitment}

    def _settle(self, played: Round) -> None:
        self._account.settle(played.status, played.payout, played.moves)
        self._ended.append(played)
        self._round = None
        self._commit_to(self._worker.new_seed())

    def _commit_to(self, seed: str) -> None:
        self._seed = seed
        self.commitment = commit(seed)
