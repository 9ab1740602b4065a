"""The provably fair draw: from two seeds to words, and from words to unbiased choices."""

import hashlib
import hmac
import random
import struct
from collections.abc import Iterator
from functools import partial

from sapper_engine.rules.pauses import may_pause

WORD = 1 << 32
Words = Iterator[int]
# What each `below` gave, and the total that it was drawn below.
Draws = list[tuple[int, int]]

_eight_words = struct.Struct(">8I").unpack


def commit(seed: str) -> str:
    """The commitment to a seed: the SHA-256 of its text."""
    return hashlib.sha256(seed.encode()).hexdigest()


def words(server_seed: str, client_seed: str, nonce: int = 0) -> Words:
    """A round's endless stream of 32-bit words."""
    key = server_seed.encode()
    block = 0
    while True:
        yield from _eight_words(hmac.digest(key, f"{client_seed}:{nonce}:{block}".encode(), "sha256"))
        block += 1
        may_pause()


def luck(generator: random.Random) -> Words:
    """Words that prove nothing, for estimates."""
    return iter(partial(generator.getrandbits, 32), None)


def below(source: Words, n: int) -> int:
    """A uniform integer in [0, n). The few words that would bias it are discarded."""
    while True:
        product = next(source) * n
        if product % WORD >= WORD % n:
            return product >> 32


def table_seed(client_seeds: list[str]) -> str:
    """The client seed of a shared board. Hashing keeps one entrant's text from posing as another's."""
    return "|".join(map(commit, client_seeds))
