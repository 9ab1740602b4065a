"""Opening, claiming, reading, releasing and erasing wallets."""

import hashlib

from sapper_engine.errors import Refused
from sapper_engine.rules.money import OPENING_BALANCE
from sapper_server.errors import Replaced, Unavailable
from sapper_server.store import keys
from sapper_server.store.books import ledger
from sapper_server.store.books.index import Index
from sapper_server.store.books.ledger import Damaged, Entry, Opening, Totals
from sapper_server.store.books.wallet import LUA_WALLET, Wallet, read_wallet
from sapper_server.store.books.writer import Kind, Writer
from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.rights import lua_requiring

_PAGE = 2_000

_CREATE = Script(f"""{lua_requiring("RPUSH", "HSET")}
if redis.call('HGET', KEYS[1], 'token') then return end
redis.call('RPUSH', KEYS[2], ARGV[3])
redis.call('HSET', KEYS[1], 'token', ARGV[1], 'name', '', 'owner', '', 'epoch', '0',
  'balance', ARGV[2], 'stake', '0', 'last', '1', 'folded', '0', 'checkpoint', '{{}}')
""")
# The wallet and up to ARGV[2] entries after entry ARGV[1], as they stood at one moment.
_READ = Script(f"""{LUA_WALLET}
local found = wallet(era())
if not found then return {{false, {{}}}} end
local start, count = math.max(0, tonumber(ARGV[1]) - (tonumber(found[1][8]) or 0)), tonumber(ARGV[2])
local entries = count > 0 and redis.pcall('LRANGE', KEYS[2], start, start + count - 1) or {{}}
return entries.err and {{false, {{}}}} or {{found, entries}}
""")
# The epoch makes a claim that lands late, after a newer one, do nothing. A seed of another era may have been
# played and shown since. So may an open round of one, which keeps its era until it has been ended.
_CLAIM = Script(f"""{LUA_WALLET}
local now, held = era(), redis.call('HMGET', KEYS[1], 'epoch', 'stake', 'era', 'seed', 'version')
if held[1] == ARGV[1] then
  redis.call('HSET', KEYS[1], 'epoch', ARGV[2], 'owner', ARGV[3], 'name', ARGV[4], 'claimed', ARGV[5],
    'seed', held[3] == now and held[4] ~= '' and held[4] or ARGV[6],
    'era', held[2] == '0' and now or held[3] or '',
    'version', string.format('%.0f', (tonumber(held[5]) or 0) + 1))
end
return wallet(now)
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


def _identify(token: str) -> tuple[str, str]:
    """A token's wallet id and stored hash."""
    digest = hashlib.sha256(token.encode()).hexdigest()
    return digest[:20], digest


class Wallets:
    def __init__(self, client: RedisClient, writer: Writer, index: Index) -> None:
        self._client = client
        self._writer = writer
        self._index = index

    async def create(self, token: str, most_wallets: int) -> None:
        wallet_id, token_hash = _identify(token)
        if self._client.full or not await self._index.reserve(wallet_id, most_wallets):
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
        if wallet.open_stake and not wallet.open:
            raise Damaged(f"it has a stake reserved, but entry {wallet.last} is no stake")
        return wallet

    async def claim(self, seen: Wallet, owner: str, name: str, seed: str) -> Wallet | None:
        """Take a wallet unless it has changed hands since it was seen. It gets the `seed` if it needs one."""
        name = seen.name if seen.hidden else name
        await self._index.note_name(seen.id, name)
        claim = seen.epoch, seen.epoch + 1, owner, name, ledger.now(), seed
        found = await self._client.run(_CLAIM, keys.wallet(seen.id), *claim, replicate=True)
        wallet = read_wallet(seen.id, found)
        return wallet if wallet and wallet.owner == owner else None

    async def release(self, wallet: Wallet, *entries: Entry) -> bool:
        """Shut the owner out of a wallet that was read, unless it has been written to since."""
        try:
            await self._writer.write(
                wallet, [ledger.encode(entry).decode() for entry in entries], Kind.RELEASE
            )
        except (Replaced, Unavailable):
            return False
        wallet.owner = ""
        return True

    async def amend(self, wallet_id: str, field: str, value: str | bool) -> None:
        """Set `name`, `hidden` or `blocked`. A connection that holds the wallet does not hear of it."""
        text = value if isinstance(value, str) else "1" * value
        await self._index.note_name(wallet_id, text)
        await self._client.run(_AMEND, keys.wallet(wallet_id)[:1], field, text, replicate=True)

    async def erase(self, wallet_id: str, epoch: int | None) -> bool:
        """One step of `removal.remove`."""
        guard = () if epoch is None else (epoch,)
        return bool(await self._client.run(_ERASE, keys.wallet(wallet_id), *guard, replicate=True))

    async def used_at(self, wallet: Wallet) -> int:
        """When it last said `hello`, or its money changed."""
        _, entries = await self.read(wallet.id, wallet.last - 1, 1)
        return max([wallet.claimed_at, *(entry.at for entry in entries)])

    async def read(self, wallet_id: str, after: int = 0, count: int = 0) -> tuple[Wallet | None, list[Entry]]:
        """The wallet, and the first `count` entries that its ledger still has after entry `after`."""
        found, lines = await self._client.run(_READ, keys.wallet(wallet_id), after, count)
        return read_wallet(wallet_id, found), ledger.decode(lines)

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
