"""Opening, claiming, reading, changing, voiding and compacting wallets."""

import asyncio
import hashlib
from copy import copy

import msgspec

from sapper_engine.errors import Refused
from sapper_engine.rules.money import OPENING_BALANCE
from sapper_server.errors import Replaced, Unavailable
from sapper_server.store import keys
from sapper_server.store.books import ledger
from sapper_server.store.books.boards import Boards
from sapper_server.store.books.index import Index
from sapper_server.store.books.ledger import Damaged, End, Entry, Opening, Outcome, Stake, Totals
from sapper_server.store.books.writer import Kind, Write, Writer
from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.rights import lua_requiring

_PAGE = 2_000

# Here and in a claim, a repeat writes all the same, to give WAIT something to wait for.
_CREATE = Script(f"""{lua_requiring("RPUSH", "HSET")}
local token = redis.call('HGET', KEYS[1], 'token')
if token then return redis.call('HSET', KEYS[1], 'token', token) end
redis.call('RPUSH', KEYS[2], ARGV[3])
redis.call('HSET', KEYS[1], 'token', ARGV[1], 'name', '', 'owner', '', 'epoch', '0',
  'balance', ARGV[2], 'stake', '0', 'last', '1', 'folded', '0', 'checkpoint', '{{}}')
""")
_FIELDS = (
    "'token', 'name', 'owner', 'epoch', 'balance', 'stake', 'last', 'folded', 'checkpoint', "
    # The first release neither writes nor reads these.
    "'claimed', 'hidden', 'blocked'"
)
# The wallet and up to ARGV[2] entries after entry ARGV[1], as they stood at one moment.
_READ = Script(f"""
local wallet = redis.pcall('HMGET', KEYS[1], {_FIELDS})
local start, count = math.max(0, tonumber(ARGV[1]) - (tonumber(wallet[8]) or 0)), tonumber(ARGV[2])
local entries = count > 0 and redis.pcall('LRANGE', KEYS[2], start, start + count - 1) or {{}}
if not wallet.err and not entries.err then return {{wallet, entries}} end
""")
# The epoch makes a claim that lands late, after a newer one, do nothing.
_CLAIM = Script(f"""
local held = redis.call('HMGET', KEYS[1], 'epoch', 'stake')
if held[1] == ARGV[1] and held[2] == '0' then
  redis.call('HSET', KEYS[1], 'epoch', ARGV[2], 'owner', ARGV[3], 'name', ARGV[4], 'claimed', ARGV[5])
elseif held[1] then
  redis.call('HSET', KEYS[1], 'epoch', held[1])
end
return redis.call('HMGET', KEYS[1], {_FIELDS})
""")
# A new epoch turns down the claim of anyone who read the wallet before.
_AMEND = Script("""
local epoch = redis.call('HGET', KEYS[1], 'epoch')
if epoch then redis.call('HSET', KEYS[1], 'epoch', epoch + 1, ARGV[1], ARGV[2]) end
""")
_ERASE = Script("""
if ARGV[1] then
  local held = redis.call('HMGET', KEYS[1], 'epoch', 'owner')
  if held[1] and (held[1] ~= ARGV[1] or held[2] ~= '') then return 0 end
end
redis.call('UNLINK', KEYS[1], KEYS[2])
return 1
""")
_COMPACT = Script(f"""{lua_requiring("LTRIM", "HSET")}
if redis.call('HGET', KEYS[1], 'folded') ~= ARGV[1] then return end
redis.call('LTRIM', KEYS[2], tonumber(ARGV[2]) - tonumber(ARGV[1]), -1)
redis.call('HSET', KEYS[1], 'folded', ARGV[2], 'checkpoint', ARGV[3])
""")


