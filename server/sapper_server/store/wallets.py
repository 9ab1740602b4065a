"""Opening, claiming, reading, voiding and folding wallets."""

import hashlib

import msgspec

from sapper_engine.errors import Refused
from sapper_engine.rules.money import OPENING_BALANCE
from sapper_server.errors import Replaced, Unavailable
from sapper_server.store import keys, ledger
from sapper_server.store.account import Account, Wallet
from sapper_server.store.boards import Boards, Outcome
from sapper_server.store.index import Index
from sapper_server.store.ledger import Damaged, Entry, Opening, Stake, Totals
from sapper_server.store.link import Link, Script
from sapper_server.store.rights import lua_requiring
from sapper_server.store.writer import Writer

_PAGE = 2_000

# Here and in a claim, a repeat writes all the same, to give WAIT something to wait for.
_CREATE = Script(f"""{lua_requiring("RPUSH", "HSET")}
local token = redis.call('HGET', KEYS[1], 'token')
if token then return redis.call('HSET', KEYS[1], 'token', token) end
redis.call('RPUSH', KEYS[2], ARGV[3])
redis.call('HSET', KEYS[1], 'token', ARGV[1], 'name', '', 'owner', '', 'epoch', '0',
  'balance', ARGV[2], 'stake', '0', 'last', '1', 'folded', '0', 'checkpoint', '{{}}')
""")
_FIELDS = "'token', 'name', 'owner', 'epoch', 'balance', 'stake', 'last', 'folded', 'checkpoint'"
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
  redis.call('HSET', KEYS[1], 'epoch', ARGV[2], 'owner', ARGV[3], 'name', ARGV[4])
elseif held[1] then
  redis.call('HSET', KEYS[1], 'epoch', held[1])
end
return redis.call('HMGET', KEYS[1], {_FIELDS})
""")
_FOLD = Script(f"""{lua_requiring("LTRIM", "HSET")}
if redis.call('HGET', KEYS[1], 'folded') ~= ARGV[1] then return end
redis.call('LTRIM', KEYS[2], tonumber(ARGV[2]) - tonumber(ARGV[1]), -1)
redis.call('HSET', KEYS[1], 'folded', ARGV[2], 'checkpoint', ARGV[3])
""")


def _identify(token: str) -> tuple[str, str]:
    """A token's wallet id and stored hash."""
    digest = hashlib.sha256(token.encode()).hexdigest()
    return digest[:20], digest


class Wallets:
    def __init__(self, link: Link, writer: Writer, boards: Boards, index: Index) -> None:
        self._link = link
        self._writer = writer
        self._boards = boards
        self._index = index

    async def create(self, token: str, most_wallets: int) -> None:
        wallet_id, token_hash = _identify(token)
        if self._link.full or not await self._index.reserve(wallet_id, most_wallets):
            raise Refused("store_full", "the server has no room for another wallet: come back with a token")
        opening = ledger.encode(Opening(1, ledger.now(), OPENING_BALANCE))
        await self._link.run(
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
        return wallet

    async def claim(self, seen: Wallet, owner: str, name: str) -> Account | None:
        """Take the wallet, unless it has an open round or has changed hands since it was seen."""
        fields = await self._link.run(
            _CLAIM, keys.wallet(seen.id)[:1], seen.epoch, seen.epoch + 1, owner, name, replicate=True
        )
        wallet = _parse(seen.id, fields)
        return Account(self._writer, wallet) if wallet and wallet.owner == owner else None

    async def read(self, wallet_id: str, after: int = 0, count: int = 0) -> tuple[Wallet | None, list[Entry]]:
        """The wallet, and the first `count` entries that its ledger still has after entry `after`."""
        found = await self._link.run(_READ, keys.wallet(wallet_id), after, count)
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
            if wallet.folded > totals.number:
                totals = _checkpoint(wallet)
            for entry in entries:
                totals.apply(entry)
            if len(entries) < _PAGE:
                return wallet, totals

    async def fold(self, wallet_id: str, through: int) -> None:
        """Check the entries up to `through`, and put a checkpoint in their place."""
        wallet, _ = await self.read(wallet_id)
        while wallet is not None and wallet.folded < through:
            # One more than asked, so that a stake is never parted from its end.
            wallet, entries = await self.read(wallet_id, 0, min(_PAGE, through - wallet.folded) + 1)
            if entries and type(entries[-1]) is Stake:
                entries.pop()
            if wallet is None or not entries:
                return
            totals = _checkpoint(wallet)
            for entry in entries:
                totals.apply(entry)
            await self._link.run(
                _FOLD, keys.wallet(wallet_id), wallet.folded, totals.number, ledger.encode(totals)
            )
            wallet = wallet._replace(folded=totals.number)

    async def void(self, wallet_id: str, owner: str) -> tuple[Stake, Outcome] | None:
        """Shut `owner` out of a wallet, and end the round that it has left open, if any.

        A seat at a table gets the outcome that its board's record has for it; any other round is voided.
        """
        wallet, _ = await self.read(wallet_id)
        ended = None
        while wallet is not None and wallet.owner == owner:
            account = Account(self._writer, wallet)
            ended = await self._end_orphan(account) if wallet.open_stake else None
            try:
                await account.commit("evict")
            except (Replaced, Unavailable):
                ended = None
            # The owner may have got in first, so only a fresh look tells.
            seen, (wallet, _) = wallet, await self.read(wallet_id)
            if wallet == seen:
                raise Damaged("it can't be written to")
        if ended and ended[0].board:
            await self._boards.release(ended[0].board, ledger.round_id(wallet_id, ended[0].number))
        return ended

    async def _end_orphan(self, account: Account) -> tuple[Stake, Outcome]:
        _, entries = await self.read(account.id, account.last - 1, 1)
        stake = entries[0] if entries else None
        if not isinstance(stake, Stake):
            raise Damaged(f"it has a stake reserved, but entry {account.last} is no stake")
        outcome, seeds = Outcome.voided(stake.amount), None
        if stake.board:
            round_id = ledger.round_id(account.id, stake.number)
            outcome, seeds, _ = await self._boards.conclude(stake.board, round_id, stake.amount)
        account.settle(outcome.status, outcome.payout, outcome.moves, seeds)
        return stake, outcome


def _parse(wallet_id: str, fields: list[bytes | None]) -> Wallet | None:
    if not any(fields):
        return None
    try:
        token, name, owner, epoch, balance, stake, last, folded, checkpoint = (
            field for field in fields if field is not None
        )
        return Wallet(
            wallet_id,
            token.decode(),
            name.decode(),
            owner.decode(),
            int(epoch),
            int(balance),
            int(stake),
            int(last),
            int(folded),
            checkpoint,
        )
    except ValueError:
        raise Damaged("one of its fields is missing or is no number") from None


def _checkpoint(wallet: Wallet) -> Totals:
    try:
        totals = msgspec.json.decode(wallet.checkpoint, type=Totals)
    except msgspec.DecodeError as error:
        raise Damaged(f"its checkpoint can't be read: {error}") from None
    if totals.number != wallet.folded:
        raise Damaged(f"its checkpoint covers {totals.number} entries, but {wallet.folded} were folded")
    return totals
