"""The key that signs a store's receipts, and the public half of every key that it has had."""

import secrets
from pathlib import Path
from typing import NamedTuple

import msgspec
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from sapper_engine.errors import SapperError
from sapper_engine.protocol.receipts import SigningKey
from sapper_engine.rules.contract import Fields
from sapper_server.monitoring import log
from sapper_server.store.redis.client import RedisClient, Script

# A hash of public keys by their thumbprints, and of the `secret` unless that is in a file.
SIGNING = "sapper:signing"

_STORED = Script("return redis.call('HGET', KEYS[1], 'secret')")
_SECRET = Script("""
if not redis.call('HGET', KEYS[1], 'secret') then redis.call('HSET', KEYS[1], 'secret', ARGV[1]) end
return redis.call('HGET', KEYS[1], 'secret')
""")
# A secret that a file has replaced may have leaked, so it must never sign again.
_PUBLISH = Script("""
if ARGV[3] == 'file' then redis.call('HDEL', KEYS[1], 'secret') end
local is_new = redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
local fields, public = redis.call('HGETALL', KEYS[1]), {}
for i = 1, #fields, 2 do
  if fields[i] ~= 'secret' and fields[i] ~= ARGV[1] then public[#public + 1] = fields[i + 1] end
end
return {is_new, public}
""")


class Keys(NamedTuple):
    current: SigningKey
    earlier: tuple[Fields, ...] = ()

    @property
    def jwks(self) -> Fields:
        return {"keys": [self.current.jwk, *self.earlier]}


async def load_keys(client: RedisClient, key_file: str | None = None) -> Keys:
    """Servers that start at the same moment all get the key of the first."""
    if key_file:
        key = read_key(key_file)
    else:
        secret = await client.run(_SECRET, [SIGNING], secrets.token_hex(32), replicate=True)
        key = SigningKey(bytes.fromhex(secret.decode()))
    public, source = msgspec.json.encode(key.jwk), "file" if key_file else "store"
    is_new, earlier = await client.run(_PUBLISH, [SIGNING], key.thumbprint, public, source, replicate=True)
    if is_new and earlier:
        log.warning(
            "the signing key has changed: give all servers of this store the same", key=key.thumbprint
        )
    return Keys(key, tuple(map(msgspec.json.decode, sorted(earlier))))


async def stored_key(client: RedisClient, key_file: str | None = None) -> SigningKey | None:
    """For a command, which must not make or change a key."""
    if key_file:
        return read_key(key_file)
    secret = await client.run(_STORED, [SIGNING])
    return SigningKey(bytes.fromhex(secret.decode())) if secret else None


def read_key(path: str) -> SigningKey:
    try:
        key = load_pem_private_key(Path(path).read_bytes(), password=None)
    except OSError as error:
        # What was given for a path may be the key itself.
        shown = "the file that signing_key names" if "PRIVATE KEY" in path else f"the signing key {path}"
        raise SapperError(f"can't read {shown} ({error.strerror})") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise SapperError(
            f"{path} is not an unencrypted Ed25519 private key in PEM: "
            "make one with `openssl genpkey -algorithm ed25519 -out FILE`"
        )
    return SigningKey(key.private_bytes_raw())
