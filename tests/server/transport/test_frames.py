"""Our frames, held against those of websockets."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.frames import Frame, Opcode
from websockets.protocol import Protocol, Side

from sapper_server.transport.frames import CLOSE, PART, BadFrame, Reader, close_code, framed

MOST = 300


def sent(message, opcode=Opcode.BINARY, fin=True):
    return Frame(opcode, message, fin).serialize(mask=True)


def ours(reads, most=MOST):
    """The whole messages and control frames, and the code of the close or the fault that ends them."""
    reader, found = Reader(most), []
    try:
        for data in reads:
            if lone := reader.read_lone(data):
                found.append((Opcode.BINARY, lone))
            else:
                reader.unread += data
            while frame := reader.read():
                if frame[0] == CLOSE:
                    return found, close_code(frame[1])
                found += [frame] * (frame[0] != PART)
    except BadFrame as fault:
        return found, fault.code
    return found, None


def theirs(stream):
    parser, found = Protocol(Side.SERVER, max_size=MOST), []
    parser.receive_data(stream)
    for event in parser.events_received():
        if event.opcode in (Opcode.PING, Opcode.PONG):
            found.append((event.opcode, event.data))
        elif event.opcode is not Opcode.CLOSE:
            if event.opcode is not Opcode.CONT:
                kind, data = event.opcode, b""
            data += event.data
            if event.fin and kind is Opcode.TEXT and data.decode(errors="ignore").encode() != data:
                return found, 1007
            found += [(kind, data)] * event.fin
    return found, parser.close_sent and parser.close_sent.code


@pytest.mark.parametrize("size", [0, 1, 4, 125, 126, 127, 255, 256, 65_535, 65_536])
def test_frames_of_every_length_are_those_of_websockets(size):
    message = random.Random(size).randbytes(size)
    assert framed(Opcode.BINARY, message) == Frame(Opcode.BINARY, message).serialize(mask=False)
    assert ours([sent(message)], 65_536) == ([(Opcode.BINARY, message)], None)
    assert ours([sent(message)[:-1]], 65_536) == ([], None)
    assert ours([sent(message)], size - 1) == ([], 1009)


def test_a_read_that_looks_like_a_whole_message_may_be_the_rest_of_another():
    inner = sent(b"inner")
    outer = b"\x82" + bytes([0x80 | len(inner)]) + bytes(4)
    assert ours([outer, inner]) == ([(Opcode.BINARY, inner)], None)


DATA = st.sampled_from([b"", b"a", "é".encode()[:1], "é".encode()[1:], b"\x03\xe8", b"\x03\xed"])
FRAMES = st.builds(sent, DATA, st.sampled_from([Opcode.PING, Opcode.PONG, Opcode.CLOSE])) | st.builds(
    sent,
    DATA | st.just(bytes(200)),
    st.sampled_from([Opcode.TEXT, Opcode.BINARY, Opcode.CONT]),
    st.booleans(),
)


@given(st.lists(FRAMES, max_size=6), st.integers(1, 40))
def test_any_frames_cut_into_any_reads_give_the_same_messages(frames, step):
    stream = b"".join(frames)
    found, code = ours(stream[start : start + step] for start in range(0, len(stream), step))
    assert ours(frames) == (found, code)
    expected, their_code = theirs(stream)
    assert found == expected
    # A frame can be both out of place and too long, and websockets allows no goodbye in mid-message.
    assert code == their_code or (their_code in (1002, 1009) and code in (1000, 1002, 1005, 1007, 1009))


@pytest.mark.parametrize("place", [0, 1])
def test_a_header_with_any_byte_changed_is_read_as_websockets_reads_it(place):
    data = bytearray(b"\x82\x85" + bytes(4) + b"\x03\xe8abc" + b"x" * 400)
    for data[place] in range(256):
        found, code = ours([bytes(data)])
        expected, their_code = theirs(bytes(data))
        assert (found, bool(code)) == (expected, bool(their_code))
