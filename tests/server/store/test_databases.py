"""Channels ignore the database number. Sites must not hear each other, and releases must."""

import msgpack
import pytest
import redis

from tests.server.wire import eventually, player

SHARED_CHANNEL = "sapper:to:all"
OLD_ROUND = {"name": "Old", "game": "ladder", "options": {}, "stake": 1, "status": "lost", "payout": 0}


@pytest.fixture
async def sites(make_server, redis_url):
    return await make_server(), await make_server(redis=f"{redis_url}?db=1")


async def listener(server):
    me = await player(server, name=f"At {server.url[-8:-3]}")
    await me.ask("feed")
    return me


async def names_heard_until_own(me):
    await me.start("cascade")
    names = set()
    while me.hello["player"]["name"] not in names:
        names |= {round["name"] for round in (await me.event("feed"))["rounds"]}
    return names - {me.hello["player"]["name"]}


async def test_a_site_does_not_hear_the_feed_of_another_database(sites):
    first, second = [await listener(site) for site in sites]
    assert [await names_heard_until_own(one) for one in (first, second, first)] == [set()] * 3


async def test_the_first_release_is_heard_and_told_only_on_its_own_database(sites, redis_url, db):
    """What such a worker does in Redis: it holds a lease, and listens on its inbox and the shared channel."""
    ours, theirs = [await listener(site) for site in sites]
    db.zadd("sapper:{workers}:leases", {"0123456789ab": db.time()[0] + 600})
    with (
        redis.Redis.from_url(redis_url, protocol=2) as raw,
        raw.pubsub(ignore_subscribe_messages=True) as old,
    ):
        old.subscribe("sapper:to:0123456789ab", SHARED_CHANNEL)
        await eventually(lambda: db.pubsub_numsub("sapper:to:0123456789ab")[0][1])
        db.publish(SHARED_CHANNEL, msgpack.packb(["Sample", {"rounds": [OLD_ROUND]}]))
        assert await names_heard_until_own(theirs) == set()
        assert await names_heard_until_own(ours) == {"Old"}
        told = [message["data"] for _ in range(9) if (message := old.get_message(timeout=0.01))]
    names = [round["name"] for data in told for round in msgpack.unpackb(data)[1]["rounds"]]
    assert names == ["Old", ours.hello["player"]["name"]]
