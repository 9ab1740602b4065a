"""No draw is made that the player has not paid for and is not shown. These count the words that are drawn."""

from collections import Counter

import pytest

from sapper_engine.rules import draw as chance
from sapper_server.play.solo import Solo
from tests.server.oracle import sha256
from tests.server.wire import BANK, COIN, START, eventually, metric, player, reveal

GAMES = ["pattern", "classic", "ladder", "cascade"]


@pytest.fixture
def drawn(monkeypatch):
    """How many words each server seed has given, by its commitment."""
    counts = Counter()

    def counting(server_seed, client_seed):
        for word in chance.words(server_seed, client_seed):
            counts[sha256(server_seed)] += 1
            yield word

    monkeypatch.setattr("sapper_server.play.solo.words", counting)
    return counts


@pytest.mark.parametrize("game", GAMES)
async def test_no_refused_start_draws(server, drawn, game):
    me = await player(server)
    start = {**START, "game": game}
    for change, code in [
        ({"stake": 1001 * COIN}, "insufficient_funds"),
        ({"stake": 1}, "bad_stake"),
        ({"options": {"doors": 1}}, "bad_option"),
        ({"commitment": "old"}, "stale_commitment"),
    ]:
        assert (await me.frame(start | change))["error"]["code"] == code
    assert not drawn
    assert (await me.frame([START, start]))[1]["error"]["code"] == "round_open"
    assert drawn == {me.hello["commitment"]: 1}


async def test_ladder_draws_each_step_when_it_is_taken(server, drawn):
    me, steps = await player(server), 0
    while steps < 20:
        drawn.clear()
        round = (await me.start("ladder"))["round"]
        assert not drawn
        while round["status"] == "open":
            before, rain = drawn.total(), round["rain"]
            round = (await me.ask("reveal"))["round"]
            # The attempt; after a success short of the top, whether it rains; and then how much.
            due = 3 if round["rain"] > rain else 2 if round["status"] == "open" else 1
            assert drawn.total() - before == due
            steps += 1


@pytest.mark.parametrize("named", [True, False])
async def test_a_seed_that_a_full_store_turned_down_is_never_played(server, drawn, db, named):
    me = await player(server)
    first = me.hello["commitment"]
    # The store fills between two of the server's looks at it.
    server.worker.heartbeat._probe_memory = _no_probe
    db.config_set("maxmemory", 1)
    start = {**START, "commitment": first} if named else START
    refusal, *rest = await me.frame([start, reveal(15), BANK])
    assert (refusal["error"]["code"], refusal["balance"]) == ("store_full", 1000 * COIN)
    assert refusal["commitment"] != first
    assert [reply["error"]["code"] for reply in rest] == ["no_round"] * 2
    # The mine in cell 15 would have made this 3.
    assert await metric(server, 'sapper_errors_total{code="no_round"}') == 2

    db.config_set("maxmemory", 0)
    del server.worker.heartbeat._probe_memory
    await eventually(lambda: not server.worker.store.client.full)
    assert await me.refused(**START, commitment=first) == "stale_commitment"
    await me.ask(**START, commitment=refusal["commitment"])
    assert drawn == {first: 1, refusal["commitment"]: 1}


async def test_a_store_that_is_known_to_be_full_costs_no_draw(server, drawn, db):
    me = await player(server)
    db.config_set("maxmemory", 1)
    await eventually(lambda: server.worker.store.client.full)
    refusal = await me.frame(START)
    assert (refusal["error"]["code"], refusal["commitment"], drawn) == (
        "store_full",
        me.hello["commitment"],
        {},
    )


async def test_a_frame_that_was_turned_down_stays_so_though_room_comes_back(server, drawn, db, monkeypatch):
    """Its client seed is known by then, and the server has yet to commit to the seed that it would meet."""
    me, reset = await player(server), Solo.forget_turned_down

    def reset_with_room(solo):
        db.config_set("maxmemory", 0)
        server.worker.store.client.full = False
        reset(solo)

    monkeypatch.setattr(Solo, "forget_turned_down", reset_with_room)
    server.worker.heartbeat._probe_memory = _no_probe
    db.config_set("maxmemory", 1)
    assert await me.refused(**START) == "store_full"
    assert drawn == {me.hello["commitment"]: 1}
    await me.start()


async def test_a_full_store_never_undoes_the_end_of_a_round_that_was_shown(server, db):
    me = await player(server)
    await me.start()
    server.worker.heartbeat._probe_memory = _no_probe
    db.config_set("maxmemory", 1)
    lost, _ = await me.frame([reveal(15), START])
    assert (lost["round"]["status"], await me.statuses()) == ("lost", ["lost"])


async def _no_probe():
    pass


async def test_a_rate_limit_never_lifts_in_mid_frame(make_server):
    """It would skip one move and make the next. This one refills while a frame runs."""
    server = await make_server(limits={"exempt_loopback": False, "requests_per_second": 10**9})
    me = await player(server)
    (connection,) = server.worker.listener.connections
    bucket = connection._session.bucket
    bucket._left, bucket._rate, bucket._burst = 0, 20_000, 1
    for _ in range(20):
        accepted = [reply["ok"] for reply in await me.frame([{"op": "balance"}] * 64)]
        assert accepted == sorted(accepted, reverse=True)
