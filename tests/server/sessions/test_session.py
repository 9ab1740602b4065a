import asyncio
import json

import msgpack
import pytest

from tests.engine.play import check_round
from tests.server.oracle import MINE, ONE_REVEAL, THREE_REVEALS, mines_of, sha256
from tests.server.wire import BANK, COIN, START, dial, player, reveal

FORFEITS = {"on_drop": "forfeit"}


@pytest.mark.parametrize("text", [False, True])
async def test_a_round_pays_the_reference_multiplier_and_proves_its_board(server, text):
    me = await player(server, text=text)
    assert (me.hello["protocol"], me.hello["balance"]) == (1, 1000 * COIN)
    started = await me.ask("start", game="pattern", stake=COIN, commitment=me.hello["commitment"])
    assert started["balance"] == 999 * COIN
    assert started["round"] | {"id": 0} == {
        "id": 0, "game": "pattern", "options": {"mines": 3}, "stake": COIN, "status": "open",
        "support": 524, "quote": 0, "can_bank": False, "revealed": [], "eligible": list(range(16)),
    }  # fmt: skip
    assert (await me.ask("odds"))["odds"][0] == {"cell": 0, "chance": 422 / 524, "quote": ONE_REVEAL}
    for cell in range(3):
        shown = (await me.ask("reveal", cell=cell))["round"]
    assert (shown["support"], shown["quote"]) == (261, THREE_REVEALS)
    assert not {"mines", "proof", "hit"} & set(shown)

    banked = await me.ask("bank")
    proof = banked["round"]["proof"]
    assert banked["balance"] == 999 * COIN + THREE_REVEALS
    assert (
        sha256(proof["server_seed"]) == proof["commitment"] == me.hello["commitment"] != banked["commitment"]
    )
    assert banked["round"]["mines"] == mines_of(proof["server_seed"])


@pytest.mark.parametrize("text", [False, True])
async def test_a_batch_of_one_gets_a_batch_of_one(server, text):
    me = await player(server, text=text)
    replies = [await me.frame([request | {"id": 7}]) for request in (START, BANK, reveal(0), BANK)]
    assert [(reply["id"], reply["ok"]) for [reply] in replies] == [
        (7, True),
        (7, False),
        (7, True),
        (7, True),
    ]


async def test_a_batch_runs_on_past_a_loss(server):
    me = await player(server)
    replies = await me.frame(
        [{**r, "id": i} for i, r in enumerate([START, reveal(MINE), BANK, START, reveal(0), BANK])]
    )
    assert [reply["id"] for reply in replies] == list(range(6))
    assert [reply["ok"] for reply in replies] == [True, True, False, True, True, True]
    assert (replies[1]["round"]["hit"], replies[1]["round"]["payout"]) == (MINE, 0)
    assert replies[5]["balance"] == 998 * COIN + ONE_REVEAL


async def test_hello_and_history_can_be_batched_with_play(server):
    me = await dial(server)
    replies = await me.frame([{"op": "hello"}, START, reveal(0), BANK, {"op": "history"}, {"op": "balance"}])
    assert replies[4]["rounds"][0].items() >= replies[3]["round"].items()
    assert replies[5]["balance"] == 999 * COIN + ONE_REVEAL


async def test_requests_sent_ahead_are_answered_in_order(server):
    me = await player(server)
    for number in range(300):
        await me.send({**[START, reveal(0), BANK][number % 3], "id": number})
    replies = [await me.reply() for _ in range(300)]
    assert [reply["id"] for reply in replies] == list(range(300))
    assert replies[-1]["balance"] == 900 * COIN + 100 * ONE_REVEAL


async def test_a_reply_uses_the_encoding_of_its_request_even_in_fragments(server):
    me = await player(server)
    await me.socket.send(['{"op":', '"balance"}'])
    assert json.loads(await me.socket.recv(decode=None))["balance"] == 1000 * COIN
    await me.socket.send(msgpack.packb({"op": "balance"}))
    assert isinstance(await me.socket.recv(), bytes)


