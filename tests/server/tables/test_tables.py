"""Tables over real sockets, with seats on two servers."""

import asyncio
import json
import re
from urllib.parse import urlsplit

import pytest

from sapper_server.store.books.reconcile import reconcile
from sapper_server.tables.messages import Answer, Update
from tests.chaos.proxy import Proxy
from tests.engine.play import check_round
from tests.server.oracle import MINE, ONE_REVEAL, mines_of, rigged, seeds_where
from tests.server.seating import TWO_SEEDS, ended, table_of
from tests.server.wire import COIN, eventually, get, player, reveal


@pytest.fixture
async def pair(make_server):
    servers = await make_server(seeds=rigged(TWO_SEEDS)), await make_server()
    yield servers
    assert (await reconcile(servers[1].worker.store)).differences == {}


async def test_players_on_two_servers_share_a_board(pair):
    a, b = await table_of(*pair)
    watcher = await player(pair[1], text=True)
    assert (await watcher.ask("watch", table="{t}"))["table"]["picker"] == a.id
    assert await b.refused("reveal", cell=0) == await b.refused("bank") == "not_your_turn"
    assert (
        await b.refused("start", game="pattern", stake=COIN)
        == await b.refused("sit", table="x")
        == "at_table"
    )
    assert await watcher.refused("enter", stake=COIN) == "no_table"
    assert (await b.ask("odds"))["odds"][0]["quote"] == ONE_REVEAL

    await a.ask("reveal", cell=0)
    await b.ask("stay")
    banked = await a.ask("bank")
    assert (banked["round"]["status"], banked["balance"]) == ("banked", 999 * COIN + ONE_REVEAL)
    assert not {"proof", "mines"} & {*banked["round"], *(await a.ask("history"))["rounds"][0]}

    lost = await b.ask("reveal", cell=MINE)
    assert (lost["round"]["status"], lost["balance"]) == ("lost", 999 * COIN)
    last = (await watcher.event("table", lambda event: event["table"]["last"]))["table"]["last"]
    assert last["mines"] == mines_of(last["proof"]["server_seed"], TWO_SEEDS)
    for one, payout in ((a, ONE_REVEAL), (b, 0)):
        [stored] = (await one.ask("history"))["rounds"]
        assert (stored["proof"], check_round(stored).payout) == (last["proof"], payout)


async def test_the_lobby_lists_tables_and_empty_ones_go_away(pair, db):
    a, b = await table_of(*pair)
    listing = {
        "name": "{t}",
        "game": "pattern",
        "options": {"mines": 3},
        "players": 2,
        "capacity": 8,
        "watchers": 0,
    }
    assert (await a.ask("tables"))["tables"] == [listing]
    for one in (a, b):
        stood = await one.ask("stand")
        assert (stood["round"]["status"], stood["balance"]) == ("withdrawn", 1000 * COIN)
    await eventually(lambda: not db.keys("*:tables") and not pair[0].worker.tables.host.tables)
    assert (await b.ask("tables"))["tables"] == []
    await eventually(lambda: all(db.ttl(key) <= 60 for key in db.keys("sapper:board:*")))
    assert (await b.ask("sit", table="{t}", game="classic"))["table"]["game"] == "classic"


