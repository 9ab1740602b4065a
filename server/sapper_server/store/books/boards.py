"""The record of a table's board: the one place where its outcomes are decided for good.

The table's host writes it before any seat is settled or told. Once it is closed nobody can play on,
so a seat that has no outcome gets its fallback, and the seed may be shown.
"""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from sapper_engine.protocol.shapes import Proof
from sapper_engine.rules.draw import commit
from sapper_engine.rules.round import Status
from sapper_server.errors import Unavailable
from sapper_server.monitoring import log
from sapper_server.store import keys
from sapper_server.store.books.ledger import Outcome, Seeds
from sapper_server.store.redis.client import RedisClient, Script

# Besides its three fields, the hash has one for each seat that is yet to be settled. While it has any, it is
# kept for a year. With none, no money depends on it.
_KEEP = """
local function keep()
  local has_seats = redis.call('HLEN', KEYS[1]) > 3
  local is_closed = redis.call('HGET', KEYS[1], 'closed') == '1'
  redis.call('EXPIRE', KEYS[1], has_seats and 365 * 86400 or is_closed and 60 or 86400)
end
"""
# The version makes a write that lands late do nothing.
_SAVE = Script(f"""{_KEEP}
local held = redis.call('HMGET', KEYS[1], 'version', 'closed')
if (tonumber(held[1]) or 0) >= tonumber(ARGV[1]) then
  keep()
  return 1
end
if held[2] == '1' or (not held[1] and ARGV[1] ~= '1') then return 0 end
redis.call('HSET', KEYS[1], 'version', ARGV[1], 'record', ARGV[2], 'closed', ARGV[3])
for i = 4, #ARGV do redis.call('HSET', KEYS[1], 'seat:' .. ARGV[i], '') end
keep()
return 1
""")
# A seat that already has its outcome leaves the board to the others. It writes all the same, for WAIT.
_CONCLUDE = Script("""
local record = redis.call('HGET', KEYS[1], 'record')
if record then
  local is_named = cjson.decode(record).outcomes[ARGV[1]]
  redis.call('HSET', KEYS[1], 'closed', is_named and redis.call('HGET', KEYS[1], 'closed') or '1')
end
return {record, redis.call('HGET', KEYS[1], 'closed') == '0'}
""")
_IN_PLAY = Script(
    "return redis.call('HGET', KEYS[1], 'closed') == '0' and redis.call('HGET', KEYS[1], 'record')"
)
_RELEASE = Script(f"""{_KEEP}
redis.call('HDEL', KEYS[1], 'seat:' .. ARGV[1])
keep()
""")


class Record(msgspec.Struct):
    server_seed: str
    client_seed: str = ""
    # By round id.
    outcomes: dict[str, Outcome] = {}
    # What the seats that are still in get if the board goes no further.
    fallbacks: dict[str, Outcome] = {}
    host: str = ""

    @property
    def seeds(self) -> Seeds:
        return self.server_seed, self.client_seed


class Conclusion(NamedTuple):
    outcome: Outcome
    seeds: Seeds | None = None
    # While others play on, the seeds are secret.
    in_play: bool = False

    @classmethod
    def of_seat(cls, outcome: Outcome, seeds: Seeds | None, in_play: bool) -> "Conclusion":
        """Nothing was drawn for an entry that was withdrawn, or whose board never began."""
        was_dealt = seeds and seeds[1] and outcome.status is not Status.WITHDRAWN
        return cls(outcome, seeds if was_dealt else None, in_play)

    def proof(self) -> Proof | None:
        return Proof(*self.seeds, 0, commit(self.seeds[0])) if self.seeds and not self.in_play else None


class Boards:
    def __init__(self, client: RedisClient) -> None:
        self._client = client

    async def save(
        self, board: str, version: int, record: Record, seats: Iterable[str] = (), *, closed: bool
    ) -> bool:
        """Write versions 1, 2, … of a record, and keep it until these `seats` are released.

        False means that someone else has closed it.
        """
        saving = version, msgspec.json.encode(record), int(closed)
        return bool(await self._client.run(_SAVE, [keys.board(board)], *saving, *seats, replicate=True))

    async def conclude(self, board: str, round_id: str, stake: int) -> Conclusion:
        """The last word on a seat. If the record has no outcome for it, this closes the board."""
        text, in_play = await self._client.run(_CONCLUDE, [keys.board(board)], round_id, replicate=True)
        record = _decode(board, text) if text else Record("")
        if outcome := record.outcomes.get(round_id) or record.fallbacks.get(round_id):
            return Conclusion.of_seat(outcome, record.seeds, bool(in_play))
        return Conclusion(Outcome(Status.VOIDED, stake, [], "server_fault"))

    async def in_play(self, board: str) -> bool:
        return bool(await self._client.run(_IN_PLAY, [keys.board(board)]))

    async def host_to_ask(self, board: str, round_id: str) -> str | None:
        """The worker at whose table a seat may still be playing. With None, it can be concluded."""
        text = await self._client.run(_IN_PLAY, [keys.board(board)])
        record = _decode(board, text) if text else None
        return record.host or None if record and round_id not in record.outcomes else None

    async def release(self, board: str, round_id: str) -> None:
        """Let a closed record go, once no seat needs it."""
        await self._client.run(_RELEASE, [keys.board(board)], round_id)


def _decode(board: str, text: bytes) -> Record:
    try:
        return msgspec.json.decode(text, type=Record)
    except msgspec.DecodeError as error:
        log.seldom("a board's record can't be read", key=keys.board(board), detail=str(error))
        raise Unavailable("the store failed: a board's record can't be read") from None
