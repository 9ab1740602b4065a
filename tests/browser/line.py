"""What stands between a page and its server, to misbehave on request."""

import asyncio
import json
from contextlib import suppress
from urllib.parse import urlsplit


class Line:
    """A TCP proxy. Its address stays the same when another server takes the place of the first."""

    def __init__(self, server):
        self.server = server
        self._connections = {}
        self._sockets = set()

    async def __aenter__(self):
        self._listener = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        self.http_url = f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        self.cut()
        await asyncio.gather(*self._connections)

    def silence(self):
        """The open WebSockets carry nothing, not even their end. New ones work."""
        for task in self._sockets & self._connections.keys():
            self._connections[task][0].clear()

    def restore(self):
        for flowing, _ in self._connections.values():
            flowing.set()

    def cut(self):
        """The open connections break, with no goodbye, and what they held back is lost."""
        for _, writers in self._connections.values():
            for writer in writers:
                writer.transport.abort()
        self.restore()

    async def _connect(self, from_page, to_page):
        task = asyncio.current_task()
        flowing, writers = self._connections[task] = asyncio.Event(), [to_page]
        flowing.set()

        async def carry(reader, writer):
            with suppress(OSError):
                while data := await reader.read(1 << 16):
                    if data.startswith(b"GET /ws "):
                        self._sockets.add(task)
                    await flowing.wait()
                    writer.write(data)
            await flowing.wait()
            writer.close()

        with suppress(OSError):
            from_server, to_server = await asyncio.open_connection(
                "127.0.0.1", urlsplit(self.server.http_url).port
            )
            writers.append(to_server)
            await asyncio.gather(carry(from_page, to_server), carry(from_server, to_page))
        to_page.close()
        del self._connections[task]


class Relay:
    """Sees each message, to change replies or hold them back."""

    def __init__(self):
        self.requests = []
        self.change = lambda reply: None
        # A request that it has an answer for never reaches the server.
        self.answer = lambda request: None
        # Replies are held back from the moment that this op is sent.
        self.hold_at = None
        self._held = None

    def connect(self, page_side):
        self._page_side, server_side = page_side, page_side.connect_to_server()

        def up(frame):
            self.requests.append(request := json.loads(frame))
            if request["op"] == self.hold_at:
                self.hold_at, self._held = None, []
            if answer := self.answer(request):
                page_side.send(json.dumps({"id": request["id"], **answer}))
            else:
                server_side.send(frame)

        def down(frame):
            reply = json.loads(frame)
            self.change(reply)
            if self._held is None:
                page_side.send(json.dumps(reply))
            else:
                self._held.append(reply)

        page_side.on_message(up)
        server_side.on_message(down)

    def release(self):
        held, self._held = self._held, None
        for reply in held:
            self._page_side.send(json.dumps(reply))

    def drop(self):
        """The replies that were held back are lost."""
        self._held = None

    def sent(self, *ops):
        return [request for request in self.requests if request["op"] in ops]

    def moves(self):
        return [request["op"] for request in self.sent("start", "enter", "move", "bank")]
