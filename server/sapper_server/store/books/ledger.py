"""A wallet's ledger: its entries, and the one check that compacting, reconciling and ranking all use."""

import time
from collections import Counter
from typing import NamedTuple, Self

import msgspec

from sapper_engine.errors import SapperError
from sapper_engine.protocol.shapes import Reason
from sapper_engine.rules.contract import Fields, Options
from sapper_engine.rules.money import OPENING_BALANCE, REFILL_BELOW, refilled
from sapper_engine.rules.round import REFUNDED, Round, Status

DAY_MS = 86_400_000

# A server seed and a client seed.
Seeds = tuple[str, str]


class Damaged(SapperError):
    """A ledger breaks its own rules."""


class _Entry(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    number: int  # 1, 2, … within the wallet
    at: int  # Unix time in milliseconds
    amount: int


class Opening(_Entry, tag="opening"):
    pass


class Refill(_Entry, tag="refill"):
    pass


class _Play(_Entry):
    """Its amount is the first stake of a round."""

    game: str
    options: Options
    settings: Fields
    server_seed: str
    client_seed: str


class Stake(_Play, tag="stake"):
    board: str = ""  # at a table: the shared board, whose record holds the seeds until the round ends
    source: str | None = None  # the SHA-256 of the game's file, if it is a user's own
    table: str = ""


class Ending(NamedTuple):
    """How some rounds of a series ended."""

    status: Status
    payout: int
    moves: int  # how many of the series' moves were made
    staked: int


class Series(_Play, tag="series"):
    """Whole rounds on one chain, all played alike. The server seed is that of the last."""

    source: str | None
    moves: list[int]
    endings: list[Ending]
    rounds: list[int]  # for each, the place of its ending

    def tally(self) -> list[tuple[Ending, int]]:
        return [(self.endings[place], times) for place, times in Counter(self.rounds).items()]

    def sums(self) -> tuple[int, int]:
        """All that was staked, and all that was paid."""
        tally = self.tally()
        return sum(each.staked * times for each, times in tally), sum(
            each.payout * times for each, times in tally
        )

    def outcome(self, place: int) -> "Outcome":
        status, payout, moves, staked = self.endings[self.rounds[place]]
        return Outcome(status, payout, self.moves[:moves], None, staked - self.amount)


class End(_Entry, tag="end"):
    round: int  # the number of its stake
    status: Status
    moves: list[int]
    seeds: Seeds | None = None  # at a table: the board's
    reason: Reason | None = None
    further: int = 0  # what its moves took, beyond the first stake

    @property
    def outcome(self) -> "Outcome":
        return Outcome(self.status, self.amount, self.moves, self.reason, self.further)


class Outcome(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """How a round ended."""

    status: Status
    payout: int
    moves: list[int]
    reason: Reason | None = None
    further: int = 0

    @classmethod
    def of(cls, played: Round, reason: Reason | None = None) -> Self:
        return cls(played.status, played.payout, played.moves, reason, played.staked - played.rules.stake)


Entry = Opening | Refill | Stake | Series | End

encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[Entry]).decode


def decode(lines: list[bytes]) -> list[Entry]:
    try:
        return _decode(b"[%b]" % b",".join(lines))
    except msgspec.DecodeError as error:
        raise Damaged(f"an entry can't be read: {error}") from None


def now() -> int:
    return time.time_ns() // 1_000_000


def round_id(wallet_id: str, number: int) -> str:
    return f"{wallet_id}-{number}"


def id_in_series(series_id: str, place: int) -> str:
    return f"{series_id}.{place}"


class Totals(msgspec.Struct):
    """All entries up to `number`, summed. Stored, it is the checkpoint that stands for them."""

    number: int = 0
    opening: int = 0
    refills: int = 0
    stakes: int = 0
    payouts: int = 0
    rounds: int = 0  # ended, and not refunded
    open_stake: int = 0
    # The last UTC day on which a round ended.
    day: int = 0
    day_profit: int = 0
    day_rounds: int = 0
    repeated: int = 0  # the rounds that were in a series

    @property
    def weight(self) -> int:
        """What counts against a ledger's limit: each entry, and each round of a series."""
        return self.number + self.repeated

    @property
    def balance(self) -> int:
        return self.opening + self.refills + self.payouts - self.stakes

    @property
    def profit(self) -> int:
        return self.payouts - self.stakes + self.open_stake

    def apply(self, entry: Entry) -> None:
        if entry.number != self.number + 1:
            raise Damaged(f"entry {entry.number} follows entry {self.number}")
        if type(entry) is End:
            self._end(entry)
        elif self.open_stake:
            raise Damaged(f"entry {entry.number} comes while round {self.number} is open")
        elif type(entry) is Stake:
            if not 0 < entry.amount <= self.balance:
                raise Damaged(f"entry {entry.number} stakes {entry.amount} out of {self.balance}")
            self.stakes += entry.amount
            self.open_stake = entry.amount
        elif type(entry) is Series:
            self._series(entry)
        elif type(entry) is Refill:
            before = self.balance
            if not self.number or before >= REFILL_BELOW or before + entry.amount != refilled(before):
                raise Damaged(f"entry {entry.number} refills a balance of {before} by {entry.amount}")
            self.refills += entry.amount
        elif self.number or entry.amount != OPENING_BALANCE:
            raise Damaged(f"entry {entry.number} opens the wallet with {entry.amount}")
        else:
            self.opening = entry.amount
        self.number += 1

    def _end(self, end: End) -> None:
        staked, status = self.open_stake + end.further, end.status
        if not self.open_stake or end.round != self.number:
            raise Damaged(f"entry {end.number} ends round {end.round}, which is not open")
        if not 0 <= end.further <= self.balance:
            raise Damaged(f"entry {end.number} stakes a further {end.further} out of {self.balance}")
        refunded = status in REFUNDED
        if end.amount < 0 or (status is not Status.BANKED and end.amount != (staked if refunded else 0)):
            raise Damaged(
                f"entry {end.number} pays {end.amount} for a {status} round with a stake of {staked}"
            )
        self.stakes += end.further
        self.payouts += end.amount
        self.open_stake = 0
        if not refunded:
            self._count(end.at, 1, end.amount - staked)

    def _series(self, series: Series) -> None:
        are_sound = all(
            staked >= series.amount
            and (payout >= 0 if status is Status.BANKED else not payout and status not in REFUNDED)
            for status, payout, _, staked in series.endings
        )
        if not (are_sound and series.rounds and set(series.rounds) <= set(range(len(series.endings)))):
            raise Damaged(f"entry {series.number} has no rounds, or one that can't have ended so")
        staked, paid = series.sums()
        if not 0 < series.amount <= self.balance or staked > self.balance + paid:
            raise Damaged(f"entry {series.number} stakes more than the balance of {self.balance} allows")
        self.stakes += staked
        self.payouts += paid
        self.repeated += len(series.rounds)
        self._count(series.at, len(series.rounds), paid - staked)

    def _count(self, at: int, rounds: int, profit: int) -> None:
        if (day := at // DAY_MS) > self.day:
            self.day, self.day_profit, self.day_rounds = day, 0, 0
        self.rounds += rounds
        self.day_rounds += rounds
        self.day_profit += profit