class Wallet(msgspec.Struct, gc=False):
    id: str
    token_hash: str
    name: str
    # The connection that may write, as `worker/number`. Each new one raises the epoch.
    owner: str
    epoch: int
    balance: int
    open_stake: int
    # The ledger holds entries `compacted + 1` to `last`. The checkpoint has the totals of the rest.
    last: int
    compacted: int
    checkpoint: bytes
    # When it last said `hello`, in Unix milliseconds.
    claimed_at: int = 0
    hidden: bool = False
    blocked: bool = False

    @property
    def public_name(self) -> str:
        return "" if self.hidden else self.name

    @property
    def connection_id(self) -> str:
        """What a client calls its owner, whose own name would tell of the server's workers and traffic."""
        return f"{self.id}.{self.epoch}"

    def compacted_totals(self) -> Totals:
        try:
            totals = msgspec.json.decode(self.checkpoint, type=Totals)
        except msgspec.DecodeError as error:
            raise Damaged(f"its checkpoint can't be read: {error}") from None
        if totals.number != self.compacted:
            raise Damaged(
                f"its checkpoint covers {totals.number} entries, but {self.compacted} were compacted"
            )
        return totals

    def add(self, entry: Entry) -> None:
        self.last = entry.number
        self.open_stake = entry.amount if type(entry) is Stake else 0
        self.balance += -entry.amount if self.open_stake else entry.amount


def _identify(token: str) -> tuple[str, str]:
    """A token's wallet id and stored hash."""
    digest = hashlib.sha256(token.encode()).hexdigest()
    return digest[:20], digest


