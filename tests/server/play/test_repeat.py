"""Many rounds from one request."""

import json

import pytest

from sapper import Chance, Game, Paid
from sapper_server.store.books.reconcile import reconcile
from tests.conftest import seeded
from tests.engine.play import check_round
from tests.server.games import DARE, Dare, offering, wins_dare
from tests.server.oracle import ONE_REVEAL, mines_of, sha256
from tests.server.wire import COIN, START, eventually, get, player

REPEAT = {**START, "op": "repeat", "moves": [0, "bank"], "client_seed": "abc"}


def seeds_of(reply):
    seeds = [reply["server_seed"]]
    while len(seeds) < len(reply["payouts"]):
        seeds.insert(0, sha256(seeds[0]))
    return seeds


async def all_history(me, limit=100):
    found = []
    while page := (await me.ask("history", limit=limit, **{"before": found[-1]["id"]} if found else {}))[
        "rounds"
    ]:
        found += page
    return found[::-1]


async def test_each_round_is_a_link_of_the_chain_and_counts_everywhere(make_server, db):
    server = await make_server()
    me = await player(server, name="Ada")
    await me.ask("feed")
    commitment = (await me.ask("chain", rounds=300))["commitment"]
    reply = await me.ask(**REPEAT, rounds=256, commitment=commitment)
    seeds, payouts = seeds_of(reply), reply["payouts"]
    assert (sha256(seeds[0]), reply["commitment"], "round" in reply) == (commitment, seeds[-1], False)
    assert payouts == [0 if 0 in mines_of(seed, "abc") else ONE_REVEAL for seed in seeds]
    profit = sum(payouts) - 256 * COIN
    assert (reply["balance"], db.llen(f"sapper:{{{me.id}}}:ledger")) == (1000 * COIN + profit, 2)

    history = await all_history(me)
    assert [round["id"] for round in history] == [f"{reply['series']}.{place}" for place in range(1, 257)]
    assert [round["proof"]["server_seed"] for round in history] == seeds
    assert [check_round(round).payout for round in history] == payouts
    books = await reconcile(server.worker.store)
    assert (books.differences, books.rounds, books.stakes) == ({}, 256, 256 * COIN)
    assert (await me.ask("leaderboard", period="day"))["you"].items() >= {
        "profit": profit,
        "rounds": 256,
    }.items()
    figures = json.loads((await get(server, "/status"))[1])["games"]["pattern"]
    assert (figures["rounds"], figures["observations"]) == (256, 256)
    assert [round["payout"] for round in (await me.event("feed"))["rounds"]] == payouts[:5]


@pytest.mark.parametrize(
    "terms",
    [
        {"game": "cascade"},
        {"game": "blackjack", "moves": ["double", "stand"]},
        {"game": "hilo", "moves": [0, "bank"]},
        {"game": "classic", "options": {"cells": 64, "mines": 1}, "moves": [*range(30), "bank"]},
    ],
    ids=lambda terms: terms["game"],
)
async def test_the_rounds_are_those_that_as_many_starts_give(make_server, terms):
    at_once, singly = [await player(await make_server(seeds=seeded())) for _ in range(2)]
    for me in (at_once, singly):
        await me.ask("chain", rounds=20)
    reply = await at_once.ask(**START | terms | {"op": "repeat", "rounds": 20})
    for _ in range(20):
        if (last := await singly.ask(**START | terms))["round"]["status"] == "open":
            assert reply["round"] | {"id": 0} == last["round"] | {"id": 0}
            break
    assert reply["balance"] == last["balance"]
    ours, theirs = [
        [each | {"id": 0, "ended_at": 0} for each in await all_history(me, 7)] for me in (at_once, singly)
    ]
    assert (ours, [round["payout"] for round in ours]) == (theirs, reply["payouts"])


