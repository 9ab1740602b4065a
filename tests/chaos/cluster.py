"""A real Redis Cluster on loopback: three primaries, and a replica of each."""

import asyncio
from contextlib import suppress

from tests.chaos.redis_process import RedisProcess
from tests.server.wire import eventually


def tell(node, *words):
    return node.client.execute_command("CLUSTER", *words)


class Cluster:
    async def build(self, stack, folder, *options):
        options = ("--cluster-enabled", "yes", "--cluster-allow-replica-migration", "no", *options)
        self.nodes = nodes = [
            stack.enter_context(RedisProcess(folder / str(number), *options)) for number in range(6)
        ]
        for node, slots in zip(nodes, [(0, 5460), (5461, 10922), (10923, 16383)], strict=False):
            tell(node, "ADDSLOTSRANGE", *slots)
        for number, node in enumerate(nodes):
            node.id = tell(node, "MYID")
            tell(node, "SET-CONFIG-EPOCH", number + 1)
        for node in nodes[1:]:
            tell(node, "MEET", "127.0.0.1", nodes[0].port)
        await eventually(lambda: all(other.id in tell(node, "NODES") for node in nodes for other in nodes))
        for primary in nodes[:3]:
            tell(self.partner(primary), "REPLICATE", primary.id)
        await eventually(self.is_settled)
        return self

    def is_settled(self):
        """Whether each primary has its replica, and all nodes agree on where the slots are."""
        return (
            sum(node.is_in_step() for node in self.nodes) == 3
            and all("cluster_state:ok" in tell(node, "INFO") for node in self.nodes)
            and all(tell(node, "NODES").count("slave") == 3 for node in self.nodes)
            and len({str([each[:2] + each[2][:2] for each in tell(node, "SLOTS")]) for node in self.nodes})
            == 1
        )

    def primaries(self):
        return [node for node in self.nodes if node.is_primary()]

    def partner(self, node):
        """A primary's replica, or a replica's primary."""
        return self.nodes[self.nodes.index(node) - 3]

    def neighbour(self, primary):
        primaries = self.primaries()
        return primaries[primaries.index(primary) - 1]

    def home(self, key):
        witness = self.primaries()[0]
        slot = tell(witness, "KEYSLOT", key)
        [port] = [owner[1] for first, last, owner, *_ in tell(witness, "SLOTS") if first <= slot <= last]
        return next(node for node in self.nodes if node.port == port)

    async def move(self, key, finish=True, pause=0.2):
        """Move a key's slot to its home's neighbour, a key at a time, as a resharding does."""
        source = self.home(key)
        slot, target = tell(source, "KEYSLOT", key), self.neighbour(source)
        tell(target, "SETSLOT", slot, "IMPORTING", source.id)
        tell(source, "SETSLOT", slot, "MIGRATING", target.id)
        while moving := tell(source, "GETKEYSINSLOT", slot, 1):
            source.client.migrate("127.0.0.1", target.port, moving, 0, 5000)
            await asyncio.sleep(pause)
        if finish:
            for node in dict.fromkeys([target, source, *self.primaries()]):
                tell(node, "SETSLOT", slot, "NODE", target.id)

    async def fail_over(self, primary):
        replica = self.partner(primary)
        # Redis gives an attempt up after 5 s, and the other primaries don't vote twice in quick succession.
        for _ in range(10):
            tell(replica, "FAILOVER")
            with suppress(TimeoutError):
                await asyncio.wait_for(eventually(replica.is_primary), 6)
                break
        await eventually(lambda: replica.is_primary() and self.is_settled())
