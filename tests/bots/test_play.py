"""`sapper play`, typed at through its prompt."""

import asyncio
import itertools
import os
import random
import re
import socket
import time
from contextlib import suppress

import pytest

from sapper import Client, SapperError
from sapper.commands.known_servers import KnownServer
from sapper.commands.play.start import play_at
from sapper.commands.play.visit import Wager
from sapper.loading.own_games import load_game
from sapper_bots.client.blocking import submit
from sapper_bots.runner.run import BotRun
from sapper_engine.rules.money import COIN
from sapper_engine.rules.variant import Variant
from tests.bots.tools import clean, hang_up_if, job, launch, on, refusal, sapper, spoil, stingy
from tests.games.loading import FILE, KINDS, flag, variant, write_game
from tests.server.seating import play_alone_twice, run_out_the_clock
from tests.server.wire import BANK, START, player

pytestmark = pytest.mark.usefixtures("fixed_seeds")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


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
    assert "88.1% for 2.75" in shown
    assert shown.count("Verified") == 3
    assert re.findall(r"^(\w+), .*: (?:banked|lost)", shown, re.MULTILINE) == ["cascade", "ladder", "classic"]


def last_move_on_offer(prompt, shown):
    """By its name, if it has one, and for three moves at most if banking is allowed."""
    if prompt.startswith("Enter to play"):
        return None
    if "bank" in prompt and shown.count(" > ") > 3:
        return "b"
    return re.findall(r"^(?:\d+ )?(\w+)  +(?:about )?[\d.]+%", shown, re.MULTILINE)[-1].upper()


@pytest.mark.parametrize("name", [*KINDS, "cups"])
async def test_every_kind_of_game_plays(make_server, play, name):
    server = await make_server(games={name: variant(name)})
    shown = await play(server.url, "", last_move_on_offer, "token", game=flag(name))
    assert variant(name).game.__doc__ in " ".join(shown.split())
    assert shown.count("Verified against its commitment") == 1
    async with Client(server.url, token=re.search(r"the wallet: (\w+)", shown)[1]) as client:
        (round,) = await client.history()
    assert round.status in ("banked", "lost")
    words = [value for value in round.shown.values() if type(value) in (str, int) and value != ""]
    assert all(f": {value}\n" in shown for value in words)


async def test_moves_show_their_chance_and_prize_and_options_take_labels(make_server, play):
    server = await make_server(games={name: variant(name) for name in ("tower", "coin", "gauntlet")})
    lines = ["doors 2", "", "2", "up", "1", lambda prompt, _: "b" if "bank" in prompt else None]
    lines += [
        "game coin",
        f"game {flag('coin')}",
        "side edge",
        "side Tails",
        f"game {flag('gauntlet')}",
        "",
        "b",
    ]
    shown = await play(server.url, *lines, game=flag("tower"), options={"doors": "4"})
    for expected in (
        "Option doors: 2 to 4.",
        "Next: tower, doors 4",
        "Floor: 0\n0  50.0% for 1.96\n1  50.0% for 1.96\nmove > ",
        "Move 2 is not on offer",
        "'up' is no command or move",
        "give that file with --game",
        "Option side: heads, tails.",
        "Side must be one of heads (0), tails (1)",
        "Next: coin, side tails",
        "0 sneak   75.0% not to lose at once\n1 charge  50.0% not to lose at once",
        "nothing to bank",
    ):
        assert expected in shown


async def test_in_a_round_a_games_own_words_come_before_commands(make_server, play, tmp_path):
    node = "Choice({self.moves[state]: state + 1}) if state < 3 else Paid(Fraction(1, 2))"
    more = "moves = ('stand', 'q', 'help')\n    def show(self, state): return {'sly': '\\x1b[2J'}"
    file = str(write_game(tmp_path, node, more))
    server = await make_server(games={"mine": Variant(load_game(file))})
    shown = await play(server.url, "", "stand", "q", "help", game=file)
    assert ("Paid 0.50 on a stake of 1." in shown, "\x1b" in shown) == (True, False)


async def test_another_version_of_the_file_is_not_played(make_server, play, tmp_path):
    (tmp_path / "edited.py").write_text(FILE.read_text() + "# edited\n")
    with pytest.raises(SapperError, match="yours is another version"):
        await play((await make_server(games={"coin": variant("coin")})).url, game="edited.py:Coin")


