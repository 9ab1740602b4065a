"""The store's Lua, one condition at a time. Any call may come twice, or late."""

import asyncio
from contextlib import aclosing
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from sapper_engine.errors import Refused
from sapper_engine.rules.round import Status
from sapper_server.errors import Replaced, StoreFull, Unavailable
from sapper_server.play.cashier import Cashier
from sapper_server.store import Store, keys
from sapper_server.store.books.boards import Record
from sapper_server.store.books.compactor import LedgerCompactor
from sapper_server.store.books.ledger import Damaged, Outcome
from sapper_server.store.books.writer import Kind
from sapper_server.store.redis.client import Endpoint, RedisClient
from tests.engine.play import rules_of
from tests.server.wire import COIN

KEYS = keys.wallet("w")
BANKED, VOIDED = Outcome(Status.BANKED, 12, [0]), Outcome(Status.VOIDED, 10, [], "server_fault")
FRESH, PLAYED = Record("seed"), Record("seed", "client", {"a": BANKED})
BOARD = keys.board("b")
ENTRY = '["refill",2,0,0]'


@pytest.fixture
async def store(redis_url):
    async with aclosing(Store(RedisClient(Endpoint(redis_url)))) as store:
        yield store


async def claimed(store, token="token"):
    await store.wallets.create(token, 9)
    return await store.wallets.claim(await store.wallets.find(token), "me", "", "seed")


def held(db, wallet):
    hash_key, ledger = keys.wallet(wallet.id)
    return db.hgetall(hash_key), db.lrange(ledger, 1, -1)


def changed(wallet):
    return replace(wallet, balance=2**53 - 1, last=2)


@pytest.mark.parametrize("kind", [Kind.PLAIN, Kind.OPTIONAL, Kind.PATIENT])
async def test_a_write_sent_twice_is_stored_once(store, db, kind):
    wallet = await claimed(store)
    for _ in range(2):
        await store.writer.write(changed(wallet), [ENTRY], kind)
        fields, entries = held(db, wallet)
        assert (fields["balance"], fields["last"], fields["version"], entries) == (
            str(2**53 - 1),
            "2",
            "2",
            [ENTRY],
        )


@pytest.mark.parametrize(
    ("found", "error"),
    [
        ({"owner": "another"}, Replaced),
        ({"owner": ""}, Unavailable),
        ({"version": "0"}, Unavailable),
        ({"version": "no number"}, Unavailable),
        ({"balance": "71"}, Unavailable),
    ],
)
async def test_a_write_that_does_not_follow_from_the_wallet_changes_nothing(store, db, found, error):
    wallet = await claimed(store)
    db.hset(keys.wallet(wallet.id)[0], mapping=found)
    before = held(db, wallet)
    with pytest.raises(error):
        await store.writer.write(changed(wallet), [ENTRY], Kind.PLAIN)
    assert held(db, wallet) == before


async def test_a_release_shuts_out_only_an_owner_that_has_not_written_since(store, db):
    wallet = await claimed(store)
    stale = replace(wallet)
    await store.writer.write(wallet, [], Kind.PLAIN)
    assert (await store.wallets.release(stale), held(db, wallet)[0]["owner"]) == (False, "me")
    assert (await store.wallets.release(wallet), held(db, wallet)[0]["owner"]) == (True, "")


async def test_neither_a_claim_nor_a_release_brings_an_open_round_into_a_new_era(store, db):
    cashier = await opened(store)
    cashier.stake(rules_of("pattern"), ("seed", ""))
    await cashier.commit()
    db.hset(keys.wallet(cashier.wallet.id)[0], "era", "earlier")
    for owner in ("first", "second"):
        wallet = await store.wallets.claim(await store.wallets.find("token"), owner, "", "fresh")
        assert (wallet.may_have_gone_back, await store.wallets.release(wallet)) == (True, True)


async def test_a_full_redis_turns_down_only_an_optional_write(store, db):
    wallet = await claimed(store)
    db.config_set("maxmemory", 1)
    with pytest.raises(StoreFull):
        await store.writer.write(changed(wallet), [ENTRY], Kind.OPTIONAL)
    assert held(db, wallet)[1] == []
    await store.writer.write(changed(wallet), [ENTRY], Kind.PLAIN)
    assert held(db, wallet)[1] == [ENTRY]


async def test_a_wallet_that_redis_will_not_take_holds_up_no_other(db, own_redis):
    async with aclosing(Store(RedisClient(Endpoint(own_redis.url), quiet=True))) as store:
        barred, other = await claimed(store, "a"), await claimed(store, "b")
        own_redis.client.execute_command("ACL", "SETUSER", "default", "resetkeys", f"~*{other.id}*")
        stuck, passing = [
            store.writer.write(changed(each), [ENTRY], Kind.PATIENT) for each in (barred, other)
        ]
        await passing
        assert not stuck.done()
        own_redis.client.execute_command("ACL", "SETUSER", "default", "allkeys")
        await stuck


def cashier_of(store, wallet):
    results = Mock()
    results.compactor.first_due.return_value = 1_000
    return Cashier(wallet, store, results)


