"""The shortcut for usual frames must read and write just what websockets would."""

import asyncio
import json
import random

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import Protocol, Side
from websockets.uri import parse_uri

from sapper_server.settings import Limits
from sapper_server.transport.frames import framed, least_bytes, read_lone
from tests.server.wire import player


def sent(message, opcode=Opcode.BINARY, fin=True):
    return Frame(opcode, message, fin).serialize(mask=True)


def unscrambled(message, length=None):
    """With a mask of zeros, so that the message's own bytes are on the wire."""
    return b"\x82" + (length or bytes([0x80 | len(message)])) + bytes(4) + message


@pytest.mark.parametrize("size", [0, 1, 4, 125, 126, 127, 65_535, 65_536])
@pytest.mark.parametrize("opcode", [Opcode.TEXT, Opcode.BINARY])
def test_frames_of_every_length_are_those_of_websockets(size, opcode):
    message, is_text = random.Random(size).randbytes(size), opcode is Opcode.TEXT
    data = sent(message, opcode)
    assert framed(message, is_text) == Frame(opcode, message).serialize(mask=False)
    assert least_bytes(size) == len(data)
    assert read_lone(data) == ((message, is_text) if size < 65_536 else None)
    assert read_lone(data[:-1]) is read_lone(data + b"\0") is None


@given(st.binary(max_size=130), st.integers(0, 3))
def test_a_header_with_any_byte_changed_is_read_as_websockets_reads_it_or_left_alone(message, place):
    data = bytearray(sent(message))
    for data[place] in range(256):
        if lone := read_lone(bytes(data)):
            parser = Protocol(Side.SERVER)
            parser.receive_data(bytes(data))
            assert parser.events_received() == [Frame(Opcode.TEXT if lone[1] else Opcode.BINARY, lone[0])]


async def test_however_frames_are_cut_into_reads_each_gets_its_one_reply(server):
    chance = random.Random(1)
    for _ in range(10):
        others = set(server.worker.connections)
        me = await player(server)
        [connection] = server.worker.connections - others
        for number in range(40):
            for read in chance.choice(list(ways_to_send(number, chance))):
                connection.data_received(read)
            assert (await me.reply())["id"] == number
        assert (await me.ask("balance", id="last"))["id"] == "last"


async def test_half_a_frame_that_came_with_the_handshake_is_still_one_frame(server):
    client = ClientProtocol(parse_uri(server.url))
    client.send_request(client.connect())
    inner = sent(msgpack.packb({"op": "games", "id": "inner"}))
    outer = unscrambled(msgpack.packb({"op": "games", "id": "outer", "padding": inner}))
    reader, writer = await asyncio.open_connection(client.uri.host, client.uri.port)
    for data in (b"".join(client.data_to_send()) + outer.removesuffix(inner), inner):
        writer.write(data)
        while not (events := client.events_received()):
            client.receive_data(await reader.read(1 << 16))
    writer.close()
    assert msgpack.unpackb(events[0].data)["id"] == "outer"


def ways_to_send(number, chance):
    request = {"op": "balance", "id": number}
    message = msgpack.packb(request)
    whole, cut = sent(message), chance.randrange(1, len(message) + 6)
    yield [whole]
    yield [sent(json.dumps(request).encode().ljust(200), Opcode.TEXT)]
    yield [whole[:cut], whole[cut:]]
    yield [sent(b"", Opcode.PING) + whole]
    yield [sent(message[:3], fin=False), sent(b"", Opcode.PING), sent(message[3:], Opcode.CONT)]
    # One read holds what looks like a frame, but is the inside of another.
    inner = sent(msgpack.packb({"op": "balance", "id": "inner"}))
    outer = unscrambled(msgpack.packb({**request, "padding": inner}))
    yield [outer.removesuffix(inner), inner]
    if number > 30:
        yield [unscrambled(message, b"\xfe\0" + bytes([len(message)])) + sent(b"", Opcode.PING)]


@pytest.mark.parametrize(
    ("reads", "code"),
    [
        ([sent(bytes(1025))], 1009),
        ([sent(b"\x80", fin=False), sent(b"\x80")], 1002),
        ([Frame(Opcode.BINARY, bytes(10)).serialize(mask=False)], 1002),
    ],
    ids=["too long", "inside another's fragments", "unmasked"],
)
async def test_a_lone_frame_that_breaks_a_rule_closes_the_connection(make_server, reads, code):
    server = await make_server(limits=Limits(frame_bytes=1024))
    me = await player(server)
    [connection] = server.worker.connections
    for read in reads:
        connection.data_received(read)
    assert await me.close_code() == code
