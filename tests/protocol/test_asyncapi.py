"""The AsyncAPI document, held against the official schema and against a real server's traffic."""

import asyncio
import json
import re
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from sapper.loading.own_games import load_game
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.protocol.asyncapi import document
from sapper_engine.protocol.errors import CLOSE_CODES, ERROR_CODES, CloseCode
from sapper_engine.protocol.requests import OPERATIONS
from sapper_engine.rules.variant import Variant
from tests.games.loading import WIDE_THEN_BROKEN, variant, write_game
from tests.server.games import DARE, Dare, offering
from tests.server.oracle import MINE, rigged
from tests.server.seating import TWO_SEEDS, play_alone_twice
from tests.server.wire import BANK, COIN, START, Wire, dial, get, player, reveal
from tools import protocol_types

ROOT = Path(__file__).parents[2]
OFFICIAL = ROOT / "node_modules/@asyncapi/specs/schemas/3.0.0-without-$id.json"
DOCUMENT = document()
SCHEMAS = DOCUMENT["components"]["schemas"]


@cache
def validator(*names):
    """Stricter than the document, which leaves room for later fields: here each field must be described."""
    schemas = {
        name: {**schema, "additionalProperties": False} if "properties" in schema else schema
        for name, schema in SCHEMAS.items()
    }
    choices = [{"$ref": f"#/components/schemas/{name}"} for name in names]
    return Draft7Validator({"anyOf": choices, "components": {"schemas": schemas}})


def named(part):
    return [message["$ref"].rpartition("/")[2] for message in part["messages"]]


async def test_the_served_document_is_asyncapi_3(server):
    status, text = await get(server, "/asyncapi.json")
    assert (status, json.loads(text)) == (200, DOCUMENT)
    assert all(schema["description"] for schema in SCHEMAS.values())
    for reference in re.findall(r'"\$ref":"#/([^"]*)"', text):
        found = DOCUMENT
        for step in reference.split("/"):
            found = found[step]
    if not OFFICIAL.exists():
        pytest.skip("the official schema comes with `make lint`")
    Draft7Validator(json.loads(OFFICIAL.read_text(encoding="utf-8"))).validate(DOCUMENT)


@pytest.fixture
def traffic(monkeypatch):
    """Each frame that a test sends with its reply, and each event with None."""
    seen, frame, receive = [], Wire.frame, Wire.receive

    async def noting_frame(wire, value):
        seen.append((value, reply := await frame(wire, value)))
        return reply

    async def noting_events(wire):
        if "event" in (message := await receive(wire)):
            seen.append((None, message))
        return message

    monkeypatch.setattr(Wire, "frame", noting_frame)
    monkeypatch.setattr(Wire, "receive", noting_events)
    return seen


async def play_alone(server, games, text):
    me = await player(server, name="Ada", text=text)
    await me.frame([{"op": op, "id": op} for op in ("games", "feed", "balance", "refill", "cheat", "stay")])
    await me.frame([{"op": "chain", "rounds": 2}, {**START, "moves": [0, "bank"]}])
    for game in games:
        start, step = (
            {**START, "game": game},
            {"op": "reveal"} if game == "ladder" else {"op": "move", "move": 0},
        )
        for steps in (1, 40):
            await me.frame([start, {"op": "odds"}, *[step] * steps, reveal(1), BANK])
        await me.frame({"op": "preview", "game": game})
    for game in ("ladder", "dice"):
        await me.frame({"op": "guide", "game": game, "stake": COIN, "target": 2 * COIN})
    await me.frame([{"op": "chain", "rounds": 9}, {**START, "op": "repeat", "game": "coin", "rounds": 3}])
    await me.frame(
        [{**DARE, "op": "repeat", "rounds": 2, "moves": moves} for moves in (["raise", "call"], [])]
    )
    me = await player(server, me.token, text=text, hello={"resume": True, "receipts": True, "scenes": True})
    await me.frame([{"op": "feed"}, {"op": "odds"}, *[{"op": "move", "move": move} for move in (1, 0)]])
    while "staked" not in str(await me.event("feed")):
        await me.frame({**DARE, "moves": ["raise", "call"]})
    await me.frame(
        [{**START, "game": "blackjack", "moves": ["stand"]}, {**START, "game": "towers"}, reveal(0), BANK]
    )
    await me.frame([{**START, "game": "cups", "options": {"cups": 2}, "moves": ["right"]}])
    await me.frame(
        [
            {**START, "stake": 1},
            {**START, "stake": True},
            {"op": "history", "outlook": True, "scenes": True, "limit": 2},
        ]
    )
    await me.frame([{"op": "history"}, {"op": "leaderboard"}])
    await me.frame([])
    return me


