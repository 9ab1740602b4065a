"""Anyone's game on the wire."""

import json

import pytest

from sapper.loading.own_games import load_game
from sapper_engine.rules.variant import Variant
from sapper_server.store.books.reconcile import reconcile
from tests.bots.tools import sapper
from tests.games.loading import FILE, KINDS, flag, variant, write_game
from tests.server.wire import COIN, START, eventually, get, player

# Going on from state 1 is the mistake.
BROKEN = "Choice({'go': state + 1}, bank=1 if state else None) if state < 2 else Paid(0.5)"


@pytest.fixture
async def server(make_server):
    return await make_server(games={name: variant(name) for name in KINDS})


def served(path):
    return {"mine": Variant(load_game(str(path)), allow_player_edge=True)}


@pytest.mark.parametrize("text", [True, False])
async def test_a_round_by_names_and_by_numbers(server, text):
    me = await player(server, text=text)
    games = {game["name"]: game for game in (await me.ask("games"))["games"]}
    assert games["coin"]["options"] == {
        "side": {"values": [0, 1], "default": 0, "labels": ["heads", "tails"]}
    }
    assert (games["guess"]["moves"], games["guess"]["about"][:15]) == (["higher", "lower"], "A die is rolled")
    opened = (await me.start("guess"))["round"]
    face = opened["draws"][0] + 1
    assert (opened["shown"]["face"], opened["moves"], opened["can_bank"]) == (face, [], False)
    chances = {move: ways / 6 for move, ways in enumerate((6 - face, face - 1)) if ways}
    assert {row["cell"]: row["chance"] for row in (await me.ask("odds"))["odds"]} == chances
    for move in ("sideways", "bank", 2, -1):
        assert await me.refused("move", move=move) == "bad_cell"
    assert await me.refused("reveal") == "bad_request"
    number = opened["eligible"][0]
    request = (
        {"op": "move", "move": games["guess"]["moves"][number]} if text else {"op": "reveal", "cell": number}
    )
    moved = (await me.frame(request))["round"]
    assert (moved["moves"], len(moved["draws"]), moved["totals"]) == ([number], 2, [6, 6])
    assert "names" not in moved


@pytest.mark.parametrize("name", KINDS)
async def test_the_bots_verify_and_the_monitor_take_every_kind(server, name, tmp_path, monkeypatch):
    monkeypatch.setattr("sapper_engine.rules.spread.Budget.__init__.__defaults__", (5_000, lambda: None))
    flags = ("--game", flag(name), "--policy", "random:2", "--policy", "safest:5", "--rounds", 15)
    result = await sapper("bots", "--url", server.url, *flags, "--connections", 2, "--json")
    data = json.loads(result.stdout)
    assert (data["foul"], data["verified"], data["incomplete"]) == (None, 30, None)
    assert (data["rows"][0]["exact_rtp"] is None) == (name == "lottery")
    await server.worker.rtp.catch_up()
    reading = json.loads((await get(server, "/status"))[1])["games"][name]
    assert (reading["rounds"], reading["alarm"], reading["expected_rtp"] > 0) == (30, False, True)

    me = await player(server)
    for number in range(5):
        start = {**START, "game": name, "client_seed": str(number)}
        await me.frame([start, *[{"op": "move", "move": move % 2} for move in range(30)], {"op": "bank"}])
    rounds = (await me.ask("history", outlook=True))["rounds"]
    assert "progression" in await me.ask("guide", game=name, stake=COIN, target=2 * COIN)
    (tmp_path / "rounds.json").write_text(json.dumps(rounds))
    verified = await sapper("verify", tmp_path / "rounds.json", "--game", flag(name), "--strict")
    assert (verified.exit_code, "5 of 5" in verified.stdout) == (0, True)
    assert "give that file with --game" in str((await sapper("verify", tmp_path / "rounds.json")).exception)
    proof, moves = rounds[0]["proof"], ",".join([*map(str, rounds[0]["moves"]), "bank"])
    seeds = ("--server-seed", proof["server_seed"], "--client-seed", proof["client_seed"], "--moves", moves)
    derived = json.loads((await sapper("verify", "--game", flag(name), *seeds, "--json")).stdout)
    assert all(derived[key] == rounds[0][key] for key in ("draws", "shown", "payout"))


async def test_bots_hold_the_server_to_their_own_file(server, tmp_path):
    (tmp_path / "edited.py").write_text(FILE.read_text() + "# edited\n")
    result = await sapper("bots", "--url", server.url, "--game", f"{tmp_path / 'edited.py'}:Coin")
    assert "yours is another version" in str(result.exception)


async def test_a_mistake_voids_the_round_and_stops_its_game_on_every_server(make_server, tmp_path, caplog):
    games = served(write_game(tmp_path, BROKEN)) | {"coin": variant("coin")}
    server, other = await make_server(games=games), await make_server(games=games)
    me, holder = await player(server), await player(server)
    for one in (me, holder):
        await one.frame([{**START, "game": "mine"}, {"op": "move", "move": "go"}])
    # Looking ahead is no way to a refund.
    assert await me.refused("odds") == "game_error"
    assert await me.statuses() == []
    reply = await me.ask("move", move="go")
    assert (reply["round"]["status"], reply["balance"]) == ("voided", 1000 * COIN)
    assert reply["commitment"] != me.hello["commitment"]
    assert any("on line 10" in str(getattr(record, "fields", "")) for record in caplog.records)
    assert await me.refused("start", game="mine", stake=COIN) == "game_error"
    await eventually(lambda: other.worker.offer.stopped.keys() == {"mine"})
    assert (await holder.ask("bank"))["round"]["payout"] == COIN
    await me.start("coin")
    assert (await me.statuses())[1] == "voided"
    assert (await reconcile(server.worker.store)).differences == {}


async def test_a_mistake_in_the_opening_chance_is_voided_too(make_server, tmp_path):
    me = await player(await make_server(games=served(write_game(tmp_path, "Chance([(1, 0)])"))))
    reply = await me.start("mine")
    assert (reply["round"]["status"], reply["balance"], await me.statuses()) == (
        "voided",
        1000 * COIN,
        ["voided"],
    )


@pytest.mark.parametrize("edited", [True, False])
async def test_history_outlives_its_game(make_server, tmp_path, edited):
    node = "Choice({'go': 1}) if state == 0 else Paid(Fraction(%d, 4))"
    me = await player(await make_server(games=served(write_game(tmp_path, node % 3))))
    told = (await me.frame([{**START, "game": "mine"}, {"op": "move", "move": 0}]))[1]["round"]
    later = await make_server(games=served(write_game(tmp_path, node % 1)) if edited else None)
    (kept,) = (await (await player(later, me.token)).ask("history", outlook=True))["rounds"]
    assert kept.pop("ended_at")
    assert kept.items() <= told.items()
    assert (kept["stake"], kept["payout"], kept["moves"], "proof" in kept) == (COIN, 750_000, [0], True)
