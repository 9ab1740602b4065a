"""Games that players can beat, and games with mistakes, are not served."""

import asyncio
import json
import random

import pytest

from sapper.loading.own_games import load_game
from sapper_engine.maths.edge_check import Edge, EdgeCheck
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.score import steps_of
from sapper_server.analysis import scoring
from sapper_server.analysis.deadline import watching
from sapper_server.analysis.edge_evidence import shows_edge
from tests.cli.in_process import sapper
from tests.games.loading import without_fresh_processes, write_game  # noqa: F401
from tests.server.wire import COIN, START, eventually, get, player

FLIP = "Chance([(1, 1), (1, 2)]) if state == 0 else Paid(0 if state == 1 else %s)"
LEVELS = FLIP % "4 if self.level == 199 else 1"
LEVEL = "options = {'level': Option(range(200), 0)}"
LOOP = "Choice({'go': 1}, bank=0) if state == 0 else self.spin()"
SPIN = "def spin(self):\n        while True:\n            sum(range(99))"


def served(folder, node, more="", **terms):
    game = Variant(load_game(str(write_game(folder, node, more))), **terms)
    with watching([game], 0.25):
        # A server looks into this as it starts, under its deadline.
        _ = game.unshareable
    return {"mine": game}


async def status(server):
    return json.loads((await get(server, "/status"))[1])["games"]["mine"]


def command(*words):
    return asyncio.to_thread(sapper, *words)


@pytest.fixture(autouse=True)
def nothing_is_checked_ahead(monkeypatch):
    monkeypatch.setattr("sapper_server.analysis.offer.likeliest_first", lambda _: ())


async def test_the_one_option_that_has_an_edge_is_refused(make_server, tmp_path, caplog, redis_url):
    server = await make_server(games=served(tmp_path, LEVELS, LEVEL))
    me = await player(server)
    await me.start("mine", level=198)
    assert await me.refused("start", game="mine", stake=COIN, options={"level": 199}) == "bad_option"
    await me.ask("sit", table="t", game="mine", options={"level": 199})
    assert await me.refused("enter", stake=COIN) == "bad_option"
    assert "mine level=199 returns 200%" in caplog.records[-1].fields["detail"]
    await server.worker.offer.refresh()
    assert "level=199" in (await status(server))["refused"][0]
    shown = await command("monitor", "--redis", redis_url, "--game", tmp_path / "mine.py")
    assert "Refused: mine level=199 returns 200%" in shown.out


async def test_each_stake_is_checked_once_for_all_servers(make_server, tmp_path, monkeypatch):
    games = served(tmp_path, FLIP % "Fraction(5, 2) if 100 <= self.stake // 10**6 <= 999 else 1")
    for _ in range(2):
        me = await player(await make_server(games=games))
        assert await me.refused("start", game="mine", stake=100 * COIN) == "bad_option"
        await me.start("mine", stake=99 * COIN)
        monkeypatch.setattr("sapper_server.analysis.edge_checks.check_edge", None)


async def test_the_operator_can_allow_an_edge(make_server, tmp_path):
    me = await player(await make_server(games=served(tmp_path, FLIP % 3, allow_player_edge=True)))
    await me.start("mine")


async def test_a_game_too_large_to_solve_is_sampled(make_server, tmp_path):
    node = (
        "Chance((1, 32 * state + stop) for stop in range(1, 33)) if state < 32**4 else Paid(3 * (state % 2))"
    )
    me = await player(await make_server(games=served(tmp_path, node), states=1000))
    assert await me.refused("start", game="mine", stake=COIN) == "bad_option"


