"""Which wallets there are.

An id is listed before its wallet is created, so a listed id may be an opening that was cut short. It is
confirmed afterwards, and from then on its wallet must exist.
"""

import re
from collections.abc import AsyncIterator

from sapper_server.store import keys
from sapper_server.store.redis.client import RedisClient, Script

_RESERVE = Script("""
if redis.call('SISMEMBER', KEYS[1], ARGV[1]) == 1 then return 1 end
if redis.call('SCARD', KEYS[1]) >= tonumber(ARGV[2]) then return 0 end
return redis.call('SADD', KEYS[1], ARGV[1])
""")
_ADD = Script("redis.call('SADD', KEYS[1], unpack(ARGV))")
_REMOVE = Script("redis.call('SREM', KEYS[1], ARGV[1])")
_ABSENT = Script("""
local absent = {}
for _, id in ipairs(ARGV) do
  if redis.call('SISMEMBER', KEYS[1], id) == 0 then absent[#absent + 1] = id end
end
return absent
""")
_SCAN = Script("return redis.call('SSCAN', KEYS[1], ARGV[1], 'COUNT', 200)")


def as_id(text: str) -> str | None:
    """The id that a text could be taken for."""
    return tidy if re.fullmatch("[0-9a-f]{20}", tidy := text.strip().casefold()) else None


class Index:
    def __init__(self, client: RedisClient) -> None:
        self._client = client

    async def reserve(self, wallet_id: str, most_wallets: int) -> bool:
        """List an id, if there is room for its wallet."""
        return bool(await self._client.run(_RESERVE, [keys.WALLETS], wallet_id, most_wallets, replicate=True))

    async def confirm(self, *wallet_ids: str) -> None:
        await self._client.run(_ADD, [keys.CONFIRMED], *wallet_ids)

    async def unconfirm(self, wallet_id: str) -> None:
        await self._client.run(_REMOVE, [keys.CONFIRMED], wallet_id, replicate=True)

    async def forget(self, wallet_id: str) -> None:
        for ids in (keys.LOOKALIKES, keys.WALLETS):
            await self._client.run(_REMOVE, [ids], wallet_id, replicate=True)

    async def note_name(self, wallet_id: str, name: str) -> None:
        """Before a wallet takes a name, which could pass for another's id."""
        if as_id(name):
            await self._client.run(_ADD, [keys.LOOKALIKES], wallet_id, replicate=True)

    def lookalikes(self) -> AsyncIterator[list[str]]:
        """The wallets that have had such a name: in pages, and with repeats."""
        return self._pages(keys.LOOKALIKES)

    def listed(self) -> AsyncIterator[list[str]]:
        """In pages, and with repeats."""
        return self._pages(keys.WALLETS)

    async def is_listed(self, wallet_id: str) -> bool:
        return not await self._absent(keys.WALLETS, wallet_id)

    async def is_confirmed(self, wallet_id: str) -> bool:
        return not await self._absent(keys.CONFIRMED, wallet_id)

    async def traces(self) -> AsyncIterator[list[str]]:
        """The ids that are listed, are confirmed or have a key: in pages, and with repeats."""
        for ids in (keys.WALLETS, keys.CONFIRMED):
            async for page in self._pages(ids):
                yield page
        for pattern in keys.wallet("*"):
            async for names in self._client.scan(pattern):
                yield [keys.wallet_id(name) for name in _texts(names)]

    async def _absent(self, ids: str, *wallet_ids: str) -> list[str]:
        return _texts(await self._client.run(_ABSENT, [ids], *wallet_ids))

    async def _pages(self, ids: str) -> AsyncIterator[list[str]]:
        cursor = None
        while cursor != b"0":
            cursor, found = await self._client.run(_SCAN, [ids], cursor or 0)
            yield _texts(found)


def _texts(words: list[bytes]) -> list[str]:
    return [word.decode(errors="replace") for word in words]