async def opened(store):
    return cashier_of(store, await claimed(store))


async def test_opening_a_wallet_again_takes_no_room_and_gives_no_coins(store):
    cashier = await opened(store)
    cashier.stake(rules_of("pattern"), ("", ""))
    await cashier.commit()
    await store.wallets.create("token", 1)
    wallet, entries = await store.wallets.read(cashier.wallet.id, 0, 10)
    assert (wallet.balance, len(entries)) == (999 * COIN, 2)
    with pytest.raises(Refused, match="no room"):
        await store.wallets.create("another", 1)


async def test_a_claim_fails_if_it_is_late(store):
    await opened(store)
    seen = await store.wallets.find("token")
    assert await store.wallets.claim(seen, "newer", "", "seed")
    assert await store.wallets.claim(seen, "late", "", "seed") is None
    assert (await store.wallets.find("token")).owner == "newer"


async def test_a_stake_needs_an_idle_wallet_and_room_under_2_to_the_53_for_its_prize(store):
    cashier, ladder = await opened(store), rules_of("ladder")
    cashier.wallet.balance = 2**53 - 9 * COIN
    with pytest.raises(Refused, match=r"2\^53"):
        cashier.stake(ladder, ("", ""))
    cashier.wallet.balance -= 1
    cashier.stake(ladder, ("", ""))
    with pytest.raises(Refused, match="a round is open"):
        cashier.stake(ladder, ("", ""))


async def test_two_compactions_at_once_trim_the_ledger_once(store):
    cashier = await opened(store)
    for _ in range(3):
        cashier.stake(rules_of("pattern"), ("", ""))
        cashier.settle(Outcome(Status.LOST, 0, [0]))
    await cashier.commit()
    compactor = LedgerCompactor(store.client, store.tasks, 4)
    await asyncio.gather(*(compactor.compact(cashier.wallet.id, 3, 9) for _ in range(2)))
    for after, count, numbers in [(0, 9, [4, 5, 6, 7]), (4, 2, [5, 6]), (0, 0, [])]:
        _, entries = await store.wallets.read(cashier.wallet.id, after, count)
        assert [entry.number for entry in entries] == numbers


@pytest.mark.parametrize("key", KEYS)
async def test_a_key_of_the_wrong_kind_is_damage(store, db, key):
    db.set(key, "text")
    with pytest.raises(Damaged, match="wrong kind"):
        await store.wallets.read("w", 0, 1)


async def test_a_save_that_comes_again_or_late_changes_nothing(store, db):
    assert await store.boards.save("b", 1, FRESH, closed=False)
    assert await store.boards.save("b", 2, PLAYED, closed=True)
    stored = db.hgetall(BOARD)
    assert await store.boards.save("b", 2, PLAYED, closed=True)
    assert await store.boards.save("b", 1, FRESH, closed=False)
    assert db.hgetall(BOARD) == stored
    assert await store.boards.conclude("b", "a", 10) == (BANKED, ("seed", "client"), False)


async def test_a_seat_without_an_outcome_is_voided_and_closes_the_board(store):
    boards = store.boards
    await boards.save("b", 1, PLAYED, closed=False)
    assert await boards.conclude("b", "a", 10) == (BANKED, ("seed", "client"), True)
    assert await boards.in_play("b")
    voided = (VOIDED, None, False)
    assert await boards.conclude("b", "c", 10) == voided
    assert not await boards.in_play("b")
    assert not await boards.save("b", 2, Record("seed", "client", {"c": BANKED}), closed=True)
    assert await boards.conclude("b", "c", 10) == voided


async def test_a_record_that_is_gone_never_comes_back(store, db):
    assert not await store.boards.save("b", 2, PLAYED, closed=False)
    assert await store.boards.conclude("b", "a", 10) == (VOIDED, None, False)
    assert not db.exists(BOARD)


async def test_a_record_is_kept_until_it_is_closed_and_its_last_seat_is_settled(store, db):
    boards = store.boards
    await boards.save("b", 1, FRESH, closed=False)
    assert 3_600 < db.ttl(BOARD) <= 86_400
    await boards.save("b", 2, FRESH, ["a"], closed=False)
    assert db.ttl(BOARD) > 86_400
    await boards.release("b", "a")
    assert 3_600 < db.ttl(BOARD) <= 86_400
    await boards.save("b", 3, PLAYED, ["a", "c"], closed=True)
    await boards.release("b", "a")
    assert db.ttl(BOARD) > 86_400
    await boards.release("b", "c")
    assert 0 < db.ttl(BOARD) <= 60


async def test_a_wallet_that_is_claimed_during_a_look_stays_on_the_watchlist(store, db):
    watchlist = store.watchlist
    for wallet_id in "ab":
        await watchlist.watch(wallet_id, 0)
    due, mark = await watchlist.take_due()
    assert (due, (await watchlist.take_due())[0]) == (["a", "b"], [])
    await watchlist.watch("a", 5)
    for wallet_id in due:
        await watchlist.put_back(wallet_id, mark, None)
    assert db.zrange(keys.WATCHLIST, 0, -1, withscores=True) == [("a", 5)]
