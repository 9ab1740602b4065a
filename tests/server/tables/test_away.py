"""Seats whose lines drop, and every other way of leaving."""

import pytest

from sapper_server.store.books.reconcile import reconcile
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.seating import TWO_SEEDS, ended, run_out_the_clock, table_of
from tests.server.wire import COIN, eventually, player

RESUME = {"resume": True}


@pytest.fixture
async def pair(make_server):
    servers = await make_server(seeds=rigged(TWO_SEEDS), turn_seconds=100), await make_server()
    yield servers
    assert (await reconcile(servers[0].worker.store)).differences == {}


async def drop(leaver, witness):
    leaver.socket.transport.abort()
    await witness.event("table", lambda event: any(seat.get("away") for seat in event["table"]["seats"]))


async def balance_in_store(server, one):
    return (await server.worker.store.wallets.find(one.token)).balance


@pytest.mark.parametrize("where", [0, 1])
async def test_a_seat_whose_line_drops_is_kept_and_plays_on_from_any_server(pair, where):
    a, b = await table_of(*pair)
    await a.ask("reveal", cell=0)
    await a.ask("stay")
    await drop(b, a)
    back = await player(pair[where], b.token, hello=RESUME)
    table = back.hello["table"]
    assert (table["phase"], table["revealed"], "round" in back.hello) == ("deciding", [0], False)
    assert [seat.get("away") for seat in table["seats"]] == [None, None]
    assert (await back.ask("sit", table="{t}"))["table"]["seats"] == table["seats"]
    await back.ask("stay")
    assert (await back.ask("reveal", cell=MINE))["round"]["status"] == "lost"


async def test_a_second_tab_takes_the_seat_over(pair):
    a, b = await table_of(*pair)
    newer = await player(pair[1], a.token, hello=RESUME)
    assert (newer.hello["table"]["picker"], await a.close_code()) == (a.id, 4001)
    await newer.ask("reveal", cell=MINE)
    assert await ended(b) == ("lost", 999 * COIN)


async def test_a_seat_that_misses_its_deadline_is_banked_and_paid_in_its_absence(pair):
    a, b = await table_of(*pair)
    await a.ask("reveal", cell=0)
    await a.ask("stay")
    await drop(b, a)
    await eventually(lambda: not pair[1].worker.ownership.owners)
    run_out_the_clock(pair[0])

    async def is_paid():
        return await balance_in_store(pair[0], b) == 999 * COIN + ONE_REVEAL

    await eventually(is_paid)
    assert [seat["id"] for seat in (await a.ask("reveal", cell=1))["table"]["seats"]] == [a.id]


async def test_dropping_escapes_no_mine(pair):
    a, b = await table_of(*pair)
    await drop(b, a)
    await a.ask("reveal", cell=MINE)
    back = await player(pair[1], b.token, hello=RESUME)
    assert (back.hello["balance"], await back.statuses()) == (999 * COIN, ["lost"])


async def test_a_round_does_not_begin_with_an_entrant_who_is_away(pair):
    a, b = await player(pair[0]), await player(pair[1])
    for one in (a, b):
        await one.ask("sit", table="t", game="dice")
    await b.ask("enter", stake=COIN)
    await drop(b, a)
    assert (await a.ask("enter", stake=COIN))["table"]["last"] is None
    run_out_the_clock(pair[0])
    await a.event("round")
    back = await player(pair[1], b.token, hello=RESUME)
    assert (back.hello["balance"], await back.statuses()) == (1000 * COIN, ["withdrawn"])


@pytest.mark.parametrize("way", ["closing", "on_drop", "a plain hello"])
async def test_leaving_in_any_way_is_standing_up_and_play_goes_on(pair, way):
    a, b = await table_of(*pair, hello={"on_drop": "forfeit"} if way == "on_drop" else None)
    await a.ask("reveal", cell=0)
    if way == "closing":
        await b.socket.close()
    elif way == "on_drop":
        b.socket.transport.abort()
    else:
        assert (await player(pair[0], b.token)).hello["round"]["status"] == "banked"
    await a.event("table", lambda event: event["table"]["revealed"] and len(event["table"]["seats"]) == 1)
    back = await player(pair[0], b.token)
    [stored] = (await back.ask("history"))["rounds"]
    assert (back.hello["balance"], "proof" in stored) == (999 * COIN + ONE_REVEAL, False)
    await a.ask("stay")
    assert (await a.ask("reveal", cell=1))["table"]["revealed"] == [0, 1]


async def test_a_seat_outlives_the_server_of_its_player(pair):
    a, b = await table_of(*pair)
    await a.ask("reveal", cell=0)
    await pair[1].stop()
    assert (await player(pair[0], b.token, hello=RESUME)).hello["table"]["revealed"] == [0]
