"""Three ways to deploy Sapper, each with the faults that it can have.

A fault is a method that takes a number that picks its victim, and a time. It returns once its cause is gone.
"""

import asyncio
import os
import signal
from collections import deque
from contextlib import closing

import redis

from sapper.commands.local_server import LocalServer
from sapper_server.store.private.launch import running_url
from tests.chaos.cluster import Cluster
from tests.chaos.proxy import Proxy
from tests.chaos.redis_process import RedisProcess, free_port, hidden
from tests.server.commands import full_disk, watchdog_of, workers_of
from tests.server.wire import eventually

LEASE_SECONDS = 1.5
# Short enough that some outages are only a delay, and others are not.
SETTINGS = {
    "lease_seconds": LEASE_SECONDS,
    "patience_seconds": 2,
    "turn_seconds": 1,
    "durable": "true",
    "limits_ledger_entries": 10**9,
}


def pick(things, number):
    return things[number % len(things)]


async def pause(process, seconds):
    process.send_signal(signal.SIGSTOP)
    try:
        await asyncio.sleep(seconds)
    finally:
        process.send_signal(signal.SIGCONT)


async def crash(node, seconds):
    node.kill()
    await asyncio.sleep(seconds / 4)
    await asyncio.to_thread(node.start)


class Rig:
    """A subclass has `build`, `url` for its store, and `clients` for each of its primaries."""

    # The faults after which the store may have gone back, so that a waiting round is ended.
    MAY_GO_BACK = ()

    FAULTS = ("kill_server", "restart_server", "pause_server", "damage_board", "withdraw_right")

    async def serve(self, stack, count, *flags, **settings):
        self._flags = [str(flag) for flag in flags]
        self._env = {f"SAPPER_{name.upper()}": str(value) for name, value in (SETTINGS | settings).items()}
        # With no other to be found, a private Redis is the one that Sapper fetches.
        self._env["PATH"] = ""
        self._ports, self.servers, self.alarms = [free_port() for _ in range(count)], [None] * count, []
        for which in range(count):
            stack.push_async_callback(self._stop, which)
            await self._start(which)

    async def _start(self, which):
        server = LocalServer("--port", str(self._ports[which]), *self._flags, env=self._env)
        server.log = deque()
        self.servers[which] = await asyncio.to_thread(server.__enter__)

    async def _stop(self, which):
        server, self.servers[which] = self.servers[which], None
        if server:
            await asyncio.to_thread(server.__exit__)
            self.alarms += [
                line
                for line in server.log
                if '"level": "error"' in line or "lost data" in line or line[0] != "{"
            ]

    async def kill_server(self, number, _):
        # Its workers too.
        os.killpg(pick(self.servers, number).process.pid, signal.SIGKILL)
        await self.restart_server(number, _)

    async def restart_server(self, number, _):
        await self._stop(number % len(self.servers))
        await self._start(number % len(self.servers))

    async def pause_server(self, number, seconds):
        await pause(pick(self.servers, number).process, seconds)

    async def damage_board(self, number, seconds):
        def boards_in_play():
            return [(client, key) for client in self.clients() for key in client.eval(_OPEN_BOARDS, 0)]

        with hidden(*pick(await eventually(boards_in_play), number)):
            await asyncio.sleep(seconds)

    async def withdraw_right(self, number, seconds):
        client, command = pick(self.clients(), number // 5), pick(_RIGHTS, number)
        client.execute_command("ACL", "SETUSER", "default", f"-{command}")
        await asyncio.sleep(seconds)
        client.execute_command("ACL", "SETUSER", "default", "+@all")


_RIGHTS = ["evalsha", "hset", "rpush", "hmget", "publish"]
_OPEN_BOARDS = """
local open = {}
for _, key in ipairs(redis.call('KEYS', 'sapper:board:*')) do
  if redis.call('TTL', key) > 60 then open[#open + 1] = key end
end
return open
"""


class Replicated(Rig):
    """Two servers, and a primary with a replica behind one address, which is a relay."""

    FAULTS = (*Rig.FAULTS, "kill_redis", "pause_redis", "cut_connections", "lose_reply", "fail_over")
    MAY_GO_BACK = ("kill_redis", "fail_over")

    async def build(self, stack, folder):
        self._primary, self._replica = (stack.enter_context(RedisProcess(folder / name)) for name in "ab")
        await self._replica.follow(self._primary)
        self._proxy = await stack.enter_async_context(Proxy(self._primary.url))
        await self.serve(stack, 2, "--redis", self._proxy.url)

    @property
    def url(self):
        return self._primary.url

    def clients(self):
        return [self._primary.client]

    async def kill_redis(self, _, seconds):
        await crash(self._primary, seconds)
        # Its first replica gives it another replication id, and so another era.
        await eventually(lambda: self._primary.client.info()["repl_backlog_active"])

    async def pause_redis(self, _, seconds):
        await pause(self._primary.process, seconds)

    async def cut_connections(self, *_):
        self._proxy.cut()

    async def lose_reply(self, number, _):
        self._proxy.lose_reply_to(pick([b'["stake"', b'["end"'], number))

    async def fail_over(self, _, seconds):
        await self._primary.hand_over(self._replica)
        self._primary, self._replica = self._replica, self._primary
        await asyncio.sleep(seconds)
        self._proxy.point_at(self._primary.url)


class Private(Rig):
    """One server with two workers, and its private Redis."""

    FAULTS = (*Rig.FAULTS, "fill_disk", "kill_redis", "kill_worker", "stop_worker", "kill_everything")

    async def build(self, stack, folder):
        await self.serve(stack, 1, "--data-dir", folder, "--workers", 2)
        self.url = running_url(folder)
        self._client = stack.enter_context(
            closing(redis.Redis.from_url(self.url, decode_responses=True, protocol=2))
        )

    def clients(self):
        return [self._client]

    async def pause_server(self, _, seconds):
        group = self.servers[0].process.pid
        os.killpg(group, signal.SIGSTOP)
        try:
            await asyncio.sleep(seconds)
        finally:
            os.killpg(group, signal.SIGCONT)

    async def fill_disk(self, _, seconds):
        with full_disk(self.servers[0]):
            await asyncio.sleep(seconds)

    async def kill_redis(self, *_):
        watchdog_of(self.servers[0]).children()[0].kill()

    async def kill_everything(self, number, _):
        os.killpg(watchdog_of(self.servers[0]).pid, signal.SIGKILL)
        await self.kill_server(number, _)

    async def kill_worker(self, number, _):
        pick(workers_of(self.servers[0]), number).kill()

    async def stop_worker(self, number, _):
        pick(workers_of(self.servers[0]), number).suspend()


class Clustered(Rig):
    """Two servers with `replicas = 1`, on a cluster."""

    FAULTS = (*Rig.FAULTS, "reshard", "fail_over", "kill_node")
    MAY_GO_BACK = ("reshard", "fail_over", "kill_node")

    async def build(self, stack, folder):
        self._cluster = await Cluster().build(stack, folder)
        self.url = self._cluster.nodes[0].url
        await self.serve(stack, 2, "--redis", self.url, replicas=1)

    def clients(self):
        return [node.client for node in self._cluster.primaries()]

    async def reshard(self, number, seconds):
        """Move the slots of two wallets with open rounds, and that of the leases or of the index."""
        await eventually(self._cluster.is_settled)
        wallets = [f"{{{pick(self.holders, number + step).id}}}" for step in range(2)]
        for key in [*wallets, pick(["{workers}", "sapper:wallets"], number)]:
            await self._cluster.move(key, pause=seconds / 10)
            await eventually(self._cluster.is_settled)

    async def fail_over(self, number, _):
        await eventually(self._cluster.is_settled)
        await self._cluster.fail_over(pick(self._cluster.primaries(), number))

    async def kill_node(self, number, seconds):
        await crash(pick(self._cluster.nodes, number), seconds)
        await eventually(self._cluster.is_settled)


RIGS = {"replicated": Replicated, "private": Private, "cluster": Clustered}
