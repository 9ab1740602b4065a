import itertools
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

    `before(requests)` sees each frame on its way in. `after(requests, replies)` may change the replies.
    Either may raise `HangUp`, or return "stall" to leave the client waiting.
    """
    async with AsyncExitStack() as stack:

        async def meddle(after=None, before=None):
            async def relay(client):
                with suppress(ConnectionClosed, HangUp):
                    async with connect(server.url, proxy=None) as upstream:
                        async for frame in client:
                            requests = msgpack.unpackb(frame)
                            await _call(before, client, requests)
                            await upstream.send(msgpack.packb(requests))
                            replies = msgpack.unpackb(await upstream.recv())
                            await _call(after, client, requests, replies)
                            await client.send(msgpack.packb(replies))

            listening = await stack.enter_async_context(serve(relay, "127.0.0.1", 0))
            return f"ws://127.0.0.1:{listening.sockets[0].getsockname()[1]}/ws"

        yield meddle


async def _call(hook, client, *arguments):
    if hook and hook(*arguments) == "stall":
        await client.wait_closed()
        raise HangUp


@pytest.fixture
def fixed_seeds(monkeypatch):
    """With the server's seeded source and one connection, this makes a run the same every time."""
    numbers = itertools.count()
    monkeypatch.setattr("sapper_bots.referee.fresh_seed", lambda: f"seed {next(numbers)}")
