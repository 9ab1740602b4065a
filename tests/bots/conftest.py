import asyncio
import itertools
from contextlib import AsyncExitStack

import pytest
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from sapper import COIN
from sapper.commands.play.start import play_at
from sapper.commands.play.visit import Wager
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


@pytest.fixture
def play(monkeypatch, capsys):
    """Types lines at `sapper play`, and gives all that it showed."""

    async def typing(url, *lines, game="pattern", options=None, name=None, honest=True):
        """A line may be a function of the prompt and the screen, which answers until it gives None."""
        left, shown = list(lines), []

        def read(prompt):
            shown.append(f"{capsys.readouterr().out}{prompt}\n")
            assert len(shown) < 300, shown[-1]
            while left and callable(left[0]):
                if (line := left[0](prompt, "".join(shown))) is not None:
                    return line
                left.pop(0)
            if not left:
                raise EOFError
            return left.pop(0)

        monkeypatch.setattr("builtins.input", read)
        assert await asyncio.to_thread(play_at, url, None, name, Wager(game, options or {}, COIN)) is honest
        return "".join(shown) + capsys.readouterr().out

    return typing
