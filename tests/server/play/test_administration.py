"""`sapper wallet`, beside a running server."""

import asyncio
import io
import json

import pytest

from sapper_engine.protocol.receipts import check_reply, open_receipt
from sapper_server.store.books.reconcile import reconcile
from tests.cli.in_process import sapper
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.seating import TWO_SEEDS, ended, table_of
from tests.server.wire import BANK, COIN, START, dial, eventually, player, reveal

WIN, LOSS = [START, reveal(0), BANK], [START, reveal(MINE)]
PROFIT = ONE_REVEAL - COIN


@pytest.fixture
def command(redis_url):
    return lambda *words: asyncio.to_thread(sapper, "wallet", *words, "--redis", redis_url)


def refused(result, hint):
    return (result.code, result.out) == (2, "") and hint in result.err.splitlines()[-1]


@pytest.fixture
def wallet(command, redis_url):
    async def run(*words):
        result = await command(*words, "--json")
        assert (result.code, result.err) == (0, f"Store: {redis_url}\n")
        return result.json()

    return run


async def leaders(me):
    return [leader["name"] for leader in (await me.ask("leaderboard"))["leaders"]]


async def test_wallets_are_listed_shown_and_found_by_name(server, wallet, command, tmp_path):
    zoe, bob, guest = [await player(server, name=name) for name in ("Zoë", "[red]Bob", None)]
    await zoe.frame(WIN * 2 + LOSS)
    await bob.frame(WIN)
    listed = await wallet("list", "--sort", "balance", "--limit", 2)
    assert (listed["count"], [each["id"] for each in listed["wallets"]]) == (3, [bob.id, guest.id])
    assert [each["id"] for each in (await wallet("list", "BO"))["wallets"]] == [bob.id]
    assert (await wallet("list", "--only", "blocked"))["count"] == 0
    assert "[red]Bob" in (await command("list")).out

    shown = await wallet("show", " zoe\u0308")
    expected = {"id": zoe.id, "balance": 999 * COIN + 2 * PROFIT, "rounds": 3, "stakes": 3 * COIN}
    assert shown | expected | {"connected": True, "hidden": False} == shown
    assert "999.384074" in (await command("show", zoe.id.upper())).out

    for _ in range(5):
        await zoe.frame(LOSS * 24)
    history = await wallet("history", "Zoë", "--limit", 122)
    assert [each["status"] for each in history["rounds"]] == ["lost"] * 121 + ["banked"]
    assert history["rounds"][:100] == (await zoe.ask("history", limit=100))["rounds"]
    (tmp_path / "rounds.json").write_text(json.dumps(history))
    assert sapper("verify", tmp_path / "rounds.json").code == 0
    assert "banked" in (await command("history", bob.id)).out


async def test_a_wallet_that_cannot_be_told_gets_one_line(server, command):
    twins = [await player(server, name=name) for name in ("Ada", "ada")]
    await player(server)
    assert refused(await command("block", "Ada"), ", ".join(sorted(twin.id for twin in twins)))
    assert refused(await command("block", ""), "no wallet has the name ''")
    assert refused(await command("delete", "0" * 20, "--yes"), "no wallet has the id")
    for name in ("a\x1b[2J", "a\udcff"):
        assert refused(await command("rename", twins[0].id, name), "control characters")
    assert await twins[0].ask("balance")


async def test_a_name_cannot_pass_for_another_wallets_id(server, wallet, command):
    victim = await player(server)
    rogue, odd = await player(server, name=victim.id.upper()), await player(server, name="a" * 20)
    assert refused(await command("block", victim.id), f"the name of {rogue.id}")
    assert (await wallet("block", rogue.id))["id"] == rogue.id
    assert (await wallet("show", victim.id, "--id"))["blocked"] is False
    assert (await wallet("show", "a" * 20))["id"] == odd.id
    await wallet("rename", rogue.id, "Rogue")
    assert (await wallet("show", victim.id))["id"] == victim.id


async def test_an_operator_answers_for_one_round_with_a_receipt(server, wallet, command):
    me = await player(server)
    banked = (await me.frame([*WIN, *LOSS]))[2]["round"]
    await me.ask("chain", rounds=4)
    series = (await me.ask(**START | {"op": "repeat"}, rounds=3, moves=[0, "bank"]))["series"]
    waiting = (await me.start())["round"]
    for its_id in (banked["id"], f"{series}.1", f"{series}.3"):
        answer = await wallet("history", its_id)
        key, receipt = open_receipt(answer["receipt"])
        check_reply(receipt, answer)
        assert (key, [round["id"] for round in answer["rounds"]]) == (me.hello["key"], [its_id])
    assert refused(await command("history", waiting["id"]), "still open")
    for unknown in (f"{series}.4", series, f"{me.id}-3", f"{me.id}-999"):
        assert refused(await command("history", unknown), "not in this store")


