"""A round waits in the store and is played on, unless that could give its player an edge."""

import asyncio
import json

import pytest
import redis
from websockets.exceptions import ConnectionClosed

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from sapper_server.store.books.reconcile import reconcile
from sapper_server.transport.connection import Connection
from tests.engine.play import check_round
from tests.server.games import DARE, Dare, offering
from tests.server.oracle import MINE, ONE_REVEAL, THREE_REVEALS, rigged, sha256
from tests.server.wire import BANK, COIN, START, cut, eventually, player, reveal

RESUME = {"resume": True}
RAISE = {"op": "move", "move": "raise"}


def ending(round):
    return round["status"], round["payout"], round["reason"]


async def test_a_round_of_any_game_goes_on_from_each_move_on_another_server(make_server):
    servers = await make_server(), await make_server()
    me, resumed = await player(servers[0]), set()
    for game in [*SHIPPED] * 3:
        reply, moves = await me.ask("start", game=game, stake=COIN, client_seed="abc"), 0
        while (shown := reply["round"])["status"] == "open":
            me.socket.transport.abort()
            me = await player(servers[(moves := moves + 1) % 2], me.token, hello=RESUME)
            assert (me.hello["round"], me.hello["balance"]) == (shown, reply["balance"])
            resumed.add(game)
            last = {"op": "move", "move": shown.get("eligible", [0])[-1]}
            reply = await me.frame(BANK if moves > 2 and shown["can_bank"] else last)
        assert check_round(shown).payout == shown["payout"]
        assert not moves or shown["proof"]["commitment"] == me.hello["commitment"]
    assert resumed == SHIPPED.keys() - {"cascade", "dice"}
    assert (await reconcile(servers[0].worker.store)).differences == {}


async def test_a_killed_server_loses_no_move_and_its_stake_is_not_forfeited(serve, make_server, redis_url):
    doomed = await serve("--redis", redis_url)
    ahead, dealt = await player(doomed), await player(doomed)
    shown = await ahead.open_safely()
    while (await dealt.start("blackjack"))["round"]["status"] != "open":
        pass
    balance = (await dealt.ask("balance"))["balance"]
    doomed.process.kill()
    survivor = await make_server(lease_seconds=2)
    back = await player(survivor, ahead.token, hello=RESUME | {"replace": False})
    assert back.hello["round"] == shown["round"]
    assert (await back.ask("bank"))["round"]["payout"] == shown["round"]["quote"]
    back = await player(survivor, dealt.token)
    assert (ending(back.hello["round"]), back.hello["balance"]) == (
        ("voided", COIN, "not_resumed"),
        balance + COIN,
    )


async def test_a_shutdown_leaves_rounds_waiting_and_the_books_count_them(make_server):
    server = await make_server(seeds=rigged())
    me = await player(server, name="Ada", hello={"on_drop": "forfeit"})
    await me.frame([START, reveal(MINE), START, reveal(0)])
    await server.stop()
    other = await make_server()
    books = await reconcile(other.worker.store)
    assert (books.open_rounds, books.waiting_rounds, books.rounds, books.balance) == (1, 1, 1, 998 * COIN)
    back = await player(other, me.token, hello=RESUME)
    assert (await back.ask("leaderboard"))["you"]["profit"] == -COIN
    assert (await reconcile(other.worker.store)).waiting_rounds == 0
    assert (await back.frame([reveal(1), reveal(2), BANK]))[2]["round"]["payout"] == THREE_REVEALS


@pytest.mark.parametrize("resumes", [False, True])
async def test_a_hand_that_was_let_wait_or_resumed_is_not_refunded_by_a_restart(make_server, resumes):
    server = await make_server(games=offering(Dare))
    me = await player(server)
    await me.frame(DARE)
    if resumes:
        await server.stop()
        server = await make_server(games=offering(Dare))
        await player(server, me.token, hello=RESUME)
    else:
        await cut(server, me)
    await server.stop()
    back = await player(await make_server(games=offering(Dare)), me.token)
    assert ending(back.hello["round"]) == ("forfeited", 0, "not_resumed")


async def test_a_quote_under_the_stake_is_refunded_only_if_the_server_alone_stopped_play(make_server):
    mean = {"pattern": Variant(SHIPPED["pattern"], {"rtp": "0.5"})}
    server = await make_server(games=mean, seeds=rigged())
    players = _, dropped, resumed = [await player(server) for _ in range(3)]
    [quote] = {(await me.frame([START, reveal(0)]))[1]["round"]["quote"] for me in players}
    assert 0 < quote < COIN
    await cut(server, dropped)
    await server.stop()
    server = await make_server(games=mean)
    await player(server, resumed.token, hello=RESUME)
    await server.stop()
    server = await make_server(games=mean)
    hellos = [(await player(server, me.token)).hello for me in players]
    assert [(*ending(hello["round"]), hello["balance"]) for hello in hellos] == [
        ("voided", COIN, "not_resumed", 1000 * COIN),
        *[("banked", quote, "not_resumed", 999 * COIN + quote)] * 2,
    ]
    assert check_round(hellos[0]["round"]).payout == COIN
    assert (await reconcile(server.worker.store)).differences == {}


