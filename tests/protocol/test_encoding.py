"""Fuzzing of the request decoder: whatever comes, each request is typed or has a clear refusal."""

import json

import msgpack
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sapper_engine.protocol.encoding import JSON, MESSAGEPACK, Invalid, read_frame
from sapper_engine.protocol.replies import Refusal
from sapper_engine.protocol.requests import OPERATIONS, Request

FIELDS = sorted({field for kind in OPERATIONS.values() for field in kind.__struct_fields__})
scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text(max_size=70)
values = st.recursive(
    scalars,
    lambda v: st.lists(v, max_size=3) | st.dictionaries(st.text(max_size=5), v, max_size=3),
    max_leaves=6,
)
requests = st.builds(
    lambda op, fields: {**fields, "op": op},
    st.sampled_from(list(OPERATIONS)),
    st.dictionaries(st.sampled_from(FIELDS), values, max_size=3),
)
frames = requests | st.lists(requests | values, max_size=4) | values


def read(data, encoding):
    found, is_batch = read_frame(data, encoding, 8)
    assert len(found) == 1 or (is_batch and 1 <= len(found) <= 64)
    for item in found:
        if isinstance(item, Invalid):
            assert item.error.code in ("bad_frame", "bad_request", "unknown_op")
            assert len(encoding.write(replace(Refusal.of(item.error), id=item.id))) < 2000
        else:
            assert isinstance(item, Request)
            assert type(getattr(item, "stake", 0)) is int
            assert type(getattr(item, "cell", None)) in (int, type(None))
    return [item.error.code if isinstance(item, Invalid) else item for item in found]


@given(st.binary(max_size=60), st.sampled_from([JSON, MESSAGEPACK]))
def test_any_bytes(data, encoding):
    assert read(data, encoding)


@given(frames, st.integers(0, 200), st.binary(max_size=3))
def test_damaged_frames(frame, at, noise):
    for encoding, data in ((MESSAGEPACK, msgpack.packb(frame)), (JSON, json.dumps(frame).encode())):
        assert read(data[:at] + noise + data[at + 1 :], encoding)


@given(frames)
def test_both_encodings_read_alike(frame):
    text = json.dumps(frame)
    if "NaN" not in text and "Infinity" not in text:
        assert read(text.encode(), JSON) == read(msgpack.packb(frame), MESSAGEPACK)
