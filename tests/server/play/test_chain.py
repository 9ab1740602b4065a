"""Whole rounds in one request, and many rounds under one commitment."""

import json
import random

import pytest

from tests.server.oracle import sha256
from tests.server.wire import BANK, COIN, START, eventually, get, player, reveal


def without_ids(reply):
    return reply | {"round": reply["round"] | {"id": None}}


@pytest.mark.parametrize("game", ["pattern", "classic", "ladder", "towers", "hilo"])
async def test_moves_give_what_the_same_moves_give_one_by_one(make_server, game):
    def same_seeds():
        return (sha256(str(number)) for number in range(1000)).__next__

    at_once, stepwise = [await player(await make_server(seeds=same_seeds())) for _ in range(2)]
    listed = {each["name"]: each for each in (await at_once.ask("games"))["games"]}
    chooser, start, endings = random.Random(game), {**START, "game": game}, set()
    for _ in range(30):
        moves = chooser.choices(listed[game]["moves"][:5], k=chooser.randrange(4))
        bank = chooser.random() < 0.7
        expected = await stepwise.ask(**start)
        for request in [{"op": "move", "move": move} for move in moves] + [BANK] * bank:
            if not (reply := await stepwise.frame(request))["ok"]:
                break
            expected = reply
        reply = await at_once.ask(**start, moves=moves + ["bank"] * bank)
        assert without_ids(reply) == without_ids(expected)
        endings.add(reply["round"]["status"])
        while reply["round"]["status"] == "open":
            move = {"op": "move", "move": (await at_once.ask("odds"))["odds"][0]["cell"] or 0}
            reply, _ = await at_once.ask(**move), await stepwise.ask(**move)
    assert endings == {"open", "banked", "lost"}


@pytest.mark.parametrize(
    ("moves", "code"),
    [
        ([0, "bank", 1], "bad_request"),
        ([0, 16], "bad_cell"),
        ([-1], "bad_cell"),
        (["north"], "bad_cell"),
        ([True], "bad_request"),
        ([0] * 1002, "bad_request"),
        ("bank", "bad_request"),
    ],
)
async def test_moves_that_make_no_sense_refuse_the_start(server, moves, code):
    me = await player(server)
    assert await me.refused(**START, moves=moves) == code
    reply = await me.ask(**START, commitment=me.hello["commitment"])
    assert reply["balance"] == 999 * COIN


async def test_the_monitor_scores_each_of_the_moves_once(server):
    me = await player(server)
    replies = await me.frame([{**START, "moves": [0, 5]}, reveal(10), BANK] * 20)
    ended = [reply["round"] for reply in replies if "commitment" in reply]
    made = sum(len(round["revealed"]) + ("hit" in round) for round in ended)
    assert len(ended) == 20
    assert json.loads((await get(server, "/status"))[1])["games"]["pattern"]["observations"] == made


async def test_one_commitment_fixes_a_chain_and_no_more(server):
    me = await player(server)
    commitment = (await me.ask("chain", rounds=100))["commitment"]
    assert commitment != me.hello["commitment"]
    start = {**START, "moves": [0, "bank"]}
    replies = [*await me.frame([start] * 64), *await me.frame([start] * 38)]
    proofs = [reply["round"]["proof"] for reply in replies]
    seeds = [proof["server_seed"] for proof in proofs]
    assert [sha256(seed) for seed in seeds] == [proof["commitment"] for proof in proofs]
    assert [sha256(seed) for seed in seeds[:100]] == [commitment, *seeds[:99]]
    assert sha256(seeds[100]) != seeds[99]
    assert [reply["commitment"] for reply in replies[:-1]] == [proof["commitment"] for proof in proofs[1:]]
    # HMAC hashes a key that is longer than its block, and that hash is the commitment, which is public.
    assert {len(seed) for seed in seeds} == {64}


async def test_a_chain_ends_with_its_connection_or_another_chain(server):
    async def plays_on_chain(me):
        seed = (await me.ask(**START, moves=[0, "bank"]))["round"]["proof"]["server_seed"]
        return (await me.ask(**START, moves=[0, "bank"]))["round"]["proof"]["commitment"] == seed

    me = await player(server)
    await me.ask("chain", rounds=1024)
    assert await plays_on_chain(me)
    await me.ask("chain", rounds=1)
    assert not await plays_on_chain(me)
    await me.ask("chain", rounds=1024)
    assert not await plays_on_chain(await player(server, me.token))


async def test_a_chain_is_for_solo_play_between_rounds(server):
    me = await player(server)
    for rounds in (0, 1025, "3", None):
        assert await me.refused("chain", rounds=rounds) == "bad_request"
    commitment = (await me.ask("chain", rounds=5))["commitment"]
    table = (await me.ask("sit", table="t"))["table"]
    assert table["commitment"] != commitment
    assert await me.refused("chain", rounds=5) == "at_table"
    await me.ask("stand")
    await me.ask(**START, commitment=commitment)
    assert await me.refused("chain", rounds=5) == "round_open"


async def test_no_link_of_a_chain_that_a_full_store_turned_down_is_played(server, db):
    me = await player(server)
    await me.ask("chain", rounds=10)
    start = {**START, "moves": [0, "bank"]}

    async def no_probe():
        pass

    server.worker.heartbeat._probe_memory = no_probe
    db.config_set("maxmemory", 1)
    assert [reply["error"]["code"] for reply in await me.frame([start] * 3)] == ["store_full"] * 3
    db.config_set("maxmemory", 0)
    del server.worker.heartbeat._probe_memory
    await eventually(lambda: not server.worker.store.client.full)
    first, second = [reply["round"]["proof"] for reply in await me.frame([start] * 2)]
    assert second["commitment"] != first["server_seed"]
