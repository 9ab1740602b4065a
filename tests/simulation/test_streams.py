import hashlib
import struct
from itertools import islice

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import given, settings
from hypothesis import strategies as st

from sapper_engine.simulation.streams import Script, Stream


def block(text, counter):
    """Four words of the keystream, from the bare cipher."""
    cipher = Cipher(algorithms.AES(hashlib.sha256(text).digest()), modes.ECB()).encryptor()
    return list(struct.unpack("<4I", cipher.update(counter.to_bytes(16, "big"))))


def test_words_are_aes_of_the_counter_under_the_hash_of_seed_and_name():
    assert list(islice(Stream("sé", "a"), 8)) == block("sé/a".encode(), 0) + block("sé/a".encode(), 1)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(1, 200_000), st.floats(0, 1)), max_size=6))
def test_no_way_of_reading_skips_or_repeats_a_word(reads):
    stream, drawn = Stream("seed", "a"), 0
    for wanted, share in reads:
        words = stream.peek(wanted)
        assert len(words) >= wanted
        last = drawn + len(words) - 1
        assert words[-1] == block(b"seed/a", last // 4)[last % 4]
        stream.consume(int(share * len(words)))
        drawn += int(share * len(words))
        assert next(stream) == block(b"seed/a", drawn // 4)[drawn % 4]
        drawn += 1
    assert stream.drawn == drawn


def test_a_script_goes_on_after_its_words():
    script = Script([7, 8])
    assert next(script) == 7
    assert script.peek(2)[:2].tolist() == [8, Script.PLAIN]
    script.consume(1)
    assert (next(script), script.drawn) == (Script.PLAIN, 3)
