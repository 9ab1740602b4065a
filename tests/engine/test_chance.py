import hashlib
import hmac
import struct
from itertools import islice

import pytest

from sapper_engine.rules.draw import below, commit, table_seed, words
from tests.engine.oracle import VECTORS


def test_the_worked_words_and_commitment():
    (vector,) = VECTORS["words"]
    assert commit(vector["server_seed"]) == vector["commitment"]
    assert list(islice(words(vector["server_seed"], vector["client_seed"]), 10)) == vector["first"]


@pytest.mark.parametrize("key", ["", "short", "é" * 32, "f" * 63, "f" * 64, "f" * 65, "long " * 99])
def test_the_words_are_hmac_sha256_for_a_key_of_any_length(key):
    blocks = b"".join(hmac.digest(key.encode(), f"ü:7:{block}".encode(), "sha256") for block in range(3))
    assert tuple(islice(words(key, "ü", 7), 24)) == struct.unpack(">24I", blocks)


def test_each_input_changes_the_words():
    inputs = [("a", "b", 0), ("A", "b", 0), ("a", "b ", 0), ("a", "b", 1)]
    assert len({next(words(*seeds)) for seeds in inputs}) == 4


def test_below_takes_one_word_unless_it_discards():
    # 2³² mod 3 is 1, so only the word 0 is discarded.
    source = iter([0, 2**32 - 1, 1, 2**31, 7])
    assert [below(source, 3) for _ in range(3)] == [2, 0, 1]
    assert next(source) == 7
    assert below(iter([0]), 1) == 0


@pytest.mark.parametrize("n", [3, 25, 524, 2756])
def test_below_gives_each_result_equally_many_words(n):
    for result in range(n):
        first, last = -(-result * 2**32 // n), -(-(result + 1) * 2**32 // n) - 1
        source = iter([first, first + 1])
        assert below(source, n) == result
        discarded = next(source, None) is None
        assert below(iter([last]), n) == result
        assert last - first + 1 - discarded == 2**32 // n


def test_a_table_seed_joins_digests_in_seat_order():
    digests = [hashlib.sha256(seed).hexdigest() for seed in (b"b|a", b"")]
    assert table_seed(["b|a", ""]) == "|".join(digests)