class Wallets:
    def __init__(self, client: RedisClient, writer: Writer, boards: Boards, index: Index) -> None:
        self._client = client
        self._writer = writer
        self._boards = boards
        self._index = index

    @property
    def is_full(self) -> bool:
        return self._client.full

    async def create(self, token: str, most_wallets: int) -> None:
        wallet_id, token_hash = _identify(token)
        if self.is_full or not await self._index.reserve(wallet_id, most_wallets):
            raise Refused("store_full", "the server has no room for another wallet: come back with a token")
        opening = ledger.encode(Opening(1, ledger.now(), OPENING_BALANCE))
        await self._client.run(
            _CREATE, keys.wallet(wallet_id), token_hash, OPENING_BALANCE, opening, replicate=True
        )
        await self._index.confirm(wallet_id)

    async def find(self, token: str) -> Wallet:
        wallet_id, token_hash = _identify(token)
        wallet, _ = await self.read(wallet_id)
        if wallet is None or wallet.token_hash != token_hash:
            raise Refused(
                "unknown_token", "no wallet has this token: say hello without one to open a new wallet"
            )
        if wallet.blocked:
            raise Refused("blocked", "the server's operator has blocked this wallet")
        return wallet

    async def claim(self, seen: Wallet, owner: str, name: str) -> Wallet | None:
        """Take the wallet, unless it has an open round or has changed hands since it was seen."""
        claim = seen.epoch, seen.epoch + 1, owner, seen.name if seen.hidden else name, ledger.now()
        fields = await self._client.run(_CLAIM, keys.wallet(seen.id)[:1], *claim, replicate=True)
        wallet = _parse(seen.id, fields)
        return wallet if wallet and wallet.owner == owner else None

    async def amend(self, wallet_id: str, field: str, value: str | bool) -> None:
        """Set `name`, `hidden` or `blocked`. A connection that holds the wallet does not hear of it."""
        text = value if isinstance(value, str) else "1" * value
        await self._client.run(_AMEND, keys.wallet(wallet_id)[:1], field, text, replicate=True)

    async def erase(self, wallet_id: str, epoch: int | None) -> bool:
        """One step of `removal.remove`."""
        guard = () if epoch is None else (epoch,)
        return bool(await self._client.run(_ERASE, keys.wallet(wallet_id), *guard, replicate=True))

    async def used_at(self, wallet: Wallet) -> int:
        """When it last said `hello`, or its money changed."""
        _, entries = await self.read(wallet.id, wallet.last - 1, 1)
        return max([wallet.claimed_at, *(entry.at for entry in entries)])

    def append(self, before: Wallet, after: Wallet, entries: list[Entry], kind: Kind) -> asyncio.Future[None]:
        """Store the entries that take a wallet from `before` to `after`, as one atomic write."""
        if kind == "evict" and after.open_stake:
            # A round that is left open is found by its owner.
            kind = "final"
        write = Write(
            after.owner,
            f"{before.last}",
            f"{before.balance}",
            f"{after.last}",
            f"{after.balance}",
            f"{after.open_stake}",
            ledger.as_lines(entries),
            kind,
        )
        return self._writer.submit(keys.wallet(after.id), write)

    async def read(self, wallet_id: str, after: int = 0, count: int = 0) -> tuple[Wallet | None, list[Entry]]:
        """The wallet, and the first `count` entries that its ledger still has after entry `after`."""
        found = await self._client.run(_READ, keys.wallet(wallet_id), after, count)
        if found is None:
            raise Damaged("one of its keys holds the wrong kind of value")
        fields, lines = found
        return _parse(wallet_id, fields), ledger.decode(lines)

    async def total(self, wallet_id: str, known: Totals | None = None) -> tuple[Wallet, Totals] | None:
        """Check and sum a ledger to its end, going on from `known`. The wallet is of that same moment."""
        totals = known or Totals()
        while True:
            wallet, entries = await self.read(wallet_id, totals.number, _PAGE)
            if wallet is None:
                if entries:
                    raise Damaged("it has a ledger but no balance")
                return None
            if wallet.compacted > totals.number:
                totals = wallet.compacted_totals()
            for entry in entries:
                totals.apply(entry)
            if len(entries) < _PAGE:
                return wallet, totals

    async def compact(self, wallet_id: str, through: int) -> None:
        """Check the entries up to `through`, and put a checkpoint in their place."""
        wallet, _ = await self.read(wallet_id)
        while wallet is not None and wallet.compacted < through:
            # One more than asked, so that a stake is never parted from its end.
            wallet, entries = await self.read(wallet_id, 0, min(_PAGE, through - wallet.compacted) + 1)
            if entries and type(entries[-1]) is Stake:
                entries.pop()
            if wallet is None or not entries:
                return
            totals = wallet.compacted_totals()
            for entry in entries:
                totals.apply(entry)
            await self._client.run(
                _COMPACT, keys.wallet(wallet_id), wallet.compacted, totals.number, ledger.encode(totals)
            )
            wallet.compacted = totals.number

    async def void(self, wallet_id: str, owner: str) -> tuple[Stake, End] | None:
        """Shut `owner` out of a wallet, and end the round that it has left open, if any.

        A seat at a table gets the outcome that its board's record has for it; any other round is voided.
        """
        wallet, _ = await self.read(wallet_id)
        ended = None
        while wallet is not None and wallet.owner == owner:
            after, ended = copy(wallet), await self._end_orphan(wallet) if wallet.open_stake else None
            if ended:
                after.add(ended[1])
            try:
                await self.append(wallet, after, [ended[1]] if ended else [], "evict")
            except (Replaced, Unavailable):
                ended = None
            # The owner may have got in first, so only a fresh look tells.
            seen, (wallet, _) = wallet, await self.read(wallet_id)
            if wallet == seen:
                raise Damaged("it can't be written to")
        if ended and ended[0].board:
            await self._boards.release(ended[0].board, ledger.round_id(wallet_id, ended[0].number))
        return ended

    async def _end_orphan(self, wallet: Wallet) -> tuple[Stake, End]:
        _, entries = await self.read(wallet.id, wallet.last - 1, 1)
        stake = entries[0] if entries else None
        if not isinstance(stake, Stake):
            raise Damaged(f"it has a stake reserved, but entry {wallet.last} is no stake")
        outcome, seeds = Outcome.voided(stake.amount), None
        if stake.board:
            round_id = ledger.round_id(wallet.id, stake.number)
            outcome, seeds, _ = await self._boards.conclude(stake.board, round_id, stake.amount)
        return stake, outcome.entry(wallet.last, seeds)


def _parse(wallet_id: str, fields: list[bytes | None]) -> Wallet | None:
    if not any(fields):
        return None
    *original, claimed, hidden, blocked = fields
    try:
        token, name, owner, *numbers, checkpoint = (field for field in original if field is not None)
        epoch, balance, stake, last, compacted = map(int, numbers)
        texts = token.decode(), name.decode(), owner.decode()
        later = int(claimed or 0), bool(hidden), bool(blocked)
        return Wallet(wallet_id, *texts, epoch, balance, stake, last, compacted, checkpoint, *later)
    except ValueError:
        raise Damaged("one of its fields is missing or is no number") from None
