"""The transport alone, on a real socket, with a session that only echoes."""

import asyncio
import socket
from contextlib import AsyncExitStack
from types import SimpleNamespace

import msgspec
import pytest

from sapper_engine.protocol.receipts import SigningKey
from sapper_server.monitoring.monitor import Monitor
from sapper_server.monitoring.shared_value import SharedValue
from sapper_server.settings import Settings
from sapper_server.store.health import Health
from sapper_server.store.signing import Keys
from sapper_server.tasks import Tasks
from sapper_server.transport.listener import Listener
from sapper_server.transport.reports import Reports


class Echo:
    """It answers a frame with the same bytes. The frame `hold` is left for the test to answer."""

    def __init__(self, peer, address):
        self.peer, self.address, self.frames = peer, address, []
        self.ended = asyncio.get_running_loop().create_future()

    @property
    def has_greeted(self):
        return bool(self.frames)

    def receive(self, data, encoding):
        self.frames.append(data)
        if data != b"hold":
            self.peer.reply(data)

    def check_clocks(self):
        pass

    def end(self, close_code):
        self.ended.set_result(close_code)


@pytest.fixture
async def make_echo():
    async with AsyncExitStack() as stack:

        async def make(**settings):
            listening = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            address, tasks, monitor = listening.getsockname(), Tasks(), Monitor([SharedValue()], [])
            server = SimpleNamespace(address=address, sessions=[], monitor=monitor, health=Health("ok"))
            server.url, server.http_url = f"ws://127.0.0.1:{address[1]}/ws", f"http://127.0.0.1:{address[1]}"

            def open_session(*arguments):
                server.sessions.append(Echo(*arguments))
                return server.sessions[-1]

            server.reports = reports = Reports(lambda: server.health, monitor, dict, dict)
            chosen, keys = msgspec.convert(settings, Settings), Keys(SigningKey(bytes(32)))
            server.listener = Listener(chosen, open_session, reports, keys, monitor.own, tasks)
            await server.listener.start(listening)
            stack.push_async_callback(tasks.stop)
            stack.callback(server.listener.close)
            return server

        yield make


@pytest.fixture
async def echo(make_echo):
    return await make_echo()
