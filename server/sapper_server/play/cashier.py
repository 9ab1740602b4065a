"""The one owner of a wallet's changes of money, from the first check to the reply."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace as copy

from sapper_engine.errors import Refused
from sapper_engine.rules.money import AMOUNT_LIMIT, format_coins, refilled
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.statistics.score import Steps, steps_of
from sapper_server.errors import StoreFull
from sapper_server.play.results import Ended, Results
from sapper_server.store.books.ledger import Entry, Outcome, Refill, Seeds, Stake, now
from sapper_server.store.books.wallets import Wallet, Wallets
from sapper_server.store.books.writer import Kind

_T = TypeVar("_T")


def check_commitment(named: str | None, current: str) -> None:
    if named is not None and named != current:
        raise Refused("stale_commitment", f"that commitment is not the current one, which is {current}")


class Cashier:
    """Its connection is the wallet's only writer, so it knows the balance without asking.

    A change takes effect in `wallet` at once. Nobody hears of it, not even the metrics, until Redis has it.
    """

    __slots__ = ("_ended", "_entries", "_results", "_sent", "_steps", "_wallets", "turned_down", "wallet")

    def __init__(self, wallet: Wallet, wallets: Wallets, results: Results) -> None:
        self.wallet = wallet
        self._wallets = wallets
        self._results = results
        # The wallet as of the last write, and what has happened since.
        self._sent = copy(wallet)
        self._entries: list[Entry] = []
        self._steps: list[Steps] = []
        self._ended: list[Ended] = []
        # Redis has turned this frame down, so its client seeds must not meet the server seed that follows.
        self.turned_down = False

    def check_idle(self) -> None:
        if self.wallet.open_stake:
            raise Refused("round_open", "a round is open: finish it first")

    def check_room(self) -> None:
        if self.turned_down or self._wallets.is_full:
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

    def stake(self, rules: Rules, seeds: Seeds, board: str = "") -> Stake:
        self.check_stake(rules)
        number, game = self.wallet.last + 1, rules.variant
        entry = Stake(
            number, now(), rules.stake, game.name, rules.options, game.settings, *seeds, board, game.source
        )
        self._add(entry)
        return entry

    def score(self, played: Round, since: int) -> None:
        """Note a round's steps for the RTP monitor, from the one that ended after `since` moves."""
        self._steps.append(steps_of(played, since))

    def settle(self, rules: Rules, outcome: Outcome, seeds: Seeds | None = None) -> None:
        self._add(outcome.entry(self.wallet.last, seeds))
        self._ended.append((rules, outcome))

    def refill(self) -> None:
        wallet = self.wallet
        if wallet.open_stake:
            raise Refused("cannot_refill", "a refill must wait until the open round has ended")
        self._add(Refill(wallet.last + 1, now(), refilled(wallet.balance) - wallet.balance))

    async def transact(self, run: Callable[[], _T], undo: Callable[[], None]) -> _T:
        """Run requests, and give their replies once Redis has all that they changed, in one write.

        A full Redis may turn down new rounds, but never the end of one that was already shown. If it does,
        the requests are undone and run again, with every stake refused.
        """
        before, replies = self._sent, run()
        if self._entries:
            is_optional = not before.open_stake and Stake in map(type, self._entries)
            try:
                await self._write("optional" if is_optional else "plain")
            except StoreFull:
                self.wallet, self._sent, self.turned_down = copy(before), before, True
                self._steps, self._ended = [], []
                undo()
                return await self.transact(run, undo)
        self._results.publish(self.wallet, self._steps, self._ended)
        self._steps, self._ended = [], []
        return replies

    async def commit(self, kind: Kind) -> None:
        """Store changes that were made outside `transact`."""
        steps, ended, self._steps, self._ended = self._steps, self._ended, [], []
        await self._write(kind)
        self._results.publish(self.wallet, steps, ended)

    def _add(self, entry: Entry) -> None:
        self.wallet.add(entry)
        self._entries.append(entry)

    def _write(self, kind: Kind) -> asyncio.Future[None]:
        before, self._sent = self._sent, copy(self.wallet)
        entries, self._entries = self._entries, []
        return self._wallets.append(before, self._sent, entries, kind)