async def test_bad_requests_at_a_table_cost_nothing(make_server):
    server = await make_server(limits={"tables": 1, "watchers": 1})
    a, b, c = [await player(server) for _ in range(3)]
    assert await a.refused("sit", table="t", game="nothing") == "unknown_game"
    assert await a.refused("sit", table="t", options={"mines": 13}) == "bad_option"
    assert await a.refused("sit", table=" ") == "bad_request"
    assert await a.refused("watch", table="t", create=False) == "no_table"
    assert ((await a.ask("tables"))["tables"], server.worker.tables.host.tables) == ([], {})
    await a.ask("sit", table="t")
    assert await b.refused("watch", table="u", create=False) == "no_table"
    await b.ask("watch", table="t", game="only for a new table", create=False)
    assert await c.refused("watch", table="t") == await c.refused("sit", table="u") == "table_full"
    assert await a.refused("enter", stake=1) == "bad_stake"
    assert await a.refused("enter", stake=1001 * COIN) == "insufficient_funds"
    assert await a.refused("enter", stake=COIN, commitment="old") == "stale_commitment"
    assert (await a.ask("enter", stake=COIN))["balance"] == 999 * COIN
    assert await a.refused("enter", stake=COIN) == "round_open"
    assert await a.refused("refill") == "cannot_refill"
    assert (await b.start())["balance"] == 999 * COIN


async def test_deadlines_run_by_themselves(make_server):
    me = await player(await make_server(turn_seconds=0.1))
    await me.ask("sit", table="t")
    await me.ask("enter", stake=COIN)
    assert await ended(me) == ("withdrawn", 1000 * COIN)


async def test_a_stopping_owner_banks_every_seat(pair):
    a, b = await table_of(*pair)
    await a.ask("reveal", cell=0)
    await pair[0].stop()
    assert await ended(b) == ("banked", 999 * COIN + ONE_REVEAL)
    assert (await b.event("table_closed"))["name"] == "{t}"
    assert await (await player(pair[1], a.token)).statuses() == ["banked"]
    assert (await b.ask("sit", table="{t}"))["table"]["phase"] == "staking"


async def test_sitting_down_as_the_owner_stops_opens_the_table_anew(pair):
    a, b = await player(pair[0]), await player(pair[1])
    await a.ask("sit", table="t")
    # A client that is slow to say goodbye keeps the owner stopping for a while.
    a.socket.transport.pause_reading()
    stopping = asyncio.create_task(pair[0].stop())
    await eventually(lambda: pair[0].worker.health().status == "stopping")
    assert [seat["id"] for seat in (await b.ask("sit", table="t"))["table"]["seats"]] == [b.id]
    await stopping


async def test_a_killed_owner_leaves_each_seat_what_it_could_have_banked(serve, make_server, redis_url):
    owner, other = await serve("--redis", redis_url, turn_seconds=100), await make_server(lease_seconds=2)
    a, b = await table_of(owner, other)
    while "round" in await a.ask("reveal", cell=0):
        await b.event("round")
        await b.ask("enter", stake=COIN)
        await a.ask("enter", stake=COIN)
        a, b = b, a
    [here] = [one for one in (a, b) if one.socket.remote_address[1] == urlsplit(other.url).port]
    owner.process.kill()
    assert (await here.event("round", lambda event: event["round"]["status"] != "lost"))["round"][
        "payout"
    ] == ONE_REVEAL
    back = await player(other, (b if here is a else a).token, hello={"resume": True})
    assert check_round((await back.ask("history"))["rounds"][0]).payout == ONE_REVEAL


async def test_a_mine_that_was_recorded_is_charged_to_a_seat_whose_server_never_heard(make_server, redis_url):
    async with Proxy(redis_url) as proxy:
        owner = await make_server(seeds=rigged(TWO_SEEDS), lease_seconds=2)
        cut_off = await make_server(redis=proxy.url, lease_seconds=2, shutdown_seconds=0.1)
        a, b = await table_of(owner, cut_off)
        proxy.down = True
        proxy.cut()
        await a.ask("reveal", cell=MINE)
        back = await player(owner, b.token)
        assert (back.hello["balance"], await back.statuses()) == (999 * COIN, ["lost"])
        await cut_off.stop()