def two_reveals(prompt, shown):
    if prompt.startswith("cell"):
        return re.findall(r"(\d+)\D*\nAny cell", shown)[-1]
    if prompt.startswith("b to bank"):
        return "b" if shown.rpartition("Enter to play")[2].count(prompt) > 2 else "s"
    return None


async def seat_a_bot(server, policy, **more):
    playing = asyncio.create_task(BotRun(job(server.url, policy, **more)).play())
    async with Client(server.url) as watcher:
        while not await watcher.tables():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return playing


async def test_a_person_plays_at_a_table_with_a_bot(server, play):
    playing = await seat_a_bot(
        server, "first:2", game="classic", options={"mines": 1}, table="café", rounds=2
    )
    lines = [
        "tables",
        "sit cafe\u0301",
        "mines 2",
        "b",
        "",
        two_reveals,
        "stake 2",
        "",
        two_reveals,
        "stand",
        "",
    ]
    shown = await play(server.url, *lines)
    for expected in (
        "'café': classic, cells 25, mines 1; 1 of 8 seats taken",
        "Next: classic, cells 25, mines 1, stake 2, at table 'café'.",
        "until you have left the table",
        "No round is open",
        "you picking",
        "Any cell: 96.0% for",
        "Your round waits",
    ):
        assert expected in shown
    assert shown.count("Verified against its commitment") == clean(await playing).verified == 2


@pytest.mark.parametrize("game", ["hilo", "towers", "dice"])
async def test_any_shareable_game_is_played_at_a_table(server, play, game):
    def one_move(prompt, shown):
        if prompt.startswith("Enter to play"):
            return None
        return "b" if "bank" in prompt else "0" if game == "towers" else last_move_on_offer(prompt, shown)

    playing = await seat_a_bot(server, "first:1", game=game, table="den", rounds=1)
    shown = await play(server.url, "sit den", "", one_move)
    assert (f"Next: {game}" in shown, shown.count("Verified against its commitment")) == (True, 1)
    assert clean(await playing).verified == 1


async def test_a_person_at_a_crooked_table_gets_evidence(make_server, meddler, play):
    url = await meddler(stingy, events=stingy, to=await make_server(turn_seconds=0.5))
    lines = ["sit den", *["", lambda prompt, _: "0" if prompt.startswith("cell") else None] * 20]
    assert "The server broke the rules" in await play(url, *lines, honest=False)


async def test_the_leaderboard_shows_your_own_row_wherever_it_is(server, play):
    others = [await player(server, name="Ann") for _ in range(11)]
    for other in others:
        await other.frame([{**START, "game": "classic"}, BANK])
    await play(server.url, "", "q", "q", name="Ann")
    while len((await others[0].ask("leaderboard", period="day"))["leaders"]) < 12:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    shown = await play(server.url, "leaderboard day", name="Ann")
    assert re.search(r"^10\. 'Ann' #\w{4}: .*\n12\. 'Ann' \(you\): -1 in 1 round", shown, re.MULTILINE)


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
    assert "forfeits it" in await play(one.url, "stake 995", "", "q", "q")
    assert "Here is a new wallet" in await play(other.url)
    shown = await play(one.http_url, "refill")
    assert re.search(r"Welcome back.*Balance 5\. Type refill.*Balance 1000\.", shown, re.DOTALL)
    assert [path.stat().st_mode & 0o077 for path in home.rglob("wallets/*")] == [0, 0]
    db.flushall()
    assert "does not know your wallet" in await play(one.url)


@pytest.mark.parametrize("where", ["before", "after"])
async def test_a_dropped_line_goes_on_with_the_same_round_by_itself(meddler, play, where):
    shown = await play(await meddler(**{where: hang_up_if(on("move"))}), "", "0", "b")
    assert ("Won 1.192037, 1.19× the stake. Verified" in shown, "Cut off" in shown) == (True, False)


async def test_a_server_that_stays_away_has_a_way_on(meddler, play, monkeypatch):
    monkeypatch.setattr("sapper.commands.play.client.PATIENCE", 0)
    is_down = []
    url = await meddler(before=hang_up_if(lambda _: is_down))
    shown = await play(url, "", lambda *_: is_down.append(True), "0", lambda *_: is_down.clear(), "", "b")
    assert re.search(r"Cut off.*Connected again.*Banking pays 1.192037.*Verified", shown, re.DOTALL)