async def test_rounds_end_once_their_time_is_up_with_nobody_there(make_server, db):
    server = await make_server(games=offering(Dare), seeds=rigged(), limits={"round_seconds": 0.3})
    cases = [
        ([START, reveal(0)], "banked", ONE_REVEAL),
        ([START], "voided", COIN),
        ([DARE, RAISE], "forfeited", 0),
    ]
    players = []
    for is_cut in (True, False):
        for frame, *_ in cases:
            players.append(me := await player(server))
            await me.frame(frame)
            if is_cut:
                me.socket.transport.abort()
    assert [await me.close_code() for me in players[3:]] == [1008] * 3
    await eventually(lambda: not db.exists("sapper:wallets:watchlist"))
    assert (await reconcile(server.worker.store)).open_rounds == 0
    for me, (_, *outcome) in zip(players, cases * 2, strict=True):
        [round] = (await (await player(server, me.token, hello=RESUME)).ask("history"))["rounds"]
        assert ending(round) == (*outcome, "expired")


async def test_a_stream_of_requests_does_not_keep_a_round_open(make_server, monkeypatch):
    monkeypatch.setattr(Connection, "check_clocks", lambda *_: None)
    me = await player(await make_server(limits={"round_seconds": 0.05}))
    await me.start()
    with pytest.raises(ConnectionClosed, match="open for too long"):
        await eventually(lambda: ask_for_nothing(me))


async def ask_for_nothing(me):
    await me.frame({"op": "balance"})


async def test_a_hello_does_not_resume_a_round_that_the_sweep_has_yet_to_end(server, db):
    me = await player(server)
    await me.frame([START, reveal(0)])
    await cut(server, me)
    wallet = f"sapper:{{{me.id}}}:wallet"
    left_at, *rest = json.loads(db.hget(wallet, "round"))
    db.hset(wallet, "round", json.dumps([left_at - 1_800_000, *rest]))
    back = await player(server, me.token, hello=RESUME)
    assert ending(back.hello["round"]) == ("banked", ONE_REVEAL, "expired")


async def test_hanging_up_on_a_start_gets_the_server_no_new_seed(server, make_server):
    me = await player(server)
    commitment = (await me.frame([START, reveal(0), BANK]))[2]["commitment"]
    await cut(server, me)
    back = await player(await make_server(), me.token)
    assert back.hello["commitment"] == commitment
    assert sha256((await back.ask(**START, moves=[0, "bank"]))["round"]["proof"]["server_seed"]) == commitment


async def test_a_seed_that_was_shown_is_never_played_again_whoever_ended_its_round(server):
    me = await player(server)
    await me.start()
    back = await player(server, me.token)
    assert back.hello["round"]["proof"]["commitment"] == me.hello["commitment"] != back.hello["commitment"]


async def test_after_a_backup_is_restored_nothing_that_was_shown_is_played(make_server, redis_url):
    server = await make_server(games=offering(Dare), seeds=rigged())
    ahead, dealt, idle, live = players = [await player(server) for _ in range(4)]
    for me, frame in ((ahead, [START, reveal(0)]), (dealt, [DARE, RAISE]), (live, [START, reveal(0)])):
        await me.frame(frame)
    for me in players[:3]:
        await cut(server, me)
    with redis.Redis.from_url(redis_url, protocol=2) as raw:
        backup = {key: raw.dump(key) for key in raw.keys()}  # noqa: SIM118 (no dict)
        for me, frame in ((ahead, reveal(MINE)), (dealt, {"op": "move", "move": "call"}), (idle, START)):
            await (back := await player(server, me.token, hello=RESUME)).frame(frame)
            await cut(server, back)
        await live.ask("reveal", cell=1)
        for key, value in backup.items():
            raw.restore(key, 0, value, replace=True)

    assert await live.refused("reveal", cell=2) == "unavailable"
    hellos = [(await player(server, me.token, hello=RESUME)).hello for me in players]
    assert [ending(hello["round"]) if "round" in hello else None for hello in hellos] == [
        ("banked", ONE_REVEAL, "store_went_back"),
        ("voided", 2 * COIN, "store_went_back"),
        None,
        ("banked", ONE_REVEAL, "store_went_back"),
    ]
    assert not {hello["commitment"] for hello in hellos} & {me.hello["commitment"] for me in players}
    assert (await reconcile(server.worker.store)).differences == {}


async def test_a_new_run_id_ends_waiting_rounds_but_not_those_in_play(make_server, own_redis):
    server = await make_server(redis=own_redis.url, seeds=rigged(), patience_seconds=60)
    waiting, playing = await player(server), await player(server)
    for me in (waiting, playing):
        await me.frame([START, reveal(0)])
    await cut(server, waiting)
    own_redis.kill()
    await asyncio.to_thread(own_redis.start)
    shown = (await playing.ask("reveal", cell=1))["round"]
    assert (await player(server, playing.token, hello=RESUME)).hello["round"] == shown
    back = await player(server, waiting.token, hello=RESUME)
    assert ending(back.hello["round"]) == ("banked", ONE_REVEAL, "store_went_back")
    await server.stop()


async def test_a_round_keeps_its_settings_and_is_no_refund_where_its_game_is_missing(make_server):
    first = await make_server(games=offering(Dare), seeds=rigged())
    ahead, dealt = await player(first), await player(first)
    await ahead.frame([START, reveal(0)])
    await dealt.frame([DARE, RAISE])
    meaner = await make_server(games={"pattern": Variant(SHIPPED["pattern"], {"rtp": "0.5"})})
    assert (await (await player(meaner, ahead.token, hello=RESUME)).ask("bank"))["round"][
        "payout"
    ] == ONE_REVEAL
    round = (await player(meaner, dealt.token, hello=RESUME)).hello["round"]
    assert (ending(round), round["staked"]) == (("forfeited", 0, "game_changed"), 2 * COIN)