async def test_it_stops_where_the_balance_cannot_pay_a_stake_or_a_move(make_server):
    server = await make_server(games=offering(Dare))
    endings = set()
    for _ in range(8):
        me = await player(server)
        await me.ask("chain", rounds=1024)
        reply = await me.ask(
            **DARE | {"op": "repeat", "stake": 200 * COIN}, moves=["raise", "call"], rounds=1024
        )
        assert reply["payouts"] == [760 * COIN * wins_dare(seed) for seed in seeds_of(reply)]
        assert reply["staked"] == 400 * COIN * len(reply["payouts"])
        left = 1000 * COIN + sum(reply["payouts"]) - reply["staked"]
        endings.add(is_open := "round" in reply)
        assert (left < 400 * COIN, is_open, reply["balance"]) == (
            True,
            left >= 200 * COIN,
            left % (200 * COIN),
        )
        if is_open:
            assert (await me.ask("move", move="call"))["round"]["proof"]["commitment"] == reply["server_seed"]
        else:
            assert await me.refused(**REPEAT | {"stake": 200 * COIN}, rounds=1) == "insufficient_funds"
    assert (endings, (await reconcile(server.worker.store)).differences) == ({True, False}, {})


async def test_its_rounds_keep_their_moves_and_stakes_once_their_game_is_gone(make_server):
    me = await player(await make_server(games=offering(Dare)))
    await me.ask("chain", rounds=9)
    await me.ask(**DARE | {"op": "repeat"}, moves=["raise", "call", "call", "bank"], rounds=9)
    whole, bare = await all_history(me), await all_history(await player(await make_server(), me.token))
    assert [(each["moves"], each["staked"], "draws" in each) for each in bare] == [
        ([1, 0], 2 * COIN, False)
    ] * 9
    assert all(ours.items() < theirs.items() for ours, theirs in zip(bare, whole, strict=True))


async def test_a_refused_repeat_uses_no_link(server, db):
    me = await player(server)
    assert await me.refused(**REPEAT, rounds=2) == "short_chain"
    commitment = (await me.ask("chain", rounds=5))["commitment"]
    for change, code in [
        ({"rounds": 6}, "short_chain"),
        ({"rounds": 0}, "bad_request"),
        ({"commitment": "old"}, "stale_commitment"),
        ({"moves": [16]}, "bad_cell"),
    ]:
        assert await me.refused(**REPEAT | {"rounds": 5} | change) == code
    reply = await me.ask(**REPEAT | {"moves": []}, rounds=5, commitment=commitment)
    assert (reply["payouts"], reply["server_seed"], reply["round"]["status"]) == ([], None, "open")
    assert await me.refused(**REPEAT, rounds=1) == "round_open"


async def test_a_full_store_turns_it_down_whole_and_ends_the_chain(server, db):
    me = await player(server)
    commitment = (await me.ask("chain", rounds=9))["commitment"]
    db.config_set("maxmemory", 1)
    refusal = await me.frame(REPEAT | {"rounds": 5})
    assert (refusal["error"]["code"], refusal["balance"], await me.statuses()) == (
        "store_full",
        1000 * COIN,
        [],
    )
    db.config_set("maxmemory", 0)
    await eventually(lambda: not server.worker.store.client.full)
    # Unless the server knew that Redis was full, and so drew nothing.
    is_new = refusal["commitment"] != commitment
    assert (await me.frame(REPEAT | {"rounds": 5}))["ok"] != is_new


async def test_a_mistake_in_the_game_voids_only_the_round_that_met_it(make_server):
    class Flawed(Game):
        name, max_win = "flawed", 1

        def start(self):
            return None

        def node(self, state):
            return Chance([(19, 1), (1, 0)]) if state is None else Paid(state // state - 1)

    server = await make_server(games=offering(Flawed))
    me = await player(server)
    await me.ask("chain", rounds=500)
    reply = await me.ask("repeat", game="flawed", stake=COIN, rounds=500)
    assert (reply["round"]["status"], reply["round"]["reason"]) == ("voided", "game_error")
    assert 0 < len(reply["payouts"]) == 1000 - reply["balance"] // COIN
    assert await me.refused("repeat", game="flawed", stake=COIN, rounds=1) == "game_error"
    assert (await reconcile(server.worker.store)).differences == {}


async def test_the_limits_count_its_rounds(make_server, db):
    limits = {"exempt_loopback": False, "requests_per_second": 1, "ledger_entries": 40}
    me = await player(await make_server(limits=limits))
    await me.ask("chain", rounds=1024)
    replies = await me.frame([REPEAT | {"rounds": 30}] * 2 + [REPEAT | {"rounds": 500}, {"op": "balance"}])
    assert [reply["ok"] for reply in replies] == [True, True, True, False]
    assert 400 < replies[3]["error"]["retry_after"] < 500
    await eventually(lambda: db.llen(f"sapper:{{{me.id}}}:ledger") == 1)
