"""The one owner of a wallet's changes, from the first check to the reply."""

import asyncio
from functools import partial

from msgspec.structs import replace as copy

from sapper_engine.errors import Refused
from sapper_engine.rules.money import AMOUNT_LIMIT, format_coins, refilled
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_server.analysis.scoring import Observed
from sapper_server.errors import StoreFull
from sapper_server.play.results import Ended, Results
from sapper_server.store import Store
from sapper_server.store.books.ledger import Outcome, Refill, Seeds, Series, Stake, encode, now, round_id
from sapper_server.store.books.wallet import OpenRound, Progress, Wallet
from sapper_server.store.books.writer import Done, Kind
from sapper_server.store.redis.router import settling

_PLAIN, _OPTIONAL = Kind.PLAIN, Kind.OPTIONAL


def check_commitment(named: str | None, current: str) -> None:
    if named is not None and named != current:
        raise Refused("stale_commitment", f"that commitment is not the current one, which is {current}")


class Cashier:
    """Its connection is the wallet's only writer, so it knows the balance without asking.

    A change takes effect in `wallet` at once. Nobody hears of it, not even the metrics, until Redis has it.
    """

    __slots__ = (
        "_before", "_client", "_compact_at", "_ended", "_entries", "_results", "_writer", "is_changed",
        "observed", "turned_down", "wallet",
    )  # fmt: skip

    def __init__(self, wallet: Wallet, store: Store, results: Results) -> None:
        self.wallet = wallet
        self._client, self._writer, self._results = store.client, store.writer, results
        self._compact_at = results.compactor.first_due(wallet)
        # Since the last write:
        self.is_changed = False
        self._entries: list[str] = []
        self._ended: list[Ended] = []
        self.observed: list[Observed] = []
        # If all that has changed is new rounds, which a full Redis may turn down: the wallet before them.
        self._before: Wallet | None = None
        # Redis has turned this frame down, so its client seeds must not meet the server seed that follows.
        self.turned_down = False

    @property
    def next_round_id(self) -> str:
        return round_id(self.wallet.id, self.wallet.last + 1)

    def check_idle(self) -> None:
        if self.wallet.open:
            raise Refused("round_open", "a round is open: finish it first")

    def check_room(self) -> None:
        if self.turned_down or self._client.full:
            raise Refused("store_full", "the store is out of memory, so no round can start: try again later")

    def check_stake(self, rules: Rules) -> None:
        self.check_idle()
        stake, balance = rules.stake, self.wallet.balance
        if stake > balance:
            raise Refused(
                "insufficient_funds",
                f"the stake, {format_coins(stake)}, is above the balance, {format_coins(balance)}",
            )
        if balance - stake + rules.largest_payout >= AMOUNT_LIMIT:
            raise Refused("bad_stake", "this round could take the balance to 2^53 micros: stake less")

    def stake(self, rules: Rules, seeds: Seeds, board: str = "", table: str = "") -> Stake:
        self.check_stake(rules)
        wallet, game, amount, at = self._for_new_rounds(), rules.variant, rules.stake, now()
        wallet.last += 1
        stake = Stake(
            wallet.last,
            at,
            amount,
            game.name,
            rules.options,
            game.settings,
            *seeds,
            board,
            game.source,
            table,
        )
        wallet.balance -= amount
        wallet.open, wallet.open_stake = OpenRound(stake, Progress(at)), amount
        if not board:
            # It is shown as the round ends, whoever ends it.
            wallet.seed = ""
        self._entries.append(encode(stake).decode())
        return stake

    def follow(self, played: Round) -> None:
        """Keep the open round as it stands, and take any further stakes."""
        wallet = self.wallet
        assert wallet.open
        progress = wallet.open.progress
        if further := played.staked - wallet.open_stake:
            wallet.balance -= further
            wallet.open_stake += further
            progress.further += further
        progress.at, progress.moves, progress.has_shown_draw = now(), played.moves[:], played.has_shown_draw
        progress.quote = played.quote if played.node.can_bank else None
        self.is_changed = True

    def settle(self, outcome: Outcome, seeds: Seeds | None = None) -> None:
        assert self.wallet.open
        stake, end = self.wallet.open.stake, self.wallet.end_round(outcome, seeds)
        self._entries.append(encode(end).decode())
        self._ended.append((stake, end))
        self.is_changed = True

    def book(self, series: Series, next_seed: str) -> None:
        """Rounds that were played in one go, from their stakes to their payouts."""
        wallet, (staked, paid) = self._for_new_rounds(), series.sums()
        wallet.last, wallet.seed = series.number, next_seed
        wallet.balance += paid - staked
        wallet.repeated += len(series.rounds)
        self._entries.append(encode(series).decode())
        self._ended.append(series)

    def refill(self) -> None:
        wallet = self.wallet
        if wallet.open:
            raise Refused("cannot_refill", "a refill must wait until the open round has ended")
        refill = Refill(wallet.last + 1, now(), refilled(wallet.balance) - wallet.balance)
        wallet.last, wallet.balance = refill.number, wallet.balance + refill.amount
        self._entries.append(encode(refill).decode())
        self.is_changed = True

    def store(self, done: Done, kind: Kind | None = None) -> None:
        """Write all that has changed, as one. With `StoreFull`, those changes have been undone.

        A full Redis may turn down new rounds, but never a move in one that was already shown.
        """
        stored = partial(self._stored, self.observed, self._ended, self._before, done)
        kind = kind or (_OPTIONAL if self._before else _PLAIN)
        self._writer.submit(self.wallet, self._entries, kind, stored)
        self._entries, self._ended, self.observed = [], [], []
        self._before, self.is_changed = None, False

    def commit(self, kind: Kind = Kind.PATIENT) -> asyncio.Future[None]:
        stored = asyncio.get_running_loop().create_future()
        self.store(settling(stored), kind)
        return stored

    def _for_new_rounds(self) -> Wallet:
        if not self.is_changed:
            self._before, self.is_changed = copy(self.wallet), True
        return self.wallet

    def _stored(
        self,
        observed: list[Observed],
        ended: list[Ended],
        before: Wallet | None,
        done: Done,
        error: Exception | None,
    ) -> None:
        wallet, results = self.wallet, self._results
        if error is None:
            results.rtp.score(observed)
            if ended:
                results.publish(wallet, ended)
                if wallet.last + wallet.repeated > self._compact_at:
                    self._compact_at = results.compactor.begin(wallet, self._compact_at)
        elif before and isinstance(error, StoreFull):
            for name in wallet.__struct_fields__:
                setattr(wallet, name, getattr(before, name))
            self.turned_down = True
        done(error)
