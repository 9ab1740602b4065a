"""The provably fair draw: from two seeds to words, and from words to unbiased choices."""

import itertools
import random
import struct
from collections.abc import Iterator
from functools import partial
from hashlib import sha256

from sapper_engine.rules.contract import Draw

WORD = 1 << 32
Words = Iterator[int]
# What each `below` gave, and the total that it was drawn below.
Draws = list[tuple[int, int]]

_eight_words = struct.Struct(">8I").unpack
_KEY_BYTES = 64
_INNER, _OUTER = (bytes(byte ^ pad for byte in range(256)) for pad in (0x36, 0x5C))


def commit(seed: str) -> str:
    """The commitment to a seed: the SHA-256 of its text."""
    return sha256(seed.encode()).hexdigest()


def words(server_seed: str, client_seed: str, nonce: int = 0) -> Words:
    """A round's endless stream of 32-bit words."""
    for place in itertools.count():
        yield from block(server_seed, client_seed, nonce, place)


def block(server_seed: str, client_seed: str, nonce: int = 0, place: int = 0) -> tuple[int, ...]:
    """Eight words of that stream."""
    # This is HMAC-SHA256. `hmac.digest` takes 1.7 times as long, and is most of a repeated round's cost.
    key = server_seed.encode()
    if len(key) != _KEY_BYTES:
        key = (sha256(key).digest() if len(key) > _KEY_BYTES else key).ljust(_KEY_BYTES, b"\0")
    digest = sha256(key.translate(_INNER) + f"{client_seed}:{nonce}:{place}".encode()).digest()
    return _eight_words(sha256(key.translate(_OUTER) + digest).digest())


def luck(generator: random.Random) -> Words:
    """Words that prove nothing, for estimates."""
    return iter(partial(generator.getrandbits, 32), None)


def below(source: Words, n: int) -> int:
    """A uniform integer in [0, n). The few words that would bias it are discarded."""
    while True:
        product = next(source) * n
        if product % WORD >= WORD % n:
            return product >> 32
        if n > WORD:
            raise ValueError("a draw can be below 2^32 at most")


def drawer(source: Words) -> Draw:
    return partial(below, source)


def table_seed(client_seeds: list[str]) -> str:
    """The client seed of a shared board. Hashing keeps one entrant's text from posing as another's."""
    return "|".join(map(commit, client_seeds))
