"""A wallet as the store has it, with the round that is open in it."""

import msgspec
from msgspec.structs import replace

from sapper_engine.protocol.shapes import Reason
from sapper_engine.rules.round import Status
from sapper_server.store import keys
from sapper_server.store.books import ledger
from sapper_server.store.books.ledger import Damaged, End, Outcome, Seeds, Stake, Totals
from sapper_server.store.redis.era import LUA_ERA

_FIELDS = (
    "'token', 'name', 'owner', 'epoch', 'balance', 'stake', 'last', 'folded', 'checkpoint', "
    # A wallet need not have these.
    "'claimed', 'hidden', 'blocked', 'version', 'repeated', 'seed', 'era', 'round'"
)
# What `read_wallet` takes, or nil if a key is of the wrong kind.
LUA_WALLET = f"""{LUA_ERA}
local function wallet(era)
  local fields = redis.pcall('HMGET', KEYS[1], {_FIELDS})
  local last = not fields.err and fields[6] ~= '0' and redis.pcall('LRANGE', KEYS[2], -1, -1) or {{}}
  if not fields.err and not last.err then return {{fields, last, era}} end
end
"""
# Whoever let the round wait, these are no doing of its player's.
_REFUNDING = ("store_went_back", "operator", "game_error")


class Progress(msgspec.Struct, array_like=True, gc=False):
    """How far an open round has come. It is enough to end the round without asking its game."""

    # When it was last played or left, in Unix milliseconds.
    at: int
    moves: list[int] = []
    # What its moves have taken, beyond the first stake.
    further: int = 0
    # What banking pays, if that is allowed.
    quote: int | None = None
    has_shown_draw: bool = False
    # Until its player has let it wait, only the server can be why it goes unfinished.
    is_refundable: bool = True


class OpenRound(msgspec.Struct, gc=False):
    stake: Stake
    progress: Progress

    def unfinished(self, reason: Reason) -> Outcome:
        """How it ends if it is not played on. A hand that was seen is refunded only for a fault of ours."""
        progress = self.progress
        staked = self.stake.amount + progress.further
        # A store that went back may have forgotten that the player has since let the round wait.
        least = staked if progress.is_refundable and reason != "store_went_back" else 0
        if progress.quote is not None and progress.quote >= least:
            status, payout = Status.BANKED, progress.quote
        elif progress.is_refundable or not progress.has_shown_draw or reason in _REFUNDING:
            status, payout = Status.VOIDED, staked
        else:
            status, payout = Status.FORFEITED, 0
        return Outcome(status, payout, progress.moves, reason, progress.further)


class Wallet(msgspec.Struct, gc=False):
    id: str
    redis_keys: tuple[str, str]
    token_hash: str
    name: str
    # The connection that may write, as `worker/connection`. Each new one raises the epoch.
    owner: str
    epoch: int
    balance: int
    # All that the open round has taken.
    open_stake: int
    # The ledger holds entries `compacted + 1` to `last`. The checkpoint has the totals of the rest.
    last: int
    compacted: int
    checkpoint: bytes
    # When it last said `hello`, in Unix milliseconds.
    claimed_at: int
    hidden: bool
    blocked: bool
    # Each write raises the version by one, and names the version and the balance that it follows.
    version: int
    stored_balance: int
    # The rounds that it has played in a series.
    repeated: int
    # The server seed that has been committed to for its next solo round, if one is kept.
    seed: str
    # The store's era at the last read or write, and whether the wallet was last played in another.
    era: str
    may_have_gone_back: bool
    open: OpenRound | None

    @property
    def public_name(self) -> str:
        return "" if self.hidden else self.name

    @property
    def connection_id(self) -> str:
        """What a client calls its owner. It is random, so that no two connections ever have the same."""
        return self.owner.partition("/")[2]

    @property
    def weight(self) -> int:
        return self.last + self.repeated

    def compacted_totals(self) -> Totals:
        return read_checkpoint(self.checkpoint, self.compacted)

    def with_further_stakes(self, totals: Totals) -> Totals:
        """The ledger hears of an open round's further stakes only as it ends."""
        further = self.open.progress.further if self.open else 0
        return replace(totals, stakes=totals.stakes + further, open_stake=totals.open_stake + further)

    def end_round(self, outcome: Outcome, seeds: Seeds | None = None) -> End:
        assert self.open
        stake, status, payout = self.open.stake, outcome.status, outcome.payout
        self.balance += payout + self.open.progress.further - outcome.further
        self.last += 1
        self.open, self.open_stake = None, 0
        rest = outcome.moves, seeds, outcome.reason, outcome.further
        return End(self.last, ledger.now(), payout, stake.number, status, *rest)


def read_checkpoint(checkpoint: bytes, compacted: int) -> Totals:
    try:
        totals = msgspec.json.decode(checkpoint, type=Totals)
    except msgspec.DecodeError as error:
        raise Damaged(f"its checkpoint can't be read: {error}") from None
    if totals.number != compacted:
        raise Damaged(f"its checkpoint covers {totals.number} entries, but {compacted} were compacted")
    return totals


def read_wallet(wallet_id: str, found: tuple[list[bytes | None], list[bytes], bytes] | None) -> Wallet | None:
    if found is None:
        raise Damaged("one of its keys holds the wrong kind of value")
    fields, last_entry, era = found
    if not any(fields):
        return None
    claimed, hidden, blocked, version, repeated, seed, its_era, progress = (
        each or b"" for each in fields[9:]
    )
    try:
        token, name, owner, *numbers, checkpoint = (field for field in fields[:9] if field is not None)
        epoch, balance, stake, last, compacted = map(int, numbers)
        texts = token.decode(), name.decode(), owner.decode()
        return Wallet(
            wallet_id, keys.wallet(wallet_id), *texts, epoch, balance, stake, last, compacted, checkpoint,
            int(claimed or 0), bool(hidden), bool(blocked), int(version or 0), balance, int(repeated or 0),
            seed.decode(), era.decode(), its_era != era, _open_round(last_entry, progress),
        )  # fmt: skip
    except ValueError:
        raise Damaged("one of its fields is missing or is no number") from None


def _open_round(last_entry: list[bytes], progress: bytes) -> OpenRound | None:
    match ledger.decode(last_entry):
        case [Stake() as stake]:
            try:
                return OpenRound(stake, _read_progress(progress) if progress else Progress(stake.at))
            except msgspec.DecodeError as error:
                raise Damaged(f"its open round can't be read: {error}") from None
    return None


_read_progress = msgspec.json.Decoder(Progress).decode
