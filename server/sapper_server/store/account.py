"""One connection's hold on a wallet."""

import asyncio
from typing import NamedTuple

from sapper_engine.errors import Refused
from sapper_engine.rules.money import AMOUNT_LIMIT, format_coins, refilled
from sapper_engine.rules.round import Status
from sapper_engine.rules.rules import Rules
from sapper_server.store import keys
from sapper_server.store.ledger import End, Entry, Refill, Stake, encode, now, round_id
from sapper_server.store.writer import Kind, Write, Writer


class Wallet(NamedTuple):
    """A wallet as Redis has it."""

    id: str
    token_hash: str
    name: str
    # The connection that may write, as `worker/number`. Each new one raises the epoch.
    owner: str
    epoch: int
    balance: int
    open_stake: int
    # The ledger holds entries `folded + 1` to `last`; the checkpoint stands for the rest.
    last: int
    folded: int
    checkpoint: bytes


class Account:
    """The owner is the wallet's only writer, so it knows the balance without asking.

    Changes take effect here at once, and in Redis on `commit`. Until then nobody may be told of them.
    """

    __slots__ = (
        "_base",
        "_writer",
        "balance",
        "folded",
        "id",
        "keys",
        "last",
        "name",
        "open_stake",
        "owner",
        "unsaved",
    )

    def __init__(self, writer: Writer, wallet: Wallet) -> None:
        self._writer = writer
        self.id = wallet.id
        self.keys = keys.wallet(wallet.id)
        self.name = wallet.name
        self.owner = wallet.owner
        self.balance = wallet.balance
        self.open_stake = wallet.open_stake
        self.last = wallet.last
        self.folded = wallet.folded
        self.unsaved: list[str] = []
        self._base = (str(self.last), str(self.balance))

    def stake(self, rules: Rules, server_seed: str, client_seed: str, board: str = "") -> str:
        """Take a round's stake, and return the round's id."""
        stake, game = rules.stake, rules.variant
        self.check_stake(rules)
        self.balance -= stake
        self.open_stake = stake
        self._add(
            Stake(
                self.last + 1,
                now(),
                stake,
                game.name,
                rules.options,
                game.settings,
                server_seed,
                client_seed,
                board,
                game.source,
            )
        )
        return round_id(self.id, self.last)

    def check_idle(self) -> None:
        if self.open_stake:
            raise Refused("round_open", "a round is open: finish it first")

    def check_stake(self, rules: Rules) -> None:
        self.check_idle()
        if rules.stake > self.balance:
            raise Refused(
                "insufficient_funds",
                f"the stake, {format_coins(rules.stake)}, is above the balance, {format_coins(self.balance)}",
            )
        if self.balance - rules.stake + rules.largest_payout >= AMOUNT_LIMIT:
            raise Refused("bad_stake", "this round could take the balance to 2^53 micros: stake less")

    def settle(
        self, status: Status, payout: int, moves: list[int], seeds: tuple[str, str] | None = None
    ) -> None:
        self.balance += payout
        self.open_stake = 0
        self._add(End(self.last + 1, now(), payout, self.last, status, moves, seeds))

    def refill(self) -> None:
        if self.open_stake:
            raise Refused("cannot_refill", "a refill must wait until the open round has ended")
        before, self.balance = self.balance, refilled(self.balance)
        self._add(Refill(self.last + 1, now(), self.balance - before))

    def commit(self, kind: Kind = "plain") -> asyncio.Future[None]:
        """Send the unsaved entries to Redis, as one atomic write."""
        if kind == "evict" and self.open_stake:
            # A round that is left open is found by its owner.
            kind = "final"
        before, self._base = self._base, (str(self.last), str(self.balance))
        entries, self.unsaved = self.unsaved, []
        write = Write(self.owner, *before, *self._base, str(self.open_stake), entries, kind)
        return self._writer.submit(self.keys, write)

    def rewind(self, last: int, balance: int) -> None:
        """Go back to a point between rounds, after Redis has turned down all that followed it."""
        self.last, self.balance, self.open_stake = last, balance, 0
        self._base = (str(last), str(balance))

    def _add(self, entry: Entry) -> None:
        self.last += 1
        self.unsaved.append(encode(entry).decode())
