"""A relay in front of Redis that misbehaves on request."""

import asyncio
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from hiredis import Reader, pack_command
from redis.crc import key_slot


class Proxy:
    def __init__(self, redis_url):
        self.point_at(redis_url)
        self._writers = set()
        self._relays = set()
        self._lose = self._delay = None
        self._held = []
        self.down = False
        # While set, every command that holds this has its connection broken.
        self.refuse = None
        # While set, it refuses a script whose keys would lie on several shards.
        self.shards = False
        self.lost_replies = self.refused = 0

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = f"redis://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def point_at(self, redis_url):
        """As a change of DNS does: connections that are open stay where they are."""
        self._target = urlsplit(redis_url)

    def cut(self):
        """Break every connection."""
        for writer in self._writers:
            writer.transport.abort()

    def lose_reply_to(self, marker):
        """Let the next command that holds `marker` run, and break its connection in place of the reply."""
        self._lose = marker

    def delay(self, marker):
        """Break the connection of the next command that holds `marker`, and keep the command for later."""
        self._delay = marker

    async def deliver_late(self):
        """Run the commands that were kept, and say how many there were."""
        held, self._held = self._held, []
        for command in held:
            reader, writer = await self._dial()
            writer.write(command)
            assert not (await reader.read(100)).startswith(b"-")
            writer.close()
        return len(held)

    def _sharded(self, parser, data):
        parser.feed(data)
        while command := parser.gets():
            keys = command[3 : 3 + int(command[2])] if command[0].startswith(b"EVAL") else []
            if len(set(map(key_slot, keys))) > 1:
                self.refused += 1
                command = ["EVAL", "return redis.error_reply('CROSSSLOT Keys in request do not match')", 0]
            yield pack_command(tuple(command))

    def _dial(self):
        if self._target.scheme == "unix":
            return asyncio.open_unix_connection(unquote(self._target.path))
        return asyncio.open_connection(self._target.hostname, self._target.port)

    async def _relay(self, from_client, to_client):
        self._relays.add(asyncio.current_task())
        writers, doomed, parser = {to_client}, False, Reader()

        async def commands():
            nonlocal doomed
            while data := await from_client.read(1 << 20):
                if self._delay and self._delay in data:
                    self._delay = None
                    self._held.append(data)
                    break
                if self.refuse and self.refuse in data:
                    self.refused += 1
                    break
                if self._lose and self._lose in data:
                    self._lose, doomed = None, True
                to_redis.write(b"".join(self._sharded(parser, data)) if self.shards else data)

        async def replies():
            while (data := await from_redis.read(1 << 20)) and not doomed:
                to_client.write(data)
            self.lost_replies += doomed

        with suppress(OSError):
            if not self.down:
                self._writers.add(to_client)
                from_redis, to_redis = await self._dial()
                writers.add(to_redis)
                both = [asyncio.create_task(commands()), asyncio.create_task(replies())]
                await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
                for task in both:
                    task.cancel()
                await asyncio.gather(*both, return_exceptions=True)
        for writer in writers:
            writer.transport.abort()
        self._writers -= writers
        self._relays.discard(asyncio.current_task())
