import asyncio
import itertools
from collections import deque
from contextlib import AsyncExitStack, suppress

import msgpack
import pytest
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from tests.bots.tools import HangUp


@pytest.fixture
async def meddler(server):
    """Puts a man in the middle of the real server, and gives his address.

    `before(requests)` sees each frame on its way in. `after(requests, replies)` may change the replies, and
    `events(event)` an event. Each may raise `HangUp`, or return "stall" to leave the client waiting.
    """
    async with AsyncExitStack() as stack:

        async def meddle(after=None, before=None, events=None, to=server):
            async def relay(client):
                async with connect(to.url, proxy=None) as upstream:
                    await _relay(client, upstream, before, after, events)

            listening = await stack.enter_async_context(serve(relay, "127.0.0.1", 0))
            return f"ws://127.0.0.1:{listening.sockets[0].getsockname()[1]}/ws"

        yield meddle


async def _relay(client, upstream, before, after, events):
    asked = deque()

    def inward(requests):
        asked.append(requests)
        return before and before(requests)

    def outward(message):
        if isinstance(message, dict):
            return events and events(message)
        requests = asked.popleft()
        return after and after(requests, message)

    async def pump(source, sink, hook):
        try:
            with suppress(ConnectionClosed):
                async for frame in source:
                    if hook(message := msgpack.unpackb(frame)) != "stall":
                        await sink.send(msgpack.packb(message))
        except HangUp:
            upstream.transport.abort()
        await asyncio.gather(client.close(), upstream.close())

    await asyncio.gather(pump(client, upstream, inward), pump(upstream, client, outward))


@pytest.fixture
def fixed_seeds(monkeypatch):
    """With the server's seeded source and one connection, this makes a run the same every time."""
    numbers = itertools.count()
    monkeypatch.setattr("sapper_bots.referee.referee.fresh_seed", lambda: f"seed {next(numbers)}")
