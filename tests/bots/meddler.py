"""A dishonest server, made of an honest one and a man in the middle who signs with a key of his own."""

import asyncio
import copy
import json
from collections import deque
from contextlib import suppress

import msgpack
from websockets.exceptions import ConnectionClosed

from sapper_engine.protocol.receipts import Signer, SigningKey, open_receipt
from tests.bots.tools import HangUp

KEY = SigningKey(b"a dishonest operator's own key..")


class Relay:
    """One connection. The hooks see each frame as a list, whether or not it came as one.

    `before(requests)` sees a frame on its way in. `after(requests, replies)` may change the replies, and
    `events(event)` an event. Each may raise `HangUp`, or return "stall" to leave the client waiting.
    What they leave is signed with `key`. `signed(message)` may change it even then, and `sent(frame)` is
    shown each frame as the client wrote it.
    """

    def __init__(self, before, after, events, signed=None, sent=None, key=KEY):
        self._before, self._after, self._events = before, after, events
        self._signed, self._sent, self._key = signed, sent, key
        self._asked, self._signer = deque(), None

    async def run(self, client, upstream):
        async def pump(source, sink, change):
            with suppress(ConnectionClosed, HangUp):
                async for frame in source:
                    is_text = isinstance(frame, str)
                    if (
                        message := change(json.loads(frame) if is_text else msgpack.unpackb(frame))
                    ) != "stall":
                        await sink.send(
                            json.dumps(message, default=repr) if is_text else msgpack.packb(message)
                        )
            # A line that was cut must not reach the other side as a goodbye.
            if source.close_code in (None, 1006):
                source.transport.abort()
                sink.transport.abort()
            else:
                await sink.close(source.close_code)

        await asyncio.gather(pump(client, upstream, self._inward), pump(upstream, client, self._outward))

    def _inward(self, frame):
        if self._sent:
            self._sent(copy.deepcopy(frame))
        requests = frame if isinstance(frame, list) else [frame]
        originals = copy.deepcopy(requests)
        if self._before and self._before(requests) == "stall":
            return "stall"
        self._asked.append((requests, originals))
        return requests if isinstance(frame, list) or len(requests) != 1 else requests[0]

    def _outward(self, frame):
        messages = frame if isinstance(frame, list) else [frame]
        is_event = "event" in messages[0]
        requests, originals = ([None], [None]) if is_event else self._answered(messages[0].get("id"))
        self._take_over_signing(messages[0])
        if is_event:
            verdict = self._events and self._events(frame)
        else:
            verdict = self._after and self._after(requests, messages)
        if verdict == "stall":
            return verdict
        for request, message in zip(originals, messages, strict=False):
            self._sign(request, message)
        return messages if isinstance(frame, list) or len(messages) != 1 else messages[0]

    def _answered(self, answered):
        asked = next((each for each in self._asked if each[1][0].get("id") == answered), self._asked[0])
        self._asked.remove(asked)
        return asked

    def _take_over_signing(self, message):
        if self._key and "key" in message and "receipt" in message:
            era = open_receipt(message["receipt"])[1].era
            self._signer = Signer(self._key, message["player"]["id"], message["connection"], era)
            message["key"] = self._key.thumbprint

    def _sign(self, request, message):
        if not isinstance(message, dict):
            return
        if self._signer and message.keys() & {"receipt", "balance", "commitment", "round"}:
            message["receipt"] = self._signer.sign(request, message, 0)
        if self._signed:
            self._signed(message)