async def test_an_owner_that_was_away_cannot_play_on_a_closed_board(make_server, redis_url):
    async with Proxy(redis_url) as proxy:
        owner = await make_server(
            redis=proxy.url, seeds=rigged(TWO_SEEDS), lease_seconds=2, patience_seconds=60
        )
        a, b = await table_of(owner, await make_server(lease_seconds=2))
        proxy.down = True
        proxy.cut()
        await a.send(reveal(MINE))
        assert await ended(b) == ("voided", 1000 * COIN)
        proxy.down = False
        back = await player(owner, a.token)
        assert (back.hello["balance"], await back.statuses()) == (1000 * COIN, ["voided"])
        await owner.stop()


async def test_an_outage_for_all_refunds_no_recorded_or_waiting_loss(make_server, redis_url):
    async with Proxy(redis_url) as proxy:
        quick = {"redis": proxy.url, "lease_seconds": 2, "patience_seconds": 60}
        servers = await make_server(seeds=rigged(TWO_SEEDS), **quick), await make_server(**quick)
        a, b = await table_of(*servers)
        await eventually(lambda: all(server.worker.heartbeat.is_steady for server in servers))
        proxy.down = True
        proxy.cut()
        await a.send(reveal(MINE))
        await eventually(lambda: all(server.worker.heartbeat.silence > 2 for server in servers))
        proxy.down = False
        assert await ended(a) == await ended(b) == ("lost", 999 * COIN)
        for server in servers:
            await server.stop()


async def test_a_board_that_was_closed_behind_its_owner_is_not_played_on(pair, db):
    def close_the_board():
        [key] = [key for key in db.keys("sapper:board:*") if db.hget(key, "closed") == "0"]
        db.hset(key, "closed", 1)

    a, b = await table_of(*pair)
    close_the_board()
    assert (await a.ask("reveal", cell=0))["table"]["revealed"] == []
    assert await ended(a) == await ended(b) == ("voided", 1000 * COIN)
    await a.ask("enter", stake=COIN)
    close_the_board()
    assert (await b.ask("enter", stake=COIN))["table"]["round"] is None
    assert await ended(a) == await ended(b) == ("voided", 1000 * COIN)


async def test_a_seat_is_told_nothing_of_its_payout_before_redis_has_it(make_server, redis_url):
    async with Proxy(redis_url) as proxy:
        owner, other = await make_server(seeds=rigged(TWO_SEEDS)), await make_server(redis=proxy.url)
        a, b = await table_of(owner, other)
        await a.ask("reveal", cell=0)
        await b.ask("bank")
        proxy.refuse = b'["end"'
        await a.ask("bank")
        await eventually(lambda: proxy.refused)
        asking = asyncio.create_task(b.ask("balance"))
        tries = proxy.refused
        await eventually(lambda: proxy.refused >= tries + 2)
        assert not asking.done()
        proxy.refuse = None
        assert (await asking)["balance"] == 999 * COIN + ONE_REVEAL
        assert "round" not in await b.ask("enter", stake=COIN)
        assert await b.refused("reveal", cell=2**64 - 1) == "bad_cell"
        await other.stop()


@pytest.mark.parametrize(("cell", "status", "payout"), [(0, "banked", ONE_REVEAL), (MINE, "lost", 0)])
async def test_an_entry_that_was_played_is_not_refused_though_its_answer_was_lost(
    make_server, cell, status, payout
):
    owner, other = await make_server(seeds=rigged(TWO_SEEDS)), await make_server(patience_seconds=60)
    a, b = await player(owner), await player(other)
    for one in (a, b):
        await one.ask("sit", table="t")
    other.worker.store.bus.on(Answer, lambda _: None)
    await a.ask("enter", stake=COIN)
    await b.send({"op": "enter", "stake": COIN})
    await a.event("table", lambda event: event["table"]["phase"] == "picking")
    await a.ask("reveal", cell=cell)
    await owner.stop()
    reply = await b.reply()
    assert reply["ok"], reply
    assert (reply["round"]["status"], reply["balance"]) == (status, 999 * COIN + payout)
    await b.event("table_closed")


