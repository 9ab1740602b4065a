"""Getting players into a round at a table."""

from tests.server.oracle import sha256
from tests.server.wire import COIN, player

TWO_SEEDS = f"{sha256('')}|{sha256('')}"


async def table_of(*servers, hello=None, game="pattern"):
    """One player on each server, in a round that has begun. The first server hosts the table."""
    players = [await player(server, name=f"P{number}", hello=hello) for number, server in enumerate(servers)]
    for one in players:
        await one.ask("sit", table="{t}", game=game)
    for one in players:
        await one.ask("enter", stake=COIN)
    return players


async def ended(one):
    event = await one.event("round")
    return event["round"]["status"], event["balance"]


def run_out_the_clock(host):
    """At the host's one table."""
    [hosted] = host.worker.tables.host.tables.values()
    hosted._queue(lambda: hosted._table.tick(hosted._table.deadline))


async def play_alone_twice(host, me):
    """Two rounds begin without the other seats, which makes them idle."""
    for _ in range(2):
        await me.ask("enter", stake=COIN)
        run_out_the_clock(host)
        run_out_the_clock(host)
        await me.event("round")
