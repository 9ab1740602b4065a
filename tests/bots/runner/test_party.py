import asyncio
import itertools

import pytest

from sapper import COIN, Client
from sapper_bots.runner.bot_client import BotClient
from sapper_bots.runner.run import BotRun
from tests.bots.tools import HangUp, clean, job, report, run, stingy, until
from tests.engine.play import check_round

pytestmark = pytest.mark.usefixtures("fixed_seeds")


@pytest.mark.parametrize(
    ("game", "expected"), [("pattern", 0.96), ("towers", 0.98), ("hilo", 0.99), ("dice", 0.99)]
)
async def test_every_seat_is_verified_and_each_board_counts_once_for_a_row(server, game, expected):
    receipts = []
    played = job(server.url, "first:1", "safest:3", game=game, seats=4, connections=8, rounds=8)
    outcome = clean(await BotRun(played, lambda receipt: receipts.append(receipt.round)).play())
    boards = {round["proof"]["commitment"] for round in receipts}
    assert outcome.verified == len(receipts) == 4 * len(boards) >= 32
    assert all(check_round(round).payout == round["payout"] for round in receipts)
    assert [tally.score.rounds for tally in (row.tally for row in outcome.rows)] == [8, 8]
    once, _ = report(played, outcome)["rows"]
    assert once["rounds"] == 8
    assert (once["exact_rtp"], once["expected_rtp"]) == (None, pytest.approx(expected, abs=1e-5))


async def test_a_row_that_never_won_still_gets_an_honest_interval(server):
    played = job(server.url, "first:end", seats=2, rounds=10)
    (row,) = report(played, clean(await BotRun(played).play()))["rows"]
    assert row["measured_rtp"] == 0 < 0.5 < row["interval"][1]


async def test_bots_that_run_out_of_coins_come_back_to_the_table(server):
    assert clean(await run(server.url, "first:end", stake="600", seats=2, rounds=8)).rows[0].tally.rounds == 8


async def test_a_bot_joins_a_person_who_plays_through_the_typed_client(server):
    running = BotRun(job(server.url, "first:1", table="café", rounds=1))
    async with Client(server.url, name="Person") as person, Client(server.url) as watcher:
        table = await person.sit("café", "pattern", mines=3)
        assert (await watcher.watch("café")).seats[0].name == "Person"
        (listed,) = await watcher.tables()
        assert (listed.name, listed.players, listed.watchers) == ("café", 1, 1)
        playing = asyncio.create_task(running.play())
        await person.enter(2 * COIN, table.commitment)
        decided = None
        async for event in person.events():
            if event.round:
                break
            if event.table.picker == person.player.id:
                await person.pick(15)
            elif event.table.phase == "deciding" and not decided:
                decided = await person.decide(bank=True)
        assert person.balance == event.balance == 998 * COIN + event.round.payout
        assert clean(await playing).rows[0].tally.payouts == {event.round.payout // 2: 1}
        await person.stand()


async def test_an_interrupted_bot_stands_up_and_keeps_its_stake(server):
    running = BotRun(job(server.url, "first:1", table="quiet"))
    async with Client(server.url) as watcher:
        await watcher.watch("quiet")
        playing = asyncio.create_task(running.play())
        while not any(seat.stake for seat in (await watcher.next_event()).table.seats):
            pass
        running.interrupt()
        assert clean(await playing).verified == 0
    async with Client(server.url, token=running._bots[0].client.token) as again:
        assert [round.status for round in await again.history()] == ["withdrawn"]


async def test_a_table_with_other_options_is_not_played(server):
    async with Client(server.url) as person:
        await person.sit("theirs", "pattern", mines=5)
        outcome = await run(server.url, "first:1", table="theirs")
    assert "plays ('pattern', {'mines': 5})" in str(outcome.error)


async def test_a_table_that_quotes_one_micro_short_is_a_foul(meddler):
    outcome = await run(await meddler(events=stingy), "first:1", seats=2)
    assert "at the table, `quote` should be 1192037" in outcome.foul.reason


def rewrite(op, /, **changes):
    return lambda requests: requests[0]["op"] == op and requests[0].update(changes)


@pytest.mark.parametrize(
    ("meddling", "reason"),
    [
        ({"before": rewrite("enter", client_seed="ours")}, "not drawn with the client's seed"),
        ({"before": rewrite("stay", op="bank")}, "banked against the bot's will"),
        ({"before": lambda requests: requests[0].get("move") == 1 and requests[0].update(move=15)}, "picked"),
        ({"before": rewrite("move", move=16)}, "a legal `move` was refused"),
        ({"events": lambda event: "round" in event and event["round"].update(payout=7)}, "has changed"),
        ({"after": lambda _, replies: replies[0].get("rounds", []).clear()}, "not in its history"),
        ({"events": lambda event: "round" in event and event.update(balance=7)}, "the balance should be"),
    ],
)
async def test_any_lie_at_a_table_is_a_foul(meddler, monkeypatch, meddling, reason):
    monkeypatch.setattr("sapper_bots.runner.run._GRACE_SECONDS", 0.05)
    outcome = await run(await meddler(**meddling), "first:2", seats=2)
    assert reason in outcome.foul.reason


async def test_bots_come_back_to_the_table_after_faults(meddler, make_server):
    frames = itertools.count()

    def now_and_then(_):
        if next(frames) % 37 == 36:
            raise HangUp

    url = await meddler(before=now_and_then, to=await make_server(turn_seconds=0.5))
    running = BotRun(job(url, "first:2", seats=4, rounds=10**6, allow_faults=True))
    playing = asyncio.create_task(running.play())
    await until(lambda: playing.done() or (running.outcome.resumed > 3 and running.outcome.verified > 20))
    running.interrupt()
    assert not {"forfeited", "voided"} & clean(await playing).faults.keys()


@pytest.mark.parametrize("late", ["move", "bank", "stay"])
async def test_a_move_that_crosses_the_closing_of_its_table_is_no_foul(server, monkeypatch, late):
    request, closed = BotClient.request, []

    async def close_first(wallet, op, **fields):
        if op == late and not closed:
            closed.extend(server.worker.tables.host.tables.values())
            for table in closed:
                table.close()
            await until(lambda: not wallet.is_at_table)
        return await request(wallet, op, **fields)

    monkeypatch.setattr(BotClient, "request", close_first)
    outcome = clean(await run(server.url, "first:2", seats=2, connections=2, rounds=8, allow_faults=True))
    assert closed
    assert outcome.rows[0].tally.rounds == 8
