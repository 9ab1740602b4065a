"""The RTP monitor's evidence, pooled over every server of the store and kept across their restarts."""

from collections.abc import Mapping

import msgspec

from sapper_server.monitoring.evidence import Evidence, Sums, add
from sapper_server.store import keys
from sapper_server.store.books.games import name_in
from sapper_server.store.books.ledger import Damaged, now
from sapper_server.store.redis.client import RedisClient, Script
from sapper_server.store.redis.rights import lua_requiring

# A worker numbers its batches, so a repeat adds nothing. Nor does what was gathered before a reset.
# cjson would write only 14 digits of a sum.
_ADD = Script(f"""{lua_requiring("HSET")}
local is_new = (tonumber(redis.call('GET', KEYS[2])) or 0) < tonumber(ARGV[1])
local texts, writes = {{}}, {{}}
for i, batch in ipairs(cjson.decode(ARGV[2])) do
  local field, since, more = unpack(batch)
  texts[i] = redis.call('HGET', KEYS[1], field)
  local held = texts[i] and cjson.decode(texts[i]) or {{tonumber(ARGV[3]), {{}}}}
  local adds = is_new and next(more) and (since == 0 or since == held[1])
  if adds or not texts[i] then
    local sums, pairs_of = held[2], {{}}
    for name, value in pairs(adds and more or {{}}) do sums[name] = (sums[name] or 0) + value end
    for name, sum in pairs(sums) do pairs_of[#pairs_of + 1] = string.format('"%s":%.17g', name, sum) end
    texts[i] = string.format('[%.0f,{{%s}}]', held[1], table.concat(pairs_of, ','))
    writes[#writes + 1], writes[#writes + 2] = field, texts[i]
  end
end
if #writes > 0 then
  if is_new then redis.call('SET', KEYS[2], ARGV[1], 'EX', 86400) end
  redis.call('HSET', KEYS[1], unpack(writes))
end
return texts
""")
_READ = Script("return redis.call('HGETALL', KEYS[1])")
_RESET = Script("redis.call('HDEL', KEYS[1], ARGV[1])")


class PooledEvidence:
    """One worker's part in it. A game goes by its name here, and by its version in the store."""

    def __init__(self, client: RedisClient, worker: str, versions: Mapping[str, str]) -> None:
        self._client = client
        self._keys = keys.EVIDENCE, keys.evidence_batch(worker)
        self._versions = versions
        self._stored = {name: Evidence(0, {}) for name in versions}
        self._fresh: dict[str, Sums] = {name: {} for name in versions}
        # A batch may have been added, so it is sent again as it is until Redis answers.
        self._batch: dict[str, Sums] = {}
        self._number = 0

    def gather(self, name: str, more: Sums) -> None:
        self._fresh[name] = add(self._fresh[name], more)

    def total(self, name: str) -> Evidence:
        since, stored = self._stored[name]
        return Evidence(since, add(add(stored, self._batch.get(name, {})), self._fresh[name]))

    async def exchange(self) -> dict[str, Evidence]:
        """Add what was gathered, and return all that the store has. One call at a time."""
        if not self._batch:
            self._batch, self._fresh = self._fresh, {name: {} for name in self._versions}
            self._number += 1
        batch = [(self._versions[name], self._stored[name].since, more) for name, more in self._batch.items()]
        texts = await self._client.run(_ADD, self._keys, self._number, msgspec.json.encode(batch), now())
        stored = dict(zip(self._batch, map(_decode, texts), strict=True))
        for name, evidence in stored.items():
            if self._stored[name].since not in (0, evidence.since):
                # It was reset, and no alarm from before may follow.
                self._fresh[name] = {}
        self._stored, self._batch = stored, {}
        return stored


async def stored_evidence(client: RedisClient) -> dict[str, Evidence]:
    """By field."""
    return {field: _decode(text) for field, text in (await _stored(client)).items()}


async def reset(client: RedisClient, game: str | None) -> bool:
    """Forget a game's evidence under all its settings, or with None every game's. False if there was none."""
    fields = [field for field in await _stored(client) if game in (None, name_in(field))]
    for field in fields:
        await client.run(_RESET, [keys.EVIDENCE], field, replicate=True)
    return bool(fields)


async def _stored(client: RedisClient) -> dict[str, bytes]:
    words = await client.run(_READ, [keys.EVIDENCE])
    return {field.decode(errors="replace"): text for field, text in zip(words[::2], words[1::2], strict=True)}


def _decode(text: bytes) -> Evidence:
    try:
        return Evidence(*msgspec.json.decode(text, type=tuple[int, Sums]))
    except msgspec.DecodeError:
        raise Damaged("the RTP monitor's evidence can't be read: run `sapper monitor --reset all`") from None
