import asyncio
import json

import pytest

from sapper_server.store.books.ledger import Damaged, Totals, decode
from sapper_server.store.books.reconcile import reconcile
from tests.server.commands import complaint, sapper
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.wire import BANK, COIN, START, eventually, player, reveal

WIN, LOSS = [START, reveal(0), BANK], [START, reveal(MINE)]


def rewrite(db, ledger, index, place, value):
    entry = json.loads(db.lindex(ledger, index))
    entry[place] = value
    db.lset(ledger, index, json.dumps(entry))


def pay_twice(db, wallet, ledger):
    end = json.loads(db.lindex(ledger, -1))
    db.rpush(ledger, json.dumps([end[0], end[1] + 1, *end[2:]]))
    db.hincrby(wallet, "last", 1)
    db.hincrby(wallet, "balance", end[3])


DAMAGE = {
    "its balance is": lambda db, wallet, ledger: db.hincrby(wallet, "balance", 1),
    "its reserved stake": lambda db, wallet, ledger: db.hset(wallet, "stake", 5),
    "its last entry": lambda db, wallet, ledger: db.hincrby(wallet, "last", 1),
    "which is not open": pay_twice,
    "follows entry": lambda db, wallet, ledger: db.lrem(ledger, 1, db.lindex(ledger, 1)),
    "for a lost round": lambda db, wallet, ledger: rewrite(db, ledger, 2, 3, 1),
    "opens the wallet": lambda db, wallet, ledger: rewrite(db, ledger, 0, 3, 2000 * COIN),
    "can't be read": lambda db, wallet, ledger: db.lset(ledger, 1, "{"),
    "no balance": lambda db, wallet, ledger: db.delete(wallet),
    "no number": lambda db, wallet, ledger: db.hset(wallet, "balance", "1e9"),
    "wrong kind": lambda db, wallet, ledger: db.set(ledger, "x"),
    "ledger gives 0": lambda db, wallet, ledger: db.delete(ledger),
}


async def test_reconcile_names_each_damaged_wallet_and_no_other(make_server, db, redis_url):
    server, expected = await make_server(seeds=rigged()), {}
    for says, damage in [*DAMAGE.items(), (None, None)]:
        me = await player(server)
        await me.frame(LOSS + WIN)
        if damage:
            damage(db, f"sapper:{{{me.id}}}:wallet", f"sapper:{{{me.id}}}:ledger")
            expected[me.id] = says
    result = await asyncio.to_thread(sapper, "reconcile", "--redis", redis_url)
    lines = [line.split(maxsplit=2) for line in result.stdout.splitlines() if line.startswith("wallet")]
    assert (result.returncode, {wallet for _, wallet, _ in lines}) == (1, set(expected))
    assert all(expected[wallet] in said for _, wallet, said in lines), lines
    assert "opening 1000 + refills 0 + payouts 1.192037 − stakes 2 = 999.192037 coins" in result.stdout


OPENED = '["opening",1,0,1000000000]'
ALL_IN = '["stake",2,0,1000000000,"g",{},{},"",""]'
ONE = '["stake",2,0,1,"g",{},{},"",""]'


def series(stake, endings, rounds, number=2):
    return json.dumps(["series", number, 0, stake, "g", {}, {}, "", "", None, [], endings, rounds])


@pytest.mark.parametrize(
    "lines",
    [
        ['["refill",1,0,1000000000]'],
        [OPENED, '["opening",2,0,1000000000]'],
        [OPENED, '["refill",2,0,0]'],
        [OPENED, '["stake",2,0,1000000001,"g",{},{},"",""]'],
        [OPENED, '["stake",2,0,0,"g",{},{},"",""]'],
        [OPENED, ALL_IN, '["refill",3,0,1000000000]'],
        [OPENED, ALL_IN, '["end",3,0,0,1,"lost",[]]'],
        [OPENED, ALL_IN, '["end",3,0,-1,2,"banked",[]]'],
        [OPENED, ALL_IN, '["end",3,0,0,2,"voided",[]]'],
        [OPENED, ALL_IN, '["end",3,0,10000000,2,"banked",[]]', '["refill",4,0,990000000]'],
        [OPENED, ALL_IN, '["end",3,0,7250000,2,"banked",[]]', '["refill",4,0,992750000]'],
        [OPENED, ALL_IN, '["end",3,0,0,2,"lost",[],null,null,1]'],
        [OPENED, ONE, '["end",3,0,0,2,"lost",[],null,null,-1]'],
        [OPENED, ONE, '["end",3,0,1,2,"voided",[],null,null,1]'],
        [OPENED, ONE, series(1, [["lost", 0, 0, 1]], [0], number=3)],
        [OPENED, series(1, [["lost", 0, 0, 1]], [])],
        [OPENED, series(1, [["lost", 0, 0, 1]], [0, -1])],
        [OPENED, series(1, [["lost", 1, 0, 1]], [0])],
        [OPENED, series(1, [["banked", -1, 0, 1]], [0])],
        [OPENED, series(1, [["voided", 0, 0, 1]], [0])],
        [OPENED, series(2, [["lost", 0, 0, 1]], [0])],
        [OPENED, series(1001 * COIN, [["banked", 2000 * COIN, 0, 1001 * COIN]], [0])],
        [OPENED, series(500 * COIN, [["lost", 0, 0, 500 * COIN + 1]], [0, 0])],
    ],
)
def test_an_entry_that_breaks_the_rules_is_damage(lines):
    *sound, broken = decode([line.encode() for line in lines])
    totals = Totals()
    for entry in sound:
        totals.apply(entry)
    with pytest.raises(Damaged):
        totals.apply(broken)


