"""A bare client, written from the protocol page alone, so that these tests don't lean on our own."""

import asyncio
import json
import urllib.error
import urllib.request

import msgpack
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

COIN = 1_000_000


class Wire:
    def __init__(self, socket, text):
        self.socket = socket
        self.text = text
        self.events = []

    async def send(self, value):
        await self.socket.send(json.dumps(value) if self.text else msgpack.packb(value))

    async def receive(self):
        data = await asyncio.wait_for(self.socket.recv(), 60)
        return json.loads(data) if isinstance(data, str) else msgpack.unpackb(data)

    async def reply(self):
        while isinstance(frame := await self.receive(), dict) and "event" in frame:
            self.events.append(frame)
        return frame

    async def frame(self, value):
        await self.send(value)
        return await self.reply()

    async def ask(self, op, **fields):
        reply = await self.frame({"op": op, **fields})
        assert reply["ok"], reply
        return reply

    async def refused(self, op, **fields):
        reply = await self.frame({"op": op, **fields})
        assert not reply["ok"], reply
        return reply["error"]["code"]

    async def event(self, name, where=lambda event: True):
        """The first such event that hasn't been taken yet."""
        while True:
            for event in self.events:
                if event["event"] == name and where(event):
                    self.events.remove(event)
                    return event
            self.events.append(await self.receive())

    async def close_code(self):
        try:
            while True:
                self.events.append(await self.receive())
        except ConnectionClosed:
            return self.socket.close_code

    async def start(self, game="pattern", stake=COIN, **options):
        return await self.ask("start", game=game, stake=stake, options=options)

    async def open_safely(self):
        """A pattern round with one safe reveal made. It may take a few rounds."""
        while True:
            await self.start(mines=1)
            reply = await self.ask("reveal", cell=0)
            if reply["round"]["status"] == "open":
                return reply

    async def statuses(self):
        return [round["status"] for round in (await self.ask("history", limit=100))["rounds"]]


async def dial(server, text=False, **options):
    return Wire(await connect(server.url, proxy=None, ping_interval=None, close_timeout=1, **options), text)


async def player(server, token=None, name=None, text=False, hello=None, **options):
    wire = await dial(server, text, **options)
    fields = {k: v for k, v in (("token", token), ("name", name)) if v}
    wire.hello = await wire.ask("hello", **fields, **hello or {})
    wire.token, wire.id = wire.hello["token"], wire.hello["player"]["id"]
    return wire


async def cut(server, me):
    """Drop the line, and wait until the server has let the wallet go."""
    me.socket.transport.abort()
    owners = server.worker.ownership.owners
    await eventually(lambda: not any(owner.endswith(me.hello["connection"]) for owner in owners))


async def get(server, path, context=None):
    def fetch():
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        try:
            with urllib.request.build_opener(*handlers).open(server.http_url + path, timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    return await asyncio.to_thread(fetch)


async def eventually(check):
    """Wait for something to come true. The limit only keeps a broken run from hanging."""
    async with asyncio.timeout(60):
        while True:
            result = check()
            if result := await result if asyncio.iscoroutine(result) else result:
                return result
            await asyncio.sleep(0.01)


START = {"op": "start", "game": "pattern", "stake": COIN}
BANK = {"op": "bank"}


def reveal(cell):
    return {"op": "reveal", "cell": cell}


async def metric(server, name):
    _, text = await get(server, "/metrics")
    return next((float(line.split()[-1]) for line in text.splitlines() if line.startswith(f"{name} ")), None)


async def health(server):
    return json.loads((await get(server, "/healthz"))[1])


async def health_becomes(server, status, cause=None):
    async def has_become():
        return await health(server) == {"status": status, **({"cause": cause} if cause else {})}

    await eventually(has_become)