BAD_FRAMES = [
    "", "nonsense", "3", "null", "[]", '{"op":"bank"} x', '{"op":"\\ud800"}', "[" * 20_000,
    '{"op":"bank","x":' + "[" * 9 + "]" * 9 + "}", json.dumps([BANK] * 65), '{"op":"reveal","cell":NaN}',
    b"", b"\xc1", b"\x91" * 20_000, b"\xdd\xff\xff\xff\xff", b"\x81\x01\x02", msgpack.packb(BANK) + b"\0",
    msgpack.packb(msgpack.ExtType(5, b"x")),
]  # fmt: skip
BAD_REQUESTS = [
    ({}, "bad_request"), ({"op": 1}, "bad_request"), ({"op": "cheat"}, "unknown_op"),
    ({"op": "hello"}, "bad_request"),
    ({"op": "reveal"}, "bad_request"), (reveal(True), "bad_request"), (reveal("1"), "bad_request"),
    (reveal(1.0), "bad_request"), ({"op": "bank", "cell": 1}, "bad_request"), (reveal(0), "bad_cell"),
    (reveal(16), "bad_cell"), (reveal(-1), "bad_cell"), (reveal(2**63), "bad_cell"), (START, "round_open"),
    ({"op": "refill"}, "cannot_refill"), ({"op": "history", "limit": 101}, "bad_request"),
    ({"op": "history", "before": "x"}, "bad_request"), ({"op": "stay"}, "no_table"),
    ({"op": "sit", "table": "t"}, "round_open"), ({"op": "leaderboard", "period": "week"}, "bad_request"),
]  # fmt: skip


@pytest.mark.parametrize("text", [False, True])
async def test_bad_input_costs_neither_a_coin_nor_the_open_round(server, text):
    me = await player(server, text=text)
    await me.frame([START, reveal(0)])
    for frame in BAD_FRAMES:
        await me.socket.send(frame)
        reply = await me.reply()
        assert (reply["id"], reply["error"]["code"]) == (None, "bad_frame"), frame[:40]
    for request, code in BAD_REQUESTS:
        reply = await me.frame({**request, "id": "mine"})
        assert (reply["id"], reply["error"]["code"]) == ("mine", code), request
    for bad_id in (True, 1.5, 2**53, "x" * 65, [1]):
        reply = await me.frame({**BANK, "id": bad_id})
        assert (reply["id"], reply["error"]["code"]) == (None, "bad_request")
    assert (await me.ask("bank"))["balance"] == 999 * COIN + ONE_REVEAL


