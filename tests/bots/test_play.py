"""`sapper play`, typed at through its prompt."""

import asyncio
import os
import re
import socket

import pytest

from sapper.play import play_at
from sapper.play.visit import Wager
from sapper_engine.rules.money import COIN
from tests.bots.tools import HangUp, Stingy, crooked, launch

pytestmark = pytest.mark.usefixtures("fixed_seeds")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def play(monkeypatch, capsys):
    async def typing(url, *lines, game="pattern", honest=True):
        left = list(lines)

        def read(_):
            if not left:
                raise EOFError
            return left.pop(0)

        monkeypatch.setattr("builtins.input", read)
        assert await asyncio.to_thread(play_at, url, None, None, Wager(game, {}, COIN)) is honest
        return capsys.readouterr().out

    return typing


async def test_a_round_shows_its_chances_and_ends_verified(server, play):
    shown = await play(server.url, "", "0", "b")
    assert "81% 1.19" in shown
    assert "Boards still possible: 524." in shown
    assert "Won 1.192037, 1.19× the stake. Verified" in shown
    assert "Balance 1000.192037." in shown


async def test_every_game_plays(server, play):
    lines = ["game classic", "cells 9", "stake 2,5", "", "b", "game ladder", "", "", "b", "game cascade", ""]
    shown = await play(server.url, *lines, "history")
    assert "Paid 2.50 on a stake of 2.50." in shown
    assert "The next step: 88.1% for 2.75." in shown
    assert shown.count("Verified") == 3
    assert re.findall(r"^(\w+), .*: (?:banked|lost)", shown, re.MULTILINE) == ["cascade", "ladder", "classic"]


async def test_mistakes_are_explained_and_cost_nothing(server, play):
    before = ["b", "mines 13", "mines x", "stake 1.5", "refill", "\x1b[2J[bold]", "token wrong"]
    shown = await play(server.url, *before, "", "b", "99", "stake 2", "q", "0", "b")
    for message in (
        "No round is open",
        "Mines must be 1 to 12",
        "Mines must be 1 to 12 in pattern, not 'x'",
        "in steps of 1",
        "A refill needs a balance under 10",
        r"'\x1b[2j[bold]' is no command",
        "nothing to bank yet",
        "Cell 99 is off the board",
        "until the round has ended",
        "Leaving now forfeits",
        "Balance 1000.192037.",
    ):
        assert message in shown


async def test_the_wallet_is_remembered_for_each_server(make_server, play, home, db):
    one, other = await make_server(), await make_server()
    assert "forfeits it" in await play(one.url, "stake 995", "")
    assert "Here is a new wallet" in await play(other.url)
    shown = await play(one.http_url, "refill")
    assert re.search(r"Welcome back.*Balance 5\. Type refill.*Balance 1000\.", shown, re.DOTALL)
    assert [path.stat().st_mode & 0o077 for path in home.rglob("wallets/*")] == [0, 0]
    db.flushall()
    assert "no longer knows your wallet" in await play(one.url)


async def test_a_lost_connection_has_a_way_on(meddler, play):
    def cut(requests):
        if requests[0]["op"] == "reveal":
            raise HangUp

    shown = await play(await meddler(before=cut), "", "0", "")
    assert re.search(r"Cut off.*Connected again.*Forfeited.*Verified.*Balance 999\.", shown, re.DOTALL)


async def test_a_crooked_server_ends_the_game_with_evidence(make_server, play, home):
    server = await make_server(games=crooked(Stingy))
    shown = await play(server.url, "", "0", "b", "", honest=False)
    assert "The server broke the rules: after `reveal`, `quote` should be 1192037" in shown
    assert "Won" not in shown
    assert len(list(home.glob("evidence-*.json"))) == 1


async def test_without_an_address_it_starts_the_local_server_and_keeps_the_wallet(home, monkeypatch):
    # The cache may hold the Redis that was fetched for the tests.
    monkeypatch.undo()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ours = {"SAPPER_PORT": str(port), "SAPPER_DATA_DIR": str(home / "data"), "XDG_CONFIG_HOME": str(home)}
    for typed, expected in [(b"\n", b"forfeits it"), (b"q\n", b"Welcome back")]:
        process = await launch("play", env=os.environ | ours)
        output, errors = await process.communicate(typed)
        assert (process.returncode, expected in output) == (0, True), errors
    assert b"Balance 999." in output
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", port)) != 0
