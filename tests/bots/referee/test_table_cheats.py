"""Servers that choose a table's board, or its picks. Every proof that they give is sound in itself."""

import asyncio
import itertools

import pytest

from sapper import COIN, Client
from sapper_bots.client.seat import SeatedPlayer
from sapper_bots.runner.run import BotRun
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.draw import table_seed, words
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from sapper_server.tables import board
from sapper_server.tables import rules as tables
from tests.bots.tools import clean, job, report, until
from tests.server.oracle import mines_of, sha256

OWN, NAMED = {"seats": 3}, {"seats": 3, "table": "lounge"}


@pytest.fixture(autouse=True)
def quick(monkeypatch, fixed_seeds):
    monkeypatch.setattr("sapper_bots.runner.run._GRACE_SECONDS", 0.05)


async def verdict_on(url, policy="first:1", **more):
    played = job(url, policy, **{"rounds": 10, **more})
    return report(played, await BotRun(played).play())


@pytest.mark.parametrize("seating", [OWN, NAMED])
async def test_a_board_that_is_chosen_after_the_pick(server, monkeypatch, seating):
    play = board.Board.play

    def redraw(shared, cell):
        record = shared.record
        longer = (f"{record.client_seed}|{sha256(str(number))}" for number in itertools.count())
        record.client_seed = next(seed for seed in longer if cell in mines_of(record.server_seed, seed))
        shared.shared = Round(shared.shared.rules, words(*record.seeds))
        for each in shared.entrants:
            each.round = Round(each.rules, words(*record.seeds))
        play(shared, cell)

    monkeypatch.setattr(board.Board, "play", redraw)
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
        (lambda seeds: [*seeds, "ours"], {**NAMED, "game": "dice"}, "4 digests for 3 entrants"),
        (lambda seeds: seeds[::-1], {**OWN, "game": "dice"}, "in seat order"),
    ],
)
async def test_a_board_that_is_chosen_before_the_pick(server, monkeypatch, change, seating, reason):
    monkeypatch.setattr(board, "table_seed", lambda seeds: table_seed(change(seeds)))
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
        table.move(table._picker, mines_of(*table.board.record.seeds)[0], now)

    monkeypatch.setattr(tables.TableRules, "_begin", pick_a_mine)
    assert "none of its bots picked" in (await verdict_on(server.url, **OWN))["foul"]


@pytest.mark.parametrize("seating", [OWN, NAMED])
async def test_a_table_that_keeps_its_client_seed_back(meddler, seating):
    url = await meddler(events=lambda event: event.get("table", {}).pop("client_seed", None))
    assert "did not show its client seed" in (await verdict_on(url, **seating))["foul"]


async def test_a_table_that_shows_another_card_than_it_drew(meddler):
    def change_the_suit(event):
        if shown := event.get("table", {}).get("round"):
            shown["draws"][0] ^= 1

    foul = (await verdict_on(await meddler(events=change_the_suit), game="hilo", **OWN))["foul"]
    assert "showed another round than its seeds give" in foul


async def test_an_entry_that_is_refused_comes_again_with_the_same_seed(meddler):
    seeds = []

    def make_it_stale(requests):
        if requests[0]["op"] == "enter":
            seeds.append(requests[0]["client_seed"])
            requests[0]["commitment"] = "stale"

    async with Client(await meddler(before=make_it_stale)) as client:
        player, rules = SeatedPlayer(client, 30), Variant(SHIPPED["dice"]).rules({}, COIN)
        await player.sit("t", rules)
        for _ in range(2):
            player.new_round(rules)
            assert not await player.enter()
    assert seeds[0] == seeds[1] != ""


async def test_a_table_that_stands_still_is_not_waited_for(meddler):
    def promise_an_age(event):
        if event.get("table", {}).get("phase") == "picking":
            event["table"].update(picker=None, seconds_left=1e9)

    data = await verdict_on(await meddler(events=promise_an_age), timeout=2, **OWN)
    assert "stood still" in data["foul"]


async def test_bots_leave_a_table_at_which_a_stranger_has_sat_down(server):
    running = BotRun(job(server.url, "first:1", rounds=10**6, **OWN))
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