async def test_ctrl_c_during_a_move_neither_loses_it_nor_makes_it_twice(meddler, play, monkeypatch):
    frames = []

    def interrupted(work):
        future = submit(work)
        while work.__name__ == "move" and frames[-1]["op"] != "move":
            time.sleep(0.001)
        if work.__name__ == "move" and not interrupts:
            interrupts.append(future.cancel())
            raise KeyboardInterrupt
        return future.result()

    interrupts = []
    monkeypatch.setattr("sapper.commands.play.prompt.block_on", interrupted)
    shown = await play(await meddler(sent=frames.append), "", "0", "")
    assert re.search(r"you interrupted.*Connected again.*Banking pays 1.192037", shown, re.DOTALL)
    assert [frame["op"] for frame in frames].count("move") == 1


async def test_the_end_of_the_input_leaves_the_round_for_the_next_sitting(server, play):
    assert "Your round waits" in await play(server.url, "", "0")
    shown = await play(server.url, "b", game="dice")
    assert re.search(
        r"Your round of pattern, mines 3, stake 1 goes on.*Won 1.192037.*Next: dice", shown, re.DOTALL
    )


@pytest.mark.parametrize("is_resumed", [False, True])
async def test_the_receipts_have_the_ending_of_a_round_that_was_quit(server, play, is_resumed):
    if is_resumed:
        await play(server.url, "", "0")
    shown = await play(server.url, *["", "0"] * (not is_resumed), "q", "q")
    verified = await sapper("verify", re.search(r"Your receipts are in (.*)", shown)[1])
    assert (verified.exit_code, "1 of 1" in verified.stdout) == (0, True), verified.output
    assert re.search(r"Balance 999\..*forfeited", await play(server.url, "history"), re.DOTALL)


async def test_a_game_that_the_server_lacks_is_named_with_the_way_to_serve_it(server, play, home):
    with pytest.raises(
        SapperError, match=r"server at .*:\d+.* doesn't offer 'coin': start it with --game .*Coin"
    ):
        await play(server.url, game=flag("coin"))
    ran = await sapper("bots", "--url", server.url, "--game", flag("coin"))
    assert "start it with --game" in str(ran.exception)
    async with Client(server.url) as client:
        with pytest.raises(SapperError, match="start it with --game"):
            await client.play("end", flag("coin"))
    (home / "dive.py").touch()
    shown = await play(server.url, "game dive", "game poker")
    assert re.search(r"did you mean dive.py\?.*doesn't offer 'poker': choose from", shown, re.DOTALL)


async def test_a_round_that_was_finished_elsewhere_is_no_foul(server, play):
    async def bank_elsewhere():
        async with Client(server.url, token=KnownServer(server.url).tokens()[0]) as other:
            await other.bank()

    shown = await play(server.url, "", "0", meanwhile(bank_elsewhere), "1", "")
    assert re.search(r"Cut off.*Connected again.*Balance 1000.192037", shown, re.DOTALL)


async def test_a_refused_start_keeps_its_seed_and_a_changed_commitment_is_told(meddler, play):
    frames, answers = [], [refusal("store_full") | {"commitment": "another"}, refusal("rate_limited")]

    def divert(requests):
        requests[0] = {"op": "tables"} if requests[0]["op"] == "start" else requests[0]

    def refuse(requests, replies):
        replies[0] = answers.pop() if requests[0]["op"] == "tables" else replies[0]

    shown = await play(await meddler(refuse, divert, sent=frames.append), "", "")
    assert (frames[-1]["op"], frames[-1]) == ("start", frames[-2])
    assert shown.count("A refusal has changed the commitment") == 1


async def test_its_receipts_are_kept_where_verify_reads_them_and_a_changed_key_is_told(server, play, home):
    KnownServer(server.url).keep_key("an-earlier-key")
    shown = await play(server.url, "", "0", "b", "token")
    assert "has changed from an-earlier-key" in shown
    (path,) = home.rglob("*.jsonl")
    assert f"Your receipts are in {path}" in shown
    assert re.search(r"the wallet: (\w+)", shown)[1] not in path.read_text()
    verified = await sapper("verify", path, "--key", KnownServer(server.url).keys()[server.url])
    assert (verified.exit_code, "1 of 1" in verified.stdout) == (0, True), verified.output