async def test_play_that_shows_an_edge_closes_the_game(make_server, tmp_path, monkeypatch, redis_url):
    unknown = EdgeCheck(Edge.UNKNOWN, "is too large to solve", every_stake=True)
    monkeypatch.setattr("sapper_server.analysis.edge_checks.check_edge", lambda *_: unknown)
    server = await make_server(games=served(tmp_path, FLIP % "Fraction(5, 2)"))
    me = await player(server)
    await me.ask("chain", rounds=1000)
    await me.ask("repeat", game="mine", stake=COIN, rounds=1000)
    await server.worker.rtp.catch_up()
    assert await me.refused("start", game="mine", stake=COIN) == "game_error"
    assert "edge" in (await status(server))["stopped_because"]
    await server.worker.offer.refresh()
    allowed = await make_server(games=served(tmp_path, FLIP % "Fraction(5, 2)", allow_player_edge=True))
    await (await player(allowed)).start("mine")

    assert (await command("reopen", "mine", "--redis", redis_url)).code == 0
    await server.worker.offer.refresh()
    await server.worker.rtp.catch_up()
    await me.start("mine")


@pytest.mark.parametrize(("prize", "has_edge"), [(2, False), (3, True)])
def test_ending_only_the_good_hands_shows_no_edge_that_is_not_there(tmp_path, prize, has_edge):
    node = "Chance([(1, 1), (1, 2)]) if not state else Choice({'go': -state}) if state > 0 else "
    node += f"Paid({prize} * (state == -1))"
    rules, source, taken = served(tmp_path, node)["mine"].rules({}, COIN), luck(random.Random(1)), []
    for _ in range(1000):
        played = Round(rules, source)
        taken.append((steps_of(played, 0), 1))
        if played.state == 1:
            played.play(0)
            taken.append((steps_of(played, 1), 1))
    assert shows_edge(scoring.score(taken, {"mine"}).sums["mine"], 0.001) == has_edge


async def test_a_rule_that_never_returns_stops_its_game_until_it_is_reopened(
    make_server, tmp_path, redis_url
):
    games = served(tmp_path, LOOP, SPIN, allow_player_edge=True)
    server, other = await make_server(games=games), await make_server(games=games)
    me = await player(server)
    await me.start("mine")
    with watching(games.values(), 0.25):
        assert (await me.ask("move", move="go"))["round"]["reason"] == "game_error"
    await eventually(lambda: other.worker.offer.stopped)
    await server.stop()
    later = await player(await make_server(games=games))
    assert await later.refused("start", game="mine", stake=COIN) == "game_error"
    mended = await make_server(games=served(tmp_path, LOOP, "def spin(self): return Paid(0)"))
    await (await player(mended)).start("mine")

    assert "mine" in (await command("reopen", "dice", "--redis", redis_url)).err
    assert "did not return within 0.25 s" in (await command("reopen", "mine", "--redis", redis_url)).out

    async def starts():
        return (await later.frame({**START, "game": "mine"}))["ok"]

    await eventually(starts)


async def test_a_mistake_that_a_check_meets_stops_the_game_before_any_stake(make_server, tmp_path):
    me = await player(await make_server(games=served(tmp_path, LOOP, SPIN), game_seconds=0.25))
    assert await me.refused("start", game="mine", stake=COIN) == "game_error"
    assert await me.statuses() == []


async def test_likely_options_are_checked_ahead(make_server, tmp_path, monkeypatch):
    monkeypatch.undo()
    offer = (await make_server(games=served(tmp_path, LEVELS, LEVEL))).worker.offer
    assert "level=199" in (await eventually(lambda: offer.refused["mine"]))[0]


def test_serve_says_at_once_what_is_easy_to_find(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr("sapper_server.serve.serve", lambda *_: started.append(True))
    monkeypatch.setenv("SAPPER_GAME_SECONDS", "0.25")
    assert sapper("serve", "--game", write_game(tmp_path, LOOP, SPIN)).refused("did not return")
    path = write_game(tmp_path, FLIP % 3)
    assert sapper("serve", "--game", path).refused("returns 150%")
    monkeypatch.setenv("SAPPER_GAMES_MINE_ALLOW_PLAYER_EDGE", "true")
    assert (sapper("serve", "--game", path).code, started) == (0, [True])