async def test_a_new_name_is_on_the_leaderboard_at_once_and_the_open_round_waits(server, wallet):
    me, other = await player(server, name="Rude"), await player(server)
    await me.frame([*WIN, START, reveal(0)])
    assert await leaders(other) == ["Rude"]
    assert (await wallet("rename", "Rude", "Polite"))["open_stake"] == COIN
    assert (await me.close_code(), await leaders(other)) == (1013, ["Polite"])
    assert (await player(server, me.token, hello={"resume": True})).hello["round"]["quote"] == ONE_REVEAL
    await wallet("rename", "Polite", "")
    assert await leaders(other) == []


async def test_a_hidden_wallet_plays_on_unseen_and_cannot_change_its_name(server, wallet):
    me, other = await player(server, name="Rude"), await player(server, name="Other")
    await me.frame(WIN)
    assert await leaders(other) == ["Rude"]
    await wallet("hide", "Rude")
    me = await player(server, me.token, name="Ruder")
    assert me.hello["player"]["name"] == "Rude"
    await other.ask("feed", on=True)
    await me.frame([START | {"stake": 7 * COIN}, reveal(0), BANK])
    await other.frame(LOSS)
    fed = []
    while "Other" not in [each["name"] for each in fed]:
        fed += (await other.event("feed"))["rounds"]
    assert {each["stake"] for each in fed} == {COIN}
    await reconcile(server.worker.store, rebuild_leaderboard=True)
    assert await leaders(other) == ["Other"]
    assert "Rude" not in str(await me.ask("sit", table="t"))
    await wallet("hide", "Rude", "--undo")
    assert await leaders(other) == ["Rude", "Other"]


async def test_a_blocked_wallet_is_refused_until_that_is_undone(server, wallet):
    me, store = await player(server), server.worker.store
    await me.start()
    seen = await store.wallets.find(me.token)
    assert (await wallet("block", me.id))["blocked"]
    assert await me.close_code() == 1013
    assert await (await dial(server)).refused("hello", token=me.token) == "blocked"
    # A `hello` that was under way.
    assert await store.wallets.claim(seen, "late/1", "", "seed") is None
    await wallet("block", me.id, "--undo")
    assert await (await player(server, me.token)).statuses() == ["voided"]


async def test_delete_asks_first_and_leaves_no_trace(make_server, command, db, monkeypatch):
    server = await make_server(seeds=rigged(TWO_SEEDS))
    a, b = await table_of(server, server)
    await a.ask("reveal", cell=MINE)
    for one in (a, b):
        await ended(one)
    for one in (a, b):
        await one.ask("enter", stake=COIN)
    assert sorted(await leaders(b)) == ["P0", "P1"]
    for answer in ("", "no\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        assert refused(await command("delete", "P0"), "nothing was deleted")
    assert await a.ask("balance")

    monkeypatch.setattr("sys.stdin", io.StringIO(" Y\r\n"))
    result = await command("delete", "P0", "--json")
    assert (result.json(), a.id in result.err) == ({"id": a.id, "deleted": True}, True)
    assert await a.close_code() == 1013
    assert await (await dial(server)).refused("hello", token=a.token) == "unknown_token"
    assert await leaders(b) == ["P1"]
    books = await reconcile(server.worker.store)
    assert (books.wallets, books.unopened, books.differences) == (1, 0, {})
    assert (db.keys(f"*{a.id}*"), db.hkeys("sapper:{leaders}:standings")) == ([], [b.id])


async def test_the_round_of_a_dead_server_is_voided_first(server, wallet, db, monkeypatch):
    me = await player(server)
    await me.start()
    db.hset(f"sapper:{{{me.id}}}:wallet", "owner", "wdead/1")
    monkeypatch.setenv("SAPPER_LEASE_SECONDS", "0.05")
    shown = await wallet("block", me.id)
    assert (shown["balance"], shown["open_stake"], shown["connected"]) == (1000 * COIN, 0, False)


async def test_a_wallet_that_is_damaged_or_has_vanished_can_be_deleted(server, wallet, command, db):
    damaged, vanished = await player(server), await player(server)
    for me in (damaged, vanished):
        await me.socket.close()
    await eventually(lambda: not server.worker.ownership.owners)
    db.set(f"sapper:{{{damaged.id}}}:ledger", "junk")
    db.delete(*db.keys(f"*{vanished.id}*"))
    assert len((await reconcile(server.worker.store)).differences) == 2
    assert (await wallet("list"))["count"] == 0
    assert refused(await command("show", damaged.id), "is damaged")
    for me in (damaged, vanished):
        await wallet("delete", me.id, "--yes")
    assert db.scard("sapper:wallets") == 0
