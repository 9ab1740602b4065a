"""Seats that are late, and seats that let rounds pass."""

import asyncio

import pytest

from sapper_server.store.books.reconcile import reconcile
from sapper_server.tables.messages import Enter, Unseated
from tests.server.oracle import MINE, ONE_REVEAL, rigged, sha256
from tests.server.seating import play_alone_twice, run_out_the_clock
from tests.server.tables.test_rules import code, enter, seated, show
from tests.server.wire import COIN, player


def marked(table, mark):
    return "".join(seat["id"] for seat in show(table, 0)["seats"] if seat.get(mark))


def test_a_seat_is_late_only_if_the_clock_chose_for_it():
    table, a, b, c, d, _ = seated("abcde", entrants="abcd")
    table.tick(10)
    assert marked(table, "late") == "e"
    table.tick(20)
    assert marked(table, "late") == "ae"
    table.move(b, 0, 20)
    table.decide(b, True, 20)
    table.decide(c, False, 20)
    table.tick(30)
    assert (marked(table, "late"), b.outcome.status, d.outcome.status) == ("ade", "banked", "banked")
    table.move(c, MINE, 30)
    enter(table, [a])
    assert marked(table, "late") == "de"


def test_a_seat_that_has_let_two_rounds_pass_is_not_waited_for_until_it_asks():
    table, a, b = seated("ab", entrants="a")

    def play_alone():
        """Returns whether the round waited for its deadline."""
        waited = table.phase == "staking"
        table.tick(10 * waited)
        table.move(a, MINE, 10)
        marks = marked(table, "idle"), marked(table, "late")
        enter(table, [a])
        return waited, *marks

    assert [play_alone() for _ in range(3)] == [(True, "", "b"), (True, "b", "b"), (False, "b", "")]
    assert (code(table.decide, b, True, 0), table.must_give_way(0)) == ("not_your_turn", None)
    table.decide(b, False, 0)
    assert [play_alone() for _ in range(3)] == [(False, "", ""), (True, "", "b"), (True, "b", "b")]


def test_only_rounds_in_a_row_count_and_the_longest_idle_gives_way():
    table, a, b, *others = seated("abcdefgh", entrants="")
    for absent, gives_way in (([a], None), ([b], None), ([a, b], b), ([a, b], b), ([a], a)):
        enter(table, [seat for seat in (*others, a, b) if seat not in absent])
        table.tick(10)
        assert table.must_give_way(0) is gives_way
        table.call_off("server_fault", 0)


def test_a_full_table_at_which_nobody_plays_frees_its_seats():
    table, a, b, *_ = seated("abcdefgh", entrants="")
    assert (table.must_give_way(29), table.must_give_way(30)) == (None, a)
    table.leave(a, "expired", 30)
    table.sit("newcomer", "", 30)
    assert table.must_give_way(30) is b
    table.enter(b, COIN, "", "b", 30)
    assert table.must_give_way(39) is None


@pytest.fixture
async def crowded(make_server):
    """The host with one player, and another server with seven idle seats."""
    host, other = await make_server(seeds=rigged(sha256(""))), await make_server()
    me, idlers = await player(host), [await player(other) for _ in range(7)]
    for one in (me, *idlers):
        await one.ask("sit", table="t")
    assert await (await player(host)).refused("sit", table="t") == "table_full"
    await play_alone_twice(host, me)
    yield host, me, other, idlers
    assert (await reconcile(other.worker.store)).differences == {}


async def test_a_newcomer_takes_an_idle_seat_and_its_player_is_told(crowded):
    _, me, server, (hurried, awake, asleep, *_) = crowded
    begun = (await me.ask("enter", stake=COIN))["table"]
    assert begun["phase"] == "picking"
    await hurried.event("table", lambda event: event["table"]["seats"] == begun["seats"])
    assert await hurried.refused("enter", stake=COIN) == "not_your_turn"
    await awake.ask("stay")
    newcomer = await player(server)
    seats = (await newcomer.ask("sit", table="t"))["table"]["seats"]
    assert [seat["id"] for seat in seats if not seat.get("idle")] == [
        me.id,
        hurried.id,
        awake.id,
        newcomer.id,
    ]
    assert await asleep.event("table_closed") == {"event": "table_closed", "name": "t", "reason": "idle"}
    assert len((await asleep.ask("watch", table="t"))["table"]["seats"]) == 8


async def test_an_entry_that_crosses_the_loss_of_its_seat_cancels_no_board(crowded):
    host, me, server, (asleep, *_) = crowded
    bus, tables, held = server.worker.store.bus, server.worker.tables, []
    bus.on(Unseated, held.append)
    await (await player(server)).ask("sit", table="t")
    await me.ask("enter", stake=COIN)
    send = bus.send

    def hear_as_the_entry_leaves(worker, message):
        send(worker, message)
        if isinstance(getattr(message, "move", None), Enter):
            asyncio.get_running_loop().call_soon(tables._unseated, held[0])

    bus.send = hear_as_the_entry_leaves
    assert await asleep.refused("enter", stake=COIN) == "no_table"
    assert (await asleep.ask("balance"))["balance"] == 1000 * COIN
    await asleep.event("table_closed")
    run_out_the_clock(host)
    await me.ask("reveal", cell=0)
    assert (await me.ask("bank"))["round"]["payout"] == ONE_REVEAL
