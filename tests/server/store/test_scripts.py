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
from sapper_server.store.books.ledger import Damaged, Outcome
from sapper_server.store.books.writer import Write
from sapper_server.store.redis.client import RedisClient
from sapper_server.store.redis.inspection import inspect
from tests.engine.play import rules_of
from tests.server.wire import COIN

KEYS = WALLET, LEDGER = keys.wallet("w")
HELD = {"owner": "me", "last": "5", "balance": "70", "stake": "0"}
STAKING = Write("me", "5", "70", "6", "60", "10", ["entry"], "plain")
STAKED = {"owner": "me", "last": "6", "balance": "60", "stake": "10"}

BANKED = Outcome(Status.BANKED, 12, [0])
FRESH, PLAYED = Record("seed"), Record("seed", "client", {"a": BANKED})
BOARD = keys.board("b")


@pytest.fixture
async def store(redis_url):
    async with aclosing(Store(RedisClient(await inspect(redis_url)))) as store:
        yield store


@pytest.mark.parametrize(
    ("change", "after", "entries"),
    [
        ({}, STAKED, ["entry"]),
        ({"kind": "optional"}, STAKED, ["entry"]),
        ({"new_balance": "70", "open_stake": "0"}, HELD | {"last": "6"}, ["entry"]),
        ({"new_last": "5", "new_balance": "70", "open_stake": "0", "entries": []}, HELD, []),
    ],
)
async def test_a_write_sent_twice_is_stored_once(store, db, change, after, entries):
    db.hset(WALLET, mapping=HELD)
    for _ in range(2):
        await store.writer.submit(KEYS, replace(STAKING, **change))
        assert (db.hgetall(WALLET), db.lrange(LEDGER, 0, -1)) == (after, entries)


@pytest.mark.parametrize(
    ("found", "error"),
    [
        (HELD | {"owner": "another"}, Replaced),
        (HELD | {"owner": ""}, Unavailable),
        (HELD | {"last": "4"}, Unavailable),
        (HELD | {"last": "no number"}, Unavailable),
        (HELD | {"balance": "71"}, Unavailable),
        ({"last": "5"}, Unavailable),
    ],
)
async def test_a_write_that_does_not_follow_from_the_wallet_changes_nothing(store, db, found, error):
    db.hset(WALLET, mapping=found)
    with pytest.raises(error):
        await store.writer.submit(KEYS, STAKING)
    assert (db.hgetall(WALLET), db.exists(LEDGER)) == (found, 0)


async def test_an_eviction_shuts_the_owner_out(store, db):
    db.hset(WALLET, mapping=HELD)
    await store.writer.submit(KEYS, replace(STAKING, kind="evict"))
    assert db.hgetall(WALLET) == STAKED | {"owner": ""}


async def test_a_full_redis_turns_down_only_an_optional_write(store, db):
    db.hset(WALLET, mapping=HELD)
    db.config_set("maxmemory", 1)
    with pytest.raises(StoreFull):
        await store.writer.submit(KEYS, replace(STAKING, kind="optional"))
    assert db.hgetall(WALLET) == HELD
    await store.writer.submit(KEYS, STAKING)
    assert db.hgetall(WALLET) == STAKED


def cashier_of(store, wallet):
    return Cashier(wallet, store.wallets, Mock())


async def opened(store):
    await store.wallets.create("token", 1)
    return cashier_of(store, await store.wallets.claim(await store.wallets.find("token"), "me", ""))


async def test_opening_a_wallet_again_takes_no_room_and_gives_no_coins(store):
    cashier = await opened(store)
    cashier.stake(rules_of("pattern"), ("", ""))
    await cashier.commit("plain")
    await store.wallets.create("token", 1)
    wallet, entries = await store.wallets.read(cashier.wallet.id, 0, 10)
    assert (wallet.balance, len(entries)) == (999 * COIN, 2)
    with pytest.raises(Refused, match="no room"):
        await store.wallets.create("another", 1)


async def test_a_claim_fails_if_it_is_late_or_a_round_is_open(store):
    await opened(store)
    seen = await store.wallets.find("token")
    newer = cashier_of(store, await store.wallets.claim(seen, "newer", ""))
    assert await store.wallets.claim(seen, "late", "") is None
    seen = await store.wallets.find("token")
    newer.stake(rules_of("pattern"), ("", ""))
    await newer.commit("plain")
    assert await store.wallets.claim(seen, "during a round", "") is None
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
        cashier.settle(rules_of("pattern"), Outcome(Status.LOST, 0, [0]))
    await cashier.commit("plain")
    # With a connection ready for each, both read before either trims.
    await asyncio.gather(*(store.wallets.read(cashier.wallet.id) for _ in range(2)))
    await asyncio.gather(*(store.wallets.compact(cashier.wallet.id, 3) for _ in range(2)))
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
    assert (await boards.in_play("b"), await boards.hold("b", "c")) == (True, True)
    voided = (Outcome(Status.VOIDED, 10, []), ("seed", "client"), False)
    assert await boards.conclude("b", "c", 10) == voided
    assert (await boards.in_play("b"), await boards.hold("b", "d")) == (False, False)
    assert not await boards.save("b", 2, Record("seed", "client", {"c": BANKED}), closed=True)
    assert await boards.conclude("b", "c", 10) == voided


async def test_a_record_that_is_gone_never_comes_back(store, db):
    assert not await store.boards.save("b", 2, PLAYED, closed=False)
    assert not await store.boards.hold("b", "a")
    assert await store.boards.conclude("b", "a", 10) == (Outcome(Status.VOIDED, 10, []), None, False)
    assert not db.exists(BOARD)


async def test_a_record_is_kept_until_it_is_closed_and_its_last_seat_is_settled(store, db):
    boards = store.boards
    await boards.save("b", 1, FRESH, closed=False)
    assert 3_600 < db.ttl(BOARD) <= 86_400
    await boards.hold("b", "a")
    assert db.ttl(BOARD) > 86_400
    await boards.release("b", "a")
    assert 3_600 < db.ttl(BOARD) <= 86_400
    for seat in "ac":
        await boards.hold("b", seat)
    await boards.save("b", 2, PLAYED, closed=True)
    await boards.release("b", "a")
    assert db.ttl(BOARD) > 86_400
    await boards.release("b", "c")
    assert 0 < db.ttl(BOARD) <= 60


async def test_a_wallet_that_a_lapsed_worker_takes_up_is_no_orphan(store):
    leases = store.leases
    await leases.hold("away/1", "old", 60)
    await leases.resign("away")
    assert await leases.orphans("away") == {"away/1": "old"}
    await leases.hold("away/2", "new", 60)
    assert await leases.orphans("away") == {}
