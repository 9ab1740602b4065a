"""Servers that choose a table's board, or its picks. Every proof that they give is sound in itself."""

import asyncio
import itertools

import pytest

from sapper import Client
from sapper_bots.runner.run import Run
from sapper_engine.rules.draw import table_seed, words
from sapper_engine.rules.round import Round
from sapper_server.tables import rules as tables
from tests.bots.tools import clean, job, report, until
from tests.server.oracle import mines_of, sha256

OWN, NAMED = {"seats": 3}, {"seats": 3, "table": "lounge"}


@pytest.fixture(autouse=True)
def quick(monkeypatch, fixed_seeds):
    monkeypatch.setattr("sapper_bots.runner.run._GRACE_SECONDS", 0.05)


async def verdict_on(url, **more):
    played = job(url, "first:1", **{"rounds": 10, **more})
    return report(played, await Run(played).play())


@pytest.mark.parametrize("seating", [OWN, NAMED])
async def test_a_board_that_is_chosen_after_the_pick(server, monkeypatch, seating):
    reveal = tables.TableRules.reveal

    def redraw(table, seat, cell, now):
        record = table.record
        longer = (f"{record.client_seed}|{sha256(str(number))}" for number in itertools.count())
        record.client_seed = next(seed for seed in longer if cell in mines_of(record.server_seed, seed))
        for each in table.playing():
            each.round = Round(each.rules, words(record.server_seed, record.client_seed))
        reveal(table, seat, cell, now)

    monkeypatch.setattr(tables.TableRules, "reveal", redraw)
    data = await verdict_on(server.url, allow_faults=True, **seating)
    assert "another client seed than the table showed" in data["foul"]


@pytest.mark.parametrize(
    ("change", "seating", "reason"),
    [
        (lambda seeds: [*seeds, "ours"], OWN, "own seeds alone"),
        (lambda seeds: [*seeds, seeds[0]], OWN, "own seeds alone"),
        (lambda seeds: seeds[::-1], OWN, "in seat order"),
        (lambda seeds: seeds[1:], OWN, "not drawn with the client's seed|redrawn"),
        (lambda seeds: [*seeds, "ours"], NAMED, "4 digests for 3 entrants"),
        (lambda seeds: seeds[::-1], NAMED, "in its seat's place"),
    ],
)
async def test_a_board_that_is_chosen_before_the_pick(server, monkeypatch, change, seating, reason):
    monkeypatch.setattr(tables, "table_seed", lambda seeds: table_seed(change(seeds)))
    foul = (await verdict_on(server.url, **seating))["foul"]
    assert any(words in foul for words in reason.split("|")), foul


@pytest.mark.parametrize(("seating", "reason"), [(OWN, "in seat order"), (NAMED, "changed their order")])
async def test_seats_that_are_shuffled_once_all_have_entered(server, monkeypatch, seating, reason):
    begin = tables.TableRules._begin
    monkeypatch.setattr(
        tables.TableRules, "_begin", lambda table, now: (table.seats.reverse(), begin(table, now))
    )
    assert reason in (await verdict_on(server.url, **seating))["foul"]


@pytest.mark.parametrize("allow_faults", [False, True])
async def test_a_board_that_begins_without_one_of_the_bots(server, monkeypatch, allow_faults):
    advance, boards = tables.TableRules._advance, itertools.count()

    def hurry(table, now):
        if table.phase == "staking" and len(table.playing()) == 2 and next(boards) == 3:
            table._begin(now)
        advance(table, now)

    monkeypatch.setattr(tables.TableRules, "_advance", hurry)
    data = await verdict_on(server.url, allow_faults=allow_faults, **OWN)
    assert data["verdict"] == "fail"
    if allow_faults:
        assert data["faults_by_status"] == {"unstarted": 1, "redrawn": 2}
    else:
        assert "redrawn against the bot's will" in data["foul"]


async def test_a_pick_that_no_bot_made(server, monkeypatch):
    begin = tables.TableRules._begin

    def pick_a_mine(table, now):
        begin(table, now)
        table.reveal(table._picker, mines_of(table.record.server_seed, table.record.client_seed)[0], now)

    monkeypatch.setattr(tables.TableRules, "_begin", pick_a_mine)
    assert "none of its bots picked" in (await verdict_on(server.url, **OWN))["foul"]


@pytest.mark.parametrize("seating", [OWN, NAMED])
async def test_a_server_that_shows_no_client_seed_is_unproved(meddler, server, seating):
    honest = await verdict_on(server.url, **seating)
    assert (honest["verdict"], honest["unproved"]) == ("pass", 0)
    url = await meddler(events=lambda event: event.get("table", {}).pop("client_seed", None))
    data = await verdict_on(url, **seating)
    assert (data["verdict"], data["unproved"], data["foul"]) == ("incomplete", 30, None)
    assert "unproved" in data["incomplete"]


async def test_a_table_that_stands_still_is_not_waited_for(meddler):
    def promise_an_age(event):
        if event.get("table", {}).get("phase") == "picking":
            event["table"].update(picker=None, seconds_left=1e9)

    data = await verdict_on(await meddler(events=promise_an_age), timeout=2, **OWN)
    assert "stood still" in data["foul"]


async def test_bots_leave_a_table_at_which_a_stranger_has_sat_down(server):
    running = Run(job(server.url, "first:1", rounds=10**6, **OWN))
    playing = asyncio.create_task(running.play())
    await until(lambda: running.outcome.verified)
    async with Client(server.url) as stranger:
        (listed,) = await stranger.tables()
        table = await stranger.sit(listed.name)
        while len(table.seats) > 1:
            table = (await stranger.next_event()).table
        so_far = running.outcome.verified
        await until(lambda: running.outcome.verified > so_far + 3)
    running.stop()
    clean(await playing)