async def test_a_welcome_that_came_without_its_table_is_asked_for_again(pair):
    a, b = await player(pair[0]), await player(pair[1])
    await a.ask("sit", table="t")
    bus, tables = pair[1].worker.store.bus, pair[1].worker.tables
    bus.on(Update, lambda _: bus.on(Update, tables._update))
    assert [seat["id"] for seat in (await b.ask("sit", table="t"))["table"]["seats"]] == [a.id, b.id]


async def test_an_entry_that_never_arrived_is_voided_and_the_board_stays_secret(make_server, redis_url):
    async with Proxy(redis_url) as proxy:
        owner, other = await make_server(), await make_server(redis=proxy.url, patience_seconds=1)
        a, b = await player(owner), await player(other)
        for one in (a, b):
            await one.ask("sit", table="t")
        proxy.delay(b"Enter")
        assert await b.refused("enter", stake=COIN) == "unavailable"
        [entry] = (await (await player(owner, b.token)).ask("history"))["rounds"]
        assert (entry["status"], "proof" in entry) == ("voided", False)
        assert (await a.ask("enter", stake=COIN))["balance"] == 999 * COIN
        await other.stop()


async def test_a_seat_that_was_dropped_in_its_servers_absence_is_told(make_server, redis_url):
    async with Proxy(redis_url) as proxy:
        owner, other = await make_server(lease_seconds=1), await make_server(redis=proxy.url, lease_seconds=1)
        a, b = await player(owner), await player(other)
        for one in (a, b):
            await one.ask("sit", table="t")
        proxy.down = True
        proxy.cut()
        await a.event("table", lambda event: len(event["table"]["seats"]) == 1)
        proxy.down = False
        await b.event("table_closed")
        assert len((await b.ask("sit", table="t"))["table"]["seats"]) == 2
        await other.stop()


async def test_two_hidden_boards_look_the_same_to_all_outside_the_round(make_server, db):
    async def all_that_is_told(board):
        db.flushall()
        server = await make_server(seeds=seeds_where(lambda mines: mines == board, TWO_SEEDS))
        watcher = await player(server)
        await watcher.frame([{"op": "watch", "table": "{t}"}, {"op": "feed"}])
        banker, stayer = await table_of(server, server)
        await banker.ask("reveal", cell=0)
        await stayer.ask("stay")
        told = [await banker.ask("bank")]
        await stayer.ask("reveal", cell=1)
        told.append(await watcher.event("feed"))
        for one in (banker, watcher):
            told.append(await one.event("table", lambda event: event["table"]["revealed"] == [0, 1]))
            told += await one.frame(
                [{"op": op} for op in ("history", "tables", "leaderboard", "odds", "balance")]
            )
            told.append(one.events)
        told.append(json.loads((await get(server, "/status"))[1])["games"])
        told.append(
            [line for line in (await get(server, "/metrics"))[1].splitlines() if "seconds" not in line]
        )
        text = re.sub(told[0]["table"]["commitment"][:20] + r"\w*", "commitment", json.dumps(told))
        for number, one in enumerate((banker, stayer, watcher)):
            text = text.replace(one.id, f"player {number}")
        await server.stop()
        return re.sub(r'"(seconds_left|ended_at|since)": [\d.]+', "", text)

    assert await all_that_is_told([3, 8, 15]) == await all_that_is_told([6, 12, 14])


async def test_a_watcher_that_is_behind_is_skipped_and_play_goes_on(pair):
    a, b = await table_of(*pair)
    before = set(pair[0].worker.listener.connections)
    slow = await player(pair[0])
    await slow.ask("watch", table="{t}")
    [line] = set(pair[0].worker.listener.connections) - before
    line.pause_writing()
    await a.ask("reveal", cell=MINE)
    assert await ended(b) == ("lost", 999 * COIN)
    line.resume_writing()
    await a.ask("enter", stake=COIN)
    assert (await slow.event("table"))["table"]["seats"][0]["status"] == "open"
