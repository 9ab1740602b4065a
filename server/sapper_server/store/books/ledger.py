"""A wallet's ledger: its entries, and the one check that compacting, reconciling and ranking all use."""

import time
from typing import Self

import msgspec

from sapper_engine.errors import SapperError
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


class Stake(_Entry, tag="stake"):
    game: str
    options: Options
    settings: Fields
    server_seed: str
    client_seed: str
    board: str = ""  # at a table: the shared board, whose record holds the seeds until the round ends
    source: str | None = None  # the SHA-256 of the game's file, if it is a user's own


class End(_Entry, tag="end"):
    round: int  # the number of its stake
    status: Status
    moves: list[int]
    seeds: Seeds | None = None  # at a table: the board's


class Outcome(msgspec.Struct, array_like=True, gc=False):
    """How a round ended."""

    status: Status
    payout: int
    moves: list[int]

    @classmethod
    def of(cls, played: Round) -> Self:
        return cls(played.status, played.payout, played.moves)

    @classmethod
    def voided(cls, stake: int) -> Self:
        return cls(Status.VOIDED, stake, [])

    def entry(self, stake_number: int, seeds: Seeds | None) -> End:
        return End(stake_number + 1, now(), self.payout, stake_number, self.status, self.moves, seeds)


Entry = Opening | Refill | Stake | End

_encoder = msgspec.json.Encoder()
encode = _encoder.encode
_decode = msgspec.json.Decoder(list[Entry]).decode


def as_lines(entries: list[Entry]) -> list[str]:
    return _encoder.encode_lines(entries).decode().split("\n")[:-1]


def decode(lines: list[bytes]) -> list[Entry]:
    try:
        return _decode(b"[%b]" % b",".join(lines))
    except msgspec.DecodeError as error:
        raise Damaged(f"an entry can't be read: {error}") from None


def now() -> int:
    return time.time_ns() // 1_000_000


def round_id(wallet_id: str, number: int) -> str:
    return f"{wallet_id}-{number}"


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
        stake, status = self.open_stake, end.status
        if not stake or end.round != self.number:
            raise Damaged(f"entry {end.number} ends round {end.round}, which is not open")
        refunded = status in REFUNDED
        if end.amount < 0 or (status is not Status.BANKED and end.amount != (stake if refunded else 0)):
            raise Damaged(
                f"entry {end.number} pays {end.amount} for a {status} round with a stake of {stake}"
            )
        self.payouts += end.amount
        self.open_stake = 0
        if refunded:
            return
        day = end.at // DAY_MS
        if day > self.day:
            self.day, self.day_profit, self.day_rounds = day, 0, 0
        self.rounds += 1
        self.day_rounds += 1
        self.day_profit += end.amount - stake
