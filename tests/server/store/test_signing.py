import asyncio
import base64
import json
from contextlib import aclosing

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from sapper_engine.errors import SapperError
from sapper_server.store.redis.client import Endpoint, RedisClient
from sapper_server.store.signing import SIGNING, load_keys, read_key
from tests.server.transport.test_access import pem_of


@pytest.fixture
async def client(redis_url):
    async with aclosing(RedisClient(Endpoint(redis_url))) as client:
        yield client


def thumbprints(keys):
    return [key["kid"] for key in keys.jwks["keys"]]


async def test_servers_that_start_together_share_one_key(client, db):
    loaded = await asyncio.gather(*(load_keys(client) for _ in range(5)))
    assert [thumbprints(keys) for keys in loaded] == [[loaded[0].current.thumbprint]] * 5
    assert set(loaded[0].jwks["keys"][0]) == {"kty", "crv", "x", "kid", "alg", "use"}
    assert db.hget(SIGNING, "secret") not in json.dumps(loaded[0].jwks) + repr(loaded[0])


async def test_a_key_file_retires_the_stores_key_and_its_public_half_stays(client, db, tmp_path):
    first, secret = await load_keys(client), db.hget(SIGNING, "secret")
    key = ed25519.Ed25519PrivateKey.generate()
    (tmp_path / "key.pem").write_bytes(pem_of(key).replace(b"\n", b"\r\n"))
    second = await load_keys(client, str(tmp_path / "key.pem"))
    assert base64.urlsafe_b64decode(second.current.jwk["x"] + "=") == key.public_key().public_bytes_raw()
    assert thumbprints(second) == [second.current.thumbprint, first.current.thumbprint]
    assert not {secret, key.private_bytes_raw().hex()} & set(db.hvals(SIGNING))
    third = await load_keys(client)
    assert set(thumbprints(third)[1:]) == set(thumbprints(second))


def test_a_file_that_is_no_such_key_is_named_and_a_key_is_never_repeated(tmp_path):
    pem = pem_of(ec.generate_private_key(ec.SECP256R1()))
    for content in (pem, b"", b"\xff"):
        (tmp_path / "key.pem").write_bytes(content)
        with pytest.raises(SapperError, match=r"key\.pem is not an unencrypted Ed25519.*openssl genpkey"):
            read_key(str(tmp_path / "key.pem"))
    with pytest.raises(SapperError, match="can't read") as caught:
        read_key(pem.decode())
    assert pem.split()[3].decode() not in str(caught.value)
