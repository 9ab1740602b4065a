"""A WebSocket's frames reach its session one at a time, and the session learns how it ended."""

import asyncio
import socket

import pytest
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from sapper_engine.protocol.errors import CloseCode
from tests.server.transport.test_frames import sent
from tests.server.wire import dial, eventually


async def greeted(server, **options):
    wire = await dial(server, **options)
    assert await wire.frame(1) == 1
    return wire, server.sessions[-1]


async def test_a_reply_is_text_if_its_request_was(echo):
    wire, _ = await greeted(echo)
    for message in ("é" * 100, bytes(65_536), ["in ", "parts"]):
        await wire.socket.send(message)
        assert await wire.socket.recv() == (message if type(message) is not list else "in parts")
    await (await wire.socket.ping())


@pytest.mark.parametrize("data", [b"\x03\xe8", b"\x03\xe9", b"\x0f\xa0bye", b""])
async def test_the_session_gets_the_code_with_which_the_client_closed(echo, data):
    wire, session = await greeted(echo)
    wire.socket.transport.write(sent(data, Opcode.CLOSE))
    code = int.from_bytes(data[:2]) or 1005
    assert (await session.ended, await wire.close_code(), session.peer.closing) == (code, code, None)
    await eventually(lambda: not echo.listener.connections)
    assert echo.monitor.own.connections == 0


async def test_the_session_gets_no_code_for_a_drop_or_a_close_of_ours(echo):
    dropped, session = await greeted(echo)
    dropped.socket.transport.abort()
    assert (await session.ended, session.peer.closing) == (None, None)
    closed, session = await greeted(echo)
    session.peer.close(CloseCode.REPLACED, "another")
    assert (await closed.close_code(), closed.socket.close_reason, await session.ended) == (
        4001,
        "another",
        None,
    )


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (sent(bytes(1025)), 1009),
        (sent(bytes(600), fin=False) + sent(bytes(600), Opcode.CONT), 1009),
        (sent(b"\x80", fin=False) + sent(b"\x80"), 1002),
        (Frame(Opcode.BINARY, bytes(10)).serialize(mask=False), 1002),
        (sent(b'"\xff"', Opcode.TEXT), 1007),
    ],
    ids=["too long", "too long in all", "inside another's parts", "unmasked", "not UTF-8"],
)
async def test_a_frame_that_breaks_a_rule_closes_the_connection(make_echo, data, code):
    wire, session = await greeted(await make_echo(limits={"frame_bytes": 1024}))
    wire.socket.transport.write(data)
    assert (await wire.close_code(), await session.ended, len(session.frames)) == (code, None, 1)


@pytest.mark.parametrize(
    ("last", "code"), [(b"", None), (sent(b"\x03\xe8", Opcode.CLOSE), 1000)], ids=["cut", "closed"]
)
async def test_frames_wait_for_the_one_before_and_all_run_before_the_end(echo, last, code):
    wire, session = await greeted(echo)
    wire.socket.transport.write(sent(b"hold") + sent(b"a") + sent(b"b") + last)
    wire.socket.transport.write_eof()
    await eventually(lambda: session.peer.is_gone)
    assert (session.frames[1:], session.ended.done()) == ([b"hold"], False)
    session.peer.reply(None)
    assert (await session.ended, session.frames[2:]) == (code, [b"a", b"b"])


async def test_a_close_of_ours_follows_the_reply_and_runs_no_further_frame(echo):
    wire, session = await greeted(echo)
    wire.socket.transport.write(sent(b"hold") + sent(b"a"))
    await eventually(lambda: b"hold" in session.frames)
    echo.listener.close()
    session.peer.reply(b"\x07")
    assert (await wire.close_code(), wire.events, session.frames[-1]) == (1001, [7], b"hold")


async def test_half_a_frame_that_came_with_the_handshake_is_still_one_frame(echo):
    client = ClientProtocol(parse_uri(echo.url))
    client.send_request(client.connect())
    reader, writer = await asyncio.open_connection(*echo.address)
    frame = sent(bytes(5_000))
    for data in (b"".join(client.data_to_send()) + frame[:-9], frame[-9:]):
        writer.write(data)
        while not (events := client.events_received()):
            client.receive_data(await reader.read(1 << 16))
    writer.close()
    assert events[0].data == bytes(5_000)


async def test_replies_are_sent_without_delay(echo):
    _, session = await greeted(echo)
    assert session.peer._transport.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


async def test_a_client_that_says_nothing_is_closed(make_echo):
    hasty, idle = (
        await make_echo(limits={"hello_seconds": 0.3}),
        await make_echo(limits={"idle_seconds": 0.3}),
    )
    mute, _writer = await asyncio.open_connection(*hasty.address)
    wires = [await dial(hasty), await dial(idle)]
    assert ([await wire.close_code() for wire in wires], await mute.read()) == ([1008, 1008], b"")


async def test_a_peer_that_answers_no_ping_is_dropped(make_echo):
    server = await make_echo(limits={"ping_seconds": 0.3})
    (alive, _), (deaf, session) = await greeted(server), await greeted(server)
    deaf.socket.transport.pause_reading()
    assert await session.ended is None
    assert await alive.frame(2) == 2


async def test_a_flood_gets_one_frame_in_each_pass_of_the_loop(echo):
    wire, session = await greeted(echo)
    wire.socket.transport.write(sent(b"a") * 20_000)
    await eventually(lambda: len(session.frames) > 1)
    before = len(session.frames)
    await asyncio.sleep(0)
    assert len(session.frames) <= before + 2
    wire.socket.transport.abort()


async def test_a_client_that_floods_and_never_reads_is_held_to_a_small_buffer(echo):
    (flooder, session), (other, _) = await greeted(echo), await greeted(echo)
    flooder.socket.transport.pause_reading()
    frames = sent(bytes(60_000)) * 1_000
    flooder.socket.transport.write(frames)
    stuck = await eventually(lambda: session.peer.is_behind and session.peer)
    for _ in range(50):
        await other.frame(1)
    assert stuck._transport.get_write_buffer_size() + len(stuck._reader.unread) < 1 << 20
    assert flooder.socket.transport.get_write_buffer_size() > len(frames) / 4

    # Events don't wait for a reader, so they meet the cap on unsent bytes.
    for _ in range(100):
        stuck.tell((bytes(100_000), b""))
    assert await session.ended is None
    flooder.socket.transport.abort()


async def test_reading_goes_on_after_a_backlog(echo):
    wire, session = await greeted(echo)
    wire.socket.transport.write(sent(b"hold") + sent(b"\x02") * 1_000)
    await eventually(lambda: b"hold" in session.frames)
    session.peer.reply(None)
    assert [await wire.reply() for _ in range(1_000)] == [2] * 1_000
    assert await wire.frame(3) == 3