async def play_at_a_table(host, other, text):
    a, b, watcher = await player(host, name="Ada"), await player(other, text=text), await player(other)
    for one in (a, b):
        await one.ask("sit", table="t")
    await watcher.ask("watch", table="t")
    await a.ask("tables")
    for cell in (0, MINE):
        for one in (a, b):
            await one.ask("enter", stake=COIN)
        await a.ask("odds")
        await (b if cell else a).ask("move", move=cell)
        if cell == 0:
            b.socket.transport.abort()
            b = await player(other, b.token, text=text, hello={"resume": True, "receipts": True})
            await b.ask("stay")
            await a.frame([BANK, {"op": "history"}])
            await b.ask("reveal", cell=1)
            await b.ask("bank")
    await a.ask("stand")
    await host.stop()
    await b.event("table_closed")


async def lose_an_idle_seat(server):
    me, *others, newcomer = [await player(server) for _ in range(9)]
    for one in (*others, me):
        await one.ask("sit", table="u")
    await play_alone_twice(server, me)
    await newcomer.ask("sit", table="u")
    await others[0].event("table_closed")


async def meet_faults(make_server, db, token):
    server = await make_server()
    me = await player(server, token)
    await me.start(stake=me.hello["balance"] // COIN * COIN)
    await me.socket.close()
    await (me := await player(server, token)).ask("refill")
    await me.frame({"op": "history", "limit": 100})
    limited = await dial(await make_server(limits={"exempt_loopback": False, "requests_per_second": 1}))
    for _ in range(2):
        await limited.frame([BANK] * 64)
    await asyncio.to_thread(db.config_set, "maxmemory", 1)
    assert await me.refused(**START) == "store_full"


async def test_real_traffic_is_what_the_document_says(make_server, db, tmp_path, traffic):
    games = {name: Variant(game) for name, game in SHIPPED.items()}
    games |= {name: variant(name) for name in ("coin", "cups")} | offering(Dare)
    games["towers"] = Variant(SHIPPED["towers"], {"floors": 5})
    games["mine"] = Variant(load_game(str(write_game(tmp_path, WIDE_THEN_BROKEN))), allow_player_edge=True)
    server = await make_server(games=games)
    me = await play_alone(server, games, text=True)
    await play_at_a_table(await make_server(seeds=rigged(TWO_SEEDS)), server, text=False)
    await lose_an_idle_seat(await make_server())
    await meet_faults(make_server, db, me.token)

    operations, done = DOCUMENT["operations"], set()
    events = validator(
        *(name for each in operations.values() if each["action"] == "send" for name in named(each))
    )
    for sent, received in traffic:
        if sent is None:
            events.validate(received)
            done.add(received["event"])
            continue
        if isinstance(received, list):
            validator("Replies").validate(received)
        for request, reply in (
            zip(sent, received, strict=True) if type(received) is list else [(sent, received)]
        ):
            if reply["ok"]:
                validator(*named(operations[request["op"]])).validate(request)
                validator(*named(operations[request["op"]]["reply"])).validate(reply)
                done.add(request["op"])
            else:
                validator("Refusal").validate(reply)
    assert done == {*OPERATIONS, "table", "round", "table_closed", "feed"}
    # Every field that the server can send was there to be checked.
    told = set(re.findall(r'"(\w+)":', json.dumps([received for _, received in traffic])))
    sendable = [schema for name, schema in SCHEMAS.items() if not name.endswith("Request")]
    assert {field for schema in sendable for field in schema.get("properties", ())} <= told


@pytest.mark.parametrize(
    "change", [{"quote": None}, {"status": "lost"}, {"stake": 1.5}, {"hit": None}, {"x": 1}]
)
async def test_a_round_that_breaks_the_document_is_noticed(server, change):
    reply = await (await player(server)).start()
    assert validator("RoundReply").is_valid(reply)
    assert not validator("RoundReply").is_valid(reply | {"round": reply["round"] | change})


def test_the_code_has_the_documents_error_and_close_codes():
    source = "".join(
        path.read_text("utf-8") for part in ("engine", "server") for path in (ROOT / part).rglob("*.py")
    )
    assert set(re.findall(r'Refused\(\s*"(\w+)"', source)) == set(ERROR_CODES)
    assert {*CloseCode} <= set(CLOSE_CODES)


def test_the_pages_types_are_current():
    committed = protocol_types.PATH.read_text("utf-8")
    assert committed == protocol_types.declarations(), "run `python -m tools.protocol_types`"
