"""What a server's Redis user must be allowed."""

from sapper_server.store import keys
from sapper_server.store.redis.client import RedisClient, Script

# Redis judges whole commands, so each has a number of arguments that it takes.
COMMANDS = {
    "evalsha": 2, "exists": 1, "expire": 2, "get": 1, "hdel": 2, "hget": 2, "hgetall": 1, "hlen": 1,
    "hmget": 2, "hset": 3, "hvals": 1, "lrange": 3, "ltrim": 3, "persist": 1, "pexpireat": 2,
    "pexpiretime": 1, "publish": 2, "rpush": 2, "sadd": 2, "scan": 1, "scard": 1, "set": 2, "sismember": 2,
    "srem": 2, "sscan": 2, "subscribe": 1, "time": 0, "unlink": 1, "wait": 2, "zadd": 3, "zrangebyscore": 3,
    "zrem": 2, "zrevrange": 3, "zrevrank": 2, "zscore": 2,
}  # fmt: skip
# The lack of these shows as soon as the server connects.
_TO_CONNECT = ("eval", "info", "select")
_ON_A_CLUSTER = ("asking", "cluster|slots", "command")

_LACKING = Script("""
local lacking = {}
for _, command in ipairs(ARGV) do
  local words = {}
  for word in command:gmatch('%S+') do words[#words + 1] = word end
  if not redis.acl_check_cmd(unpack(words)) then lacking[#lacking + 1] = words[1] end
end
return lacking
""")


def acl(*, cluster: bool = False) -> list[str]:
    """As words for ACL SETUSER. Without `config|get` a server starts, but can judge Redis less well."""
    commands = [*COMMANDS, *_TO_CONNECT, "config|get", *_ON_A_CLUSTER * cluster]
    return ["~sapper:*", "&sapper:*", *(f"+{name}" for name in sorted(commands))]


def lua_requiring(*commands: str) -> str:
    """For a script with several writes: it has no rollback, and a right can be withdrawn at any time."""
    return "".join(
        f"if not redis.acl_check_cmd('{name}', KEYS[1], 0, 0) then "
        f"return redis.error_reply('NOPERM this user may not run {name}') end\n"
        for name in commands
    )


async def lacking_rights(client: RedisClient) -> list[str]:
    """As words for ACL SETUSER. A key or channel that is out of bounds looks like a forbidden command."""
    needed = COMMANDS | ({"asking": 0} if client.clustered else {})
    on_channels = {"publish", "subscribe"}
    samples = [
        " ".join([name, *[keys.inbox("0") if name in on_channels else keys.FORMAT, "0", "0"][:count]])
        for name, count in needed.items()
    ]
    lacking = [name.decode() for name in await client.run(_LACKING, [keys.FORMAT], *samples)]
    return ["&sapper:*"] * bool(on_channels & {*lacking}) + [f"+{name}" for name in lacking]
