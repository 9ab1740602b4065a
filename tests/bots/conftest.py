import itertools
from contextlib import AsyncExitStack

import pytest
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from sapper_bots.client.session import ClientSession
from tests.bots.meddler import Relay


@pytest.fixture
async def meddler(server):
    """Puts a man in the middle of the real server, and gives his address. `Relay` has what he can do."""
    async with AsyncExitStack() as stack:

        async def meddle(after=None, before=None, events=None, to=server, **more):
            async def relay(client):
                async with connect(to.url, proxy=None, max_size=None) as upstream:
                    await Relay(before, after, events, **more).run(client, upstream)

            listening = await stack.enter_async_context(serve(relay, "127.0.0.1", 0, compression=None))
            return f"ws://127.0.0.1:{listening.sockets[0].getsockname()[1]}/ws"

        yield meddle


@pytest.fixture(autouse=True)
def no_server_is_known(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(ClientSession, "keys", {})


@pytest.fixture
def fixed_seeds(monkeypatch):
    """With the server's seeded source and one connection, this makes a run the same every time."""
    numbers = itertools.count()
    monkeypatch.setattr("sapper_bots.client.resuming.fresh_seed", lambda: f"seed {next(numbers)}")
