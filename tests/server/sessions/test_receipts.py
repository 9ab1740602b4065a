"""What the server signs, and for whom."""

import json

import pytest

from sapper_engine.protocol.receipts import check_reply, check_request, open_receipt
from tests.server.seating import table_of
from tests.server.wire import BANK, START, dial, get, player, reveal

HELLO = {"op": "hello", "receipts": True}
SIGNED = [
    START,
    reveal(0),
    BANK,
    {"op": "chain", "rounds": 3},
    {**START, "op": "repeat", "rounds": 2, "moves": [0, "bank"]},
    {"op": "balance"},
    {"op": "history"},
]
UNSIGNED = [{"op": "games"}, {"op": "leaderboard"}, {"op": "feed"}, BANK, {"op": "cheat"}]


@pytest.mark.parametrize("text", [False, True])
async def test_each_reply_with_a_commitment_a_round_or_a_balance_is_signed(server, text):
    me, sent = await dial(server, text), [HELLO, *SIGNED, *SIGNED]
    replies = [await me.frame(request) for request in sent[:8]] + await me.frame(sent[8:])
    hello = replies[0]
    [public] = json.loads((await get(server, "/.well-known/jwks.json"))[1])["keys"]
    for number, (request, reply) in enumerate(zip(sent, replies, strict=True), 1):
        key, receipt = open_receipt(reply["receipt"])
        check_request(receipt, request)
        check_reply(receipt, reply)
        assert key == hello["key"] == public["kid"]
        assert (receipt.wallet, receipt.connection) == (hello["player"]["id"], hello["connection"])
        assert (receipt.number, hello["token"] in repr(receipt)) == (number, False)
    assert not any("receipt" in reply for reply in await me.frame(UNSIGNED))


async def test_a_client_that_does_not_ask_gets_none_and_can_prove_its_rounds_later(server):
    me = await player(server)
    replies = await me.frame(SIGNED)
    assert not any("receipt" in reply for reply in (me.hello, *replies))
    back = await player(server, me.token, hello={"receipts": True})
    _, receipt = open_receipt((await back.ask("history"))["receipt"])
    assert receipt.reply["rounds"] == replies[-1]["rounds"]


async def test_the_events_of_a_table_are_signed_for_each_seat(server):
    a, b = await table_of(server, server, hello={"receipts": True})
    await a.ask("reveal", cell=0)
    await a.frame({"op": "stand"})
    await b.frame({"op": "stand"})
    for me in (a, b):
        assert {event["event"] for event in me.events} == {"table", "round"}
        for event in me.events:
            _, receipt = open_receipt(event["receipt"])
            check_reply(receipt, event)
            assert (receipt.request, receipt.wallet) == (None, me.id)


async def test_a_connection_that_has_lost_its_wallet_signs_no_history(server, db):
    me = await player(server, hello={"receipts": True})
    db.hset(f"sapper:{{{me.id}}}:wallet", "owner", "wother/connection")
    assert await me.refused("history") == "unavailable"


async def test_a_frame_of_signed_replies_stays_under_a_mebibyte(make_server):
    me = await player(await make_server(), text=True, hello={"receipts": True})
    await me.ask("chain", rounds=100)
    await me.ask(**START | {"op": "repeat", "game": "cascade"}, rounds=100)
    replies = await me.frame([{"op": "history", "limit": 100}] * 64)
    assert (replies[0]["ok"], replies[-1]["error"]["code"]) == (True, "too_large")
