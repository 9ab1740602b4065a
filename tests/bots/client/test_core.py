"""The client core, against websockets' own server, with no socket and no clock."""

from concurrent.futures import Future

import msgpack
import pytest
from websockets.server import ServerProtocol

import sapper
from sapper_bots.client.core import TICKS, ClientCore

BALANCE = {"op": "balance"}


class Wire:
    def __init__(self):
        self.heard, self.server = [], ServerProtocol()
        self.core = ClientCore("ws://127.0.0.1/ws", 8, lambda _, message: self.heard.append(message))
        self.core.websocket.send_request(self.core.websocket.connect())
        (request,) = self.carry()
        self.server.send_response(self.server.accept(request))
        self.carry()

    def carry(self):
        """Move the bytes both ways, the server's one at a time. Gives what the server received."""
        for byte in b"".join(self.server.data_to_send()):
            self.core.receive(bytes([byte]))
        self.server.receive_data(b"".join(self.core.websocket.data_to_send()))
        return self.server.events_received()

    def ask(self, *requests):
        self.core.send(list(requests), waiter := Future())
        return waiter

    def say(self, message):
        packed = msgpack.packb(message)
        self.server.send_binary(packed[:1], fin=False)
        self.server.send_continuation(packed[1:], fin=True)
        self.carry()


def test_replies_are_matched_in_order_around_events_and_a_refused_frame():
    wire, refusal = Wire(), {"ok": False}
    one, two = wire.ask(BALANCE), wire.ask(BALANCE, BALANCE)
    for message in ({"event": "feed"}, [{"ok": True}], refusal):
        wire.say(message)
    assert (one.result(0), two.result(0)) == ([{"ok": True}], [refusal, refusal])
    assert wire.heard == [{"event": "feed"}, {"ok": True}, refusal, refusal]


def test_events_do_not_put_off_the_timeout_of_a_request():
    wire = Wire()
    waiter = wire.ask(BALANCE)
    for _ in range(TICKS + 1):
        assert not waiter.done()
        wire.say({"event": "feed"})
        wire.core.tick()
    assert isinstance(waiter.exception(0), sapper.TimedOut)


@pytest.mark.parametrize("answers", [True, False])
def test_an_idle_connection_lasts_for_as_long_as_its_pings_are_answered(answers):
    wire = Wire()
    for _ in range(5 * TICKS):
        wire.core.tick()
        if answers:
            wire.carry()
    assert isinstance(wire.core.failure, type(None) if answers else sapper.TimedOut)


@pytest.mark.parametrize("depth", [150, 250, 900, 5_000])
@pytest.mark.parametrize("nest", [b"\x91", b"\x81\xa1a", b"\xdc\x00\x01"])
@pytest.mark.parametrize("as_key", [False, True])
def test_a_reply_that_could_not_be_printed_or_pickled_is_a_bad_reply(depth, nest, as_key):
    wire, wide = Wire(), msgpack.packb([[]] * 300)
    waiter, deep = wire.ask(BALANCE), b"\x81" + b"\x91" * depth + b"\0\0" if as_key else nest * depth + b"\0"
    wire.server.send_binary(b"\x82\xa1a" + deep + b"\xa1b" + wide)
    wire.core.receive(b"".join(wire.server.data_to_send()))
    assert isinstance(waiter.exception(0), type(None) if depth == 150 else sapper.BadReply)


def test_a_slow_question_with_an_id_is_answered_after_later_requests():
    wire = Wire()
    slow, quick = wire.ask({"op": "odds", "id": 1}), wire.ask({**BALANCE, "id": 2})
    for number in (2, 1):
        wire.say({"id": number})
    assert (slow.result(0), quick.result(0)) == ([{"id": 1}], [{"id": 2}])
