"""What is known of the games, for every server of the store: edge checks, and which games are stopped."""

import hashlib
import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from sapper_engine.maths.edge_check import Edge, EdgeCheck
from sapper_engine.rules.variant import Variant
from sapper_server.store import keys
from sapper_server.store.redis.client import RedisClient, Script

# For each version of a game. A check that finds no room is made again when it is next needed.
_MOST_CHECKS, _MOST_REFUSALS = 100_000, 20
_KEPT_SECONDS = 90 * 86_400

_NOTE_CHECK = Script(f"""
if redis.call('HLEN', KEYS[1]) < {_MOST_CHECKS} then redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) end
if ARGV[3] and redis.call('HLEN', KEYS[2]) < {_MOST_REFUSALS} then
  redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
end
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, {_KEPT_SECONDS}) end
""")
_FIND_CHECKS = Script("return redis.call('HMGET', KEYS[1], unpack(ARGV))")
_CLAIM = Script("return redis.call('SET', KEYS[1], '', 'NX', 'EX', ARGV[1])")
# The first cause stands. A repeat writes all the same, to give WAIT something to wait for.
_STOP = Script("redis.call('HSET', KEYS[1], ARGV[1], redis.call('HGET', KEYS[1], ARGV[1]) or ARGV[2])")
_STANDINGS = Script("""
local found = {}
for i, version in ipairs(ARGV) do
  found[i] = {redis.call('HGET', KEYS[1], version), redis.call('HVALS', KEYS[i + 1])}
end
return found
""")
_STOPPED = Script("return redis.call('HGETALL', KEYS[1])")
_REOPEN = Script("redis.call('HDEL', KEYS[1], ARGV[1])")


class Stop(msgspec.Struct, frozen=True):
    """Why a game takes no new rounds. The `detail` is for the operator alone."""

    cause: Literal["mistake", "edge"]
    detail: str

    @property
    def because(self) -> str:
        return (
            "it has a mistake" if self.cause == "mistake" else "its play has shown that players have an edge"
        )


class Standing(NamedTuple):
    stop: Stop | None
    # Some of the options and stakes that have failed their edge check, in words.
    refused: list[str]


def version_of(game: Variant) -> str:
    """With other settings, or another version of its file, it is another game."""
    maths = json.dumps([game.source, game.settings], sort_keys=True)
    return f"{game.name}:{hashlib.sha256(maths.encode()).hexdigest()[:12]}"


def name_in(version: str) -> str:
    return version.rpartition(":")[0]


class GameRecords:
    """A game is named by its `version_of`."""

    def __init__(self, client: RedisClient) -> None:
        self._client = client

    async def find_check(self, version: str, subjects: Sequence[str]) -> EdgeCheck | None:
        texts = await self._client.run(_FIND_CHECKS, [keys.edge_checks(version)], *subjects)
        return next((msgspec.json.decode(text, type=EdgeCheck) for text in texts if text), None)

    async def note_check(self, version: str, subject: str, check: EdgeCheck, in_words: str) -> None:
        refusal = [in_words] if check.verdict is Edge.FOUND else []
        both = [keys.edge_checks(version), keys.refusals(version)]
        await self._client.run(_NOTE_CHECK, both, subject, msgspec.json.encode(check), *refusal)

    async def claim_checking(self, version: str, seconds: int) -> bool:
        """Whether no other worker has begun to check the game in the background within so many seconds."""
        return bool(await self._client.run(_CLAIM, [keys.checking(version)], seconds))

    async def stop(self, version: str, stop: Stop) -> None:
        await self._client.run(_STOP, [keys.STOPPED], version, msgspec.json.encode(stop), replicate=True)

    async def standings(self, versions: Sequence[str]) -> list[Standing]:
        found = await self._client.run(_STANDINGS, [keys.STOPPED, *map(keys.refusals, versions)], *versions)
        return [
            Standing(
                msgspec.json.decode(stop, type=Stop) if stop else None, sorted(map(bytes.decode, refused))
            )
            for stop, refused in found
        ]

    async def stopped(self) -> dict[str, Stop]:
        words = await self._client.run(_STOPPED, [keys.STOPPED])
        pairs = zip(words[::2], words[1::2], strict=True)
        return {version.decode(): msgspec.json.decode(stop, type=Stop) for version, stop in pairs}

    async def reopen(self, version: str) -> None:
        await self._client.run(_REOPEN, [keys.STOPPED], version, replicate=True)