def test_totals_keep_the_day_apart_and_refunds_out():
    day, totals = 86_400_000, Totals()
    rounds = [
        (day - 1, 5, "banked"),
        (day, 0, "forfeited"),
        (day + 1, 2, "voided"),
        (2 * day - 1, 9, "banked"),
    ]
    lines = [OPENED]
    for at, payout, status in rounds:
        number = len(lines) + 1
        lines += [
            f'["stake",{number},0,2,"g",{{}},{{}},"",""]',
            f'["end",{number + 1},{at},{payout},{number},"{status}",[]]',
        ]
    for entry in decode([line.encode() for line in [*lines, '["stake",10,0,100,"g",{},{},"",""]']]):
        totals.apply(entry)
    assert (totals.profit, totals.rounds, totals.balance) == (8, 3, 1000 * COIN + 8 - 100)
    assert (totals.day, totals.day_profit, totals.day_rounds) == (1, 5, 2)


async def test_old_entries_are_compacted_while_play_and_reconcile_go_on(make_server, db):
    server = await make_server(seeds=rigged(), limits={"ledger_entries": 21})
    me = await player(server)

    async def play():
        for _ in range(60):
            await me.frame(WIN + LOSS)

    playing = asyncio.create_task(play())
    while not playing.done():
        assert (await reconcile(server.worker.store)).differences == {}
    await eventually(lambda: db.llen(f"sapper:{{{me.id}}}:ledger") <= 27)
    result = await reconcile(server.worker.store)
    assert (result.rounds, result.stakes, result.payouts) == (120, 120 * COIN, 60 * ONE_REVEAL)
    assert (await me.statuses())[:10] == ["lost", "banked"] * 5
    assert (await me.ask("history", before=f"{me.id}-4"))["rounds"] == []


async def test_a_long_ledger_is_read_and_compacted_in_pages(make_server, db):
    me = await player(await make_server(seeds=rigged(), limits={"ledger_entries": 10_000}))
    for _ in range(110):
        await me.frame(WIN * 21)
    server = await make_server(seeds=rigged(), limits={"ledger_entries": 10})
    assert (await reconcile(server.worker.store)).rounds == 2310
    await (await player(server, me.token)).frame(LOSS)
    await eventually(lambda: db.llen(f"sapper:{{{me.id}}}:ledger") <= 12)
    result = await reconcile(server.worker.store)
    assert (result.differences, result.payouts) == ({}, 2310 * ONE_REVEAL)


async def test_lifetime_totals_stay_exact_past_2_to_the_53(make_server, db):
    server = await make_server(seeds=rigged(), limits={"ledger_entries": 4})
    me = await player(server)
    wallet = f"sapper:{{{me.id}}}:wallet"
    await me.frame(LOSS * 3)
    await eventually(lambda: db.hget(wallet, "folded") == "3")
    checkpoint = json.loads(db.hget(wallet, "checkpoint"))
    for total in ("stakes", "payouts"):
        checkpoint[total] += 2**70 + 1
    db.hset(wallet, "checkpoint", json.dumps(checkpoint))
    await me.frame(LOSS * 3)
    await eventually(lambda: db.hget(wallet, "folded") == "9")
    result = await reconcile(server.worker.store)
    assert (result.differences, result.stakes) == ({}, 2**70 + 1 + 6 * COIN)


async def test_damage_is_never_compacted_away(make_server, db, caplog):
    server = await make_server(seeds=rigged(), limits={"ledger_entries": 4})
    me = await player(server)
    await me.frame(LOSS)
    rewrite(db, f"sapper:{{{me.id}}}:ledger", 2, 3, 1)
    await me.frame(LOSS * 4)
    await eventually(lambda: "a ledger is damaged" in caplog.text)
    assert list((await reconcile(server.worker.store)).differences) == [me.id]


async def test_tokens_are_stored_hashed(server, db):
    me = await player(server)
    assert me.token not in repr([db.keys(), db.hgetall(f"sapper:{{{me.id}}}:wallet")])


def test_a_store_of_a_newer_format_is_refused_untouched(db, redis_url):
    assert "holds no Sapper store" in complaint("reconcile", "--redis", redis_url)
    db.set("sapper:format", 3)
    for command in (["serve", "--port", 0], ["reconcile"]):
        assert "upgrade Sapper" in sapper(*command, "--redis", redis_url).stderr
    assert (db.keys(), db.get("sapper:format")) == (["sapper:format"], "3")