async def test_a_further_stake_is_shown_and_one_that_cannot_be_paid_is_refused(server, play):
    def until_a_choice(prompt, _):
        return "" if prompt.startswith("Enter") else None

    lines = ["stake 501", until_a_choice, "double", "stand", "stake 1", until_a_choice, "double", "history"]
    shown = await play(server.url, *lines, game="blackjack")
    assert re.search(r"^2 double .*, and costs 1 more$", shown, re.MULTILINE)
    assert "blackjack, stake 2:" in shown
    assert "Move double costs 501, which is more than you have" in shown


async def test_bots_name_options_by_their_labels(make_server):
    server = await make_server(games={"coin": variant("coin")})
    ran = await sapper("bots", "--url", server.url, "--game", flag("coin"), "-o", "side=1", "--rounds", "3")
    assert ("side=tails" in ran.output, "side=1" in ran.output) == (True, False), ran.output


def meanwhile(work):
    """A line that types nothing, but lets the test's loop do this while the prompt waits."""
    loop = asyncio.get_running_loop()
    return lambda *_: asyncio.run_coroutine_threadsafe(work(), loop).result()


async def test_an_idle_seat_asks_to_be_waited_for_and_hears_when_it_is_taken(make_server, play):
    server = await make_server(turn_seconds=600)
    ann, *newcomers = [await player(server, name="Ann") for _ in range(8)]
    helpers = []

    async def go_idle():
        await ann.ask("sit", table="den")
        await play_alone_twice(server, ann)
        await ann.ask("enter", stake=COIN)
        ann.events.clear()
        helpers.append(asyncio.create_task(begin_a_round_once_it_asks()))

    async def begin_a_round_once_it_asks():
        for is_due in (lambda seat: not seat.get("idle"), lambda seat: seat["status"] == "open"):
            await ann.event("table", lambda event, is_due=is_due: is_due(event["table"]["seats"][0]))
            run_out_the_clock(server)

    async def miss_the_turn():
        ann.events.clear()
        run_out_the_clock(server)
        await ann.event("table", lambda event: event["table"]["phase"] == "staking")

    async def lose_the_seat():
        await play_alone_twice(server, ann)
        for newcomer in newcomers:
            await newcomer.ask("sit", table="den")

    lines = [line for work in (go_idle, miss_the_turn, lose_the_seat) for line in (meanwhile(work), "")]
    shown = await play(server.url, "sit den", *lines, "")
    for expected in (
        "Players share one draw",
        f"you waiting; 'Ann' #{ann.id[:4]} picking",
        "Your time ran out.\nWithdrawn",
        "a newcomer has taken your seat",
        "Your round waits",
    ):
        assert expected in shown


async def test_a_crooked_server_ends_the_game_with_evidence(meddler, play, home):
    shown = await play(await meddler(stingy), "", "0", "b", "", honest=False)
    assert "The server broke the rules: payout: the rules pay 1192037" in shown
    assert "Won" not in shown
    assert len(list(home.glob("evidence-*.json"))) == 1


async def test_without_an_address_it_starts_the_local_server_and_keeps_the_wallet(home, monkeypatch):
    # The cache may hold the Redis that was fetched for the tests.
    monkeypatch.undo()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ours = {"SAPPER_PORT": str(port), "SAPPER_DATA_DIR": str(home / "store")}
    ours |= {"XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home)}
    for typed, expected in [(b"\n", b"Your round waits"), (b"q\nq\n", b"goes on")]:
        process = await launch("play", env=os.environ | ours)
        output, errors = await process.communicate(typed)
        assert (process.returncode, expected in output) == (0, True), errors
    assert b"forfeits it" in output
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", port)) != 0


async def test_junk_in_any_field_ends_in_a_message_and_never_a_traceback(meddler, monkeypatch, capsys):
    chance, commands = (
        random.Random(1),
        ["", "0", "b", "", "history", "tables", "leaderboard", "sit den", "stand"],
    )
    for _ in range(25):
        frames, victim, lines = itertools.count(), chance.randrange(14), iter(commands)
        url = await meddler(
            lambda _, replies, frames=frames, victim=victim: next(frames) == victim and spoil(replies, chance)
        )
        monkeypatch.setattr("builtins.input", lambda _, lines=lines: next(lines, "q"))
        with suppress(SapperError):
            await asyncio.to_thread(play_at, url, None, None, Wager("pattern", {}, COIN))
    shown = capsys.readouterr().out
    assert ("broke the rules" in shown, "breaks the protocol" in shown, "\x1b" in shown) == (
        True,
        True,
        False,
    )
