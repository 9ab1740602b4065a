"""Channels ignore the database number. Sites must not hear each other."""

import pytest

from tests.server.wire import player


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