@pytest.mark.parametrize(
    ("change", "code", "says"),
    [
        ({"game": "poker"}, "unknown_game", "pattern"),
        ({"stake": 0}, "bad_stake", "1 to 10000"),
        ({"stake": -COIN}, "bad_stake", "1 to 10000"),
        ({"stake": COIN + COIN // 2}, "bad_stake", "steps of 1"),
        ({"stake": 10_001 * COIN}, "bad_stake", "10000"),
        ({"stake": 1_001 * COIN}, "insufficient_funds", "1000"),
        ({"stake": 1e6}, "bad_request", "stake"),
        ({"options": {"mines": 13}}, "bad_option", "1 to 12"),
        ({"options": {"mine": 3}}, "bad_option", "mines"),
        ({"options": {"mines": True}}, "bad_request", "options"),
        ({"game": "classic", "options": {"cells": 9, "mines": 9}}, "bad_option", "1 to 8"),
        ({"client_seed": "x" * 65}, "bad_request", "64"),
        ({"commitment": "0" * 64}, "stale_commitment", "current"),
        ({"mines": 3}, "bad_request", "mines"),
    ],
)
async def test_a_refused_start_changes_nothing(server, change, code, says):
    me = await player(server)
    error = (await me.frame({**START, **change}))["error"]
    assert error["code"] == code
    assert says in error["message"]
    assert (await me.frame({**START, "commitment": me.hello["commitment"]}))["balance"] == 999 * COIN


async def test_what_needs_a_hello_a_round_or_a_reveal_first(server):
    me = await dial(server)
    names = [game["name"] for game in (await me.ask("games"))["games"]]
    assert names == ["pattern", "classic", "ladder", "cascade", "towers", "hilo", "dice", "blackjack"]
    assert await me.refused("balance") == "hello_first"
    assert await me.refused("hello", token="guess") == "unknown_token"
    assert (
        await me.refused("hello", name="a\x1b[2J")
        == await me.refused("hello", name="\ufb2c" * 11)
        == "bad_request"
    )
    assert (await me.ask("hello", name=" <b>Żółć 名</b> "))["player"]["name"] == "<b>Żółć 名</b>"
    assert [await me.refused(op) for op in ("bank", "odds", "reveal")] == ["no_round"] * 3
    await me.start("ladder")
    assert await me.refused("bank") == "cannot_bank"
    assert await me.refused("reveal", cell=0) == "bad_request"


async def test_refill_is_manual_and_keeps_the_carry(server):
    me = await player(server)
    await me.frame([START, reveal(0), BANK, {**START, "stake": 990 * COIN}, reveal(MINE)])
    assert (await me.ask("balance"))["balance"] == 10_192_037
    assert await me.refused("refill") == "cannot_refill"
    await me.start()
    assert await me.refused("refill") == "cannot_refill"
    assert (await me.ask("reveal", cell=MINE))["balance"] == 9_192_037
    assert (await me.ask("refill"))["balance"] == 1_000_192_037
    assert (await player(server, me.token)).hello["balance"] == 1_000_192_037


async def test_a_round_that_could_reach_the_amount_limit_is_refused(make_server, db):
    server = await make_server()
    first = await player(server)
    db.hset(f"sapper:{{{first.id}}}:wallet", "balance", 2**53 - 9 * COIN)
    me = await player(server, first.token)
    assert await me.refused("start", game="ladder", stake=COIN) == "bad_stake"
    assert (await me.start("ladder", COIN // 2))["balance"] == 2**53 - 9_500_000
    assert db.hget(f"sapper:{{{first.id}}}:wallet", "balance") == str(2**53 - 9_500_000)


async def test_a_bank_sent_just_before_leaving_is_paid(server):
    me = await player(server)
    await me.frame([START, reveal(0)])
    await me.send(BANK)
    await me.socket.close()
    assert (await player(server, me.token)).hello["balance"] == 999 * COIN + ONE_REVEAL


async def test_the_newest_connection_wins_on_any_server(server, make_server):
    me = await player(server)
    for number, where in enumerate([server, await make_server(), server]):
        shown = (await me.frame(reveal(number) if number else START))["round"]
        newer = await player(where, me.token, hello={"resume": True})
        assert (newer.hello["round"], newer.hello["balance"]) == (shown, 999 * COIN)
        assert await me.close_code() == 4001
        me = newer


async def test_a_bank_that_races_a_takeover_is_paid_or_forfeited_but_never_both(server, make_server):
    other, me = await make_server(), await player(server, hello=FORFEITS)
    balance, seen = 1000 * COIN, set()
    for delay in [None, *(step / 2000 for step in range(12))]:
        await me.frame([START, reveal(0)])
        rival = await dial(other)
        if delay is None:
            await me.ask("bank")
        await rival.send({"op": "hello", "token": me.token})
        if delay is not None:
            await asyncio.sleep(delay)
            await asyncio.gather(me.send(BANK), return_exceptions=True)
        hello = await rival.reply()
        last = (await rival.ask("history", limit=1))["rounds"][0]
        balance += {"banked": ONE_REVEAL, "forfeited": 0}[last["status"]] - COIN
        assert hello["balance"] == balance
        assert await me.close_code() == 4001
        assert all(reply["round"]["status"] == last["status"] for reply in me.events if reply["ok"])
        seen.add(last["status"])
        me = await player(server, me.token, hello=FORFEITS)
    assert "banked" in seen


async def test_a_refill_on_a_new_connection_waits_for_the_old_round(server, make_server):
    me = await player(server, hello=FORFEITS)
    await me.frame([{**START, "stake": 1000 * COIN}, reveal(0)])
    rival = await dial(await make_server())
    _, replies = await asyncio.gather(
        me.send(BANK), rival.frame([{"op": "hello", "token": me.token}, {"op": "refill"}])
    )
    [status] = await rival.statuses()
    expected = {"banked": (1_192_037_914, False), "forfeited": (0, True)}[status]
    assert (replies[0]["balance"], replies[1]["ok"]) == expected


async def test_history_pages_through_every_game_and_verifies(make_server):
    me = await player(await make_server())
    played = []
    for game in ("pattern", "classic", "ladder", "cascade") * 8:
        step = {"op": "reveal"} if game == "ladder" else reveal(4)
        replies = await me.frame([{**START, "game": game, "client_seed": "zażółć"}, step, BANK])
        played.insert(0, [reply for reply in replies if reply["ok"]][-1]["round"])
    assert len((await me.ask("history"))["rounds"]) == 20
    found = []
    while page := (await me.ask("history", limit=7, **{"before": found[-1]["id"]} if found else {}))[
        "rounds"
    ]:
        found += page
    assert [{k: v for k, v in round.items() if k != "ended_at"} for round in found] == played
    assert [check_round(round).payout for round in found] == [round["payout"] for round in played]


async def test_guide_finds_the_published_best_way(server):
    me = await player(server)
    guide = await me.ask("guide", game="classic", stake=COIN, target=2 * COIN)
    assert guide["target"].items() >= {"chance": 0.48, "options": {"cells": 25, "mines": 13}}.items()
    assert await me.refused("guide", game="pattern", stake=1) == "bad_stake"
