"""People and bots at one table, and the lists that show other players."""

import re

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.line import Relay
from tests.browser.tab import COIN, holding, in_browser_loop, shown
from tests.server.seating import play_alone_twice, run_out_the_clock
from tests.server.wire import BANK, eventually, player

pytestmark = in_browser_loop
MARKUP = "<img src=x onerror=alert(1)>"
TABLE = "<b>坑 & #1</b>"


async def seated(server, table, name=None, **fields):
    wire = await player(server, name=name)
    await wire.ask("sit", table=table, **fields)
    return wire


async def test_two_browsers_and_a_bot_share_a_board(visit, server):
    host = await visit("/#tables")
    await host.rename(MARKUP)
    await host.page.fill("#table-name", TABLE)
    await host.press("Sit down")
    await expect(host.page.locator("#title")).to_have_text(TABLE)
    await expect(host.page.get_by_text("can’t show that no seat was the operator’s")).to_be_visible()
    guest = await visit(host.page.url.removeprefix(server.http_url) + "&utm_source=chat")
    seats = guest.page.locator("#seats li")
    await expect(seats).to_have_count(2)
    bot = await seated(server, TABLE, "بوت")

    mines = await host.start_safely(safe=(0, 1), others=["b", ""])
    await guest.use_seed("b")
    await guest.press("Enter")
    await expect(guest.page.get_by_role("timer")).to_contain_text(" s")
    await bot.ask("enter", stake=2 * COIN)
    await expect(guest.say).to_have_text(re.compile(f"{re.escape(MARKUP)} #\\w{{4}} is picking"))
    await expect(seats.first).to_have_attribute("aria-current", "true")
    await expect(guest.cells.first).to_be_disabled()
    await host.pick(0)
    await host.press("Bank 1.192037")
    await expect(host.say).to_have_text("You chose to bank. Waiting for the others.")
    # A choice stays secret until all have made theirs.
    await expect(seats.first).to_contain_text("Decided")
    await guest.press("Stay")
    await expect(guest.button("Stay")).to_have_attribute("aria-pressed", "true")
    await bot.ask("stay")
    await expect(seats.first).to_contain_text("Banked at 1.19×")
    await expect(host.say).to_have_text("You won 1.192037 (1.19×). You can enter when this round ends.")
    await expect(host.balance).to_have_text(shown("1 000.192037"))
    assert await host.verdict() == ("No proof yet", [])
    await expect(host.page.locator(".cell.mine")).to_have_count(0)

    await guest.pick(1)
    await guest.press("Stay")
    await bot.ask("stay")
    await bot.ask("reveal", cell=mines[0])
    await expect(guest.say).to_have_text("A mine. You lost 1.00. You can enter the next round.")
    await expect(host.page.locator(".cell.mine, .cell.hit")).to_have_count(3)
    for tab in (host, guest):
        assert await tab.verdict() == ("The proof holds", [])
    await expect(guest.page.locator("#leaders bdi")).to_have_text([MARKUP, "بوت"])
    await expect(guest.page.locator("#feed bdi", has_text=MARKUP)).to_be_visible()

    await host.press("Enter")
    await expect(seats.first).to_contain_text("last round: banked at 1.19×")
    await guest.press("Leave table")
    await expect(host.page.locator("#happened")).to_have_text(re.compile(r"Guest #\w{4} left\."))
    await expect(guest.page.locator("#tables li")).to_contain_text(f"{TABLE}Pattern · 3 mines · 2 of 8 seats")
    await guest.press("Watch")
    await expect(seats).to_have_count(2)
    await guest.press("Take a seat")
    await expect(host.page.locator("#seats li")).to_have_count(3)
    await expect(guest.page.locator("main img, main b b")).to_have_count(0)


async def test_deadlines_are_named_and_an_idle_seat_asks_back_or_gives_way(visit, server):
    tab = await visit("/#table=quick&game=classic&cells=9&mines=1")
    await expect(tab.cells).to_have_count(9)
    await tab.press("Enter")
    run_out_the_clock(server)
    run_out_the_clock(server)
    await expect(tab.say).to_have_text("Your time ran out. Your 1.00 is back. You can enter the next round.")
    assert await tab.verdict() == ("Nothing was drawn, so there is nothing to prove", [])

    bot = await seated(server, "quick", "Ann")
    await bot.ask("enter", stake=COIN)
    run_out_the_clock(server)
    await expect(tab.page.locator("#happened")).to_have_text("Time to enter ran out.")
    run_out_the_clock(server)
    await bot.event("round")
    await expect(tab.page.locator("#happened")).to_have_text(f"Ann #{bot.id[:4]} ran out of time.")
    await expect(tab.say).to_have_text("Enter to play the next round.")

    await play_alone_twice(server, bot)
    await expect(tab.say).to_contain_text("the table does not wait for you")
    await tab.press("Wait for me")
    await expect(tab.say).to_have_text("Enter to play the next round.")
    others = [await seated(server, "quick") for _ in range(6)]
    await play_alone_twice(server, bot)
    await expect(tab.page.locator("#seats [data-status=idle]")).to_have_count(7)
    await seated(server, "quick")
    await expect(tab.notice).to_contain_text("a newcomer has your idle seat")
    await tab.press("Take a seat")
    assert (await others[0].event("table_closed"))["reason"] == "idle"
    await expect(tab.page.locator("#seats .you")).to_have_count(1)


async def test_any_game_is_shared_a_cut_seat_comes_back_and_a_watcher_verifies(visit, server, line):
    tab = await visit("/#table=duel&game=hilo", at=line)
    await expect(tab.page.locator("#seats li")).to_have_count(1)
    watcher = await visit("/#watch=duel")
    await expect(watcher.page.locator("#seats li")).to_have_count(1)
    bot = await seated(server, "duel")
    # The seven of diamonds, then the jack of clubs.
    await tab.rig(draws.drawing(52, 20, 39), others=["b"])
    await tab.press("Enter")
    await bot.ask("enter", stake=5 * COIN, client_seed="b")
    await expect(tab.button("Higher")).to_have_text("Higher 54% · 1.83")
    await tab.press("Leave table")
    await expect(tab.notice).to_contain_text("leaving forfeits your stake")

    line.cut()
    await tab.reaches("offline")
    await tab.press("Higher")
    await expect(watcher.page.locator(".dealt .playing")).to_have_accessible_name("jack of clubs")
    await tab.page.reload()
    await tab.press("Bank 1.838571")
    await bot.ask("bank")
    await expect(tab.balance).to_have_text(shown("1 000.838571"))
    assert [await one.verdict() for one in (tab, watcher)] == [("The proof holds", [])] * 2

    # In a game without choices, all share one draw.
    await bot.ask("stand")
    await tab.follow("table=rolls&game=dice")
    await expect(tab.page.locator("#title")).to_have_text("rolls")
    await bot.ask("sit", table="rolls")
    await expect(tab.page.locator("#seats li")).to_have_count(2)
    await tab.rig(draws.drawing(10_001, range(5000)), others=["b"])
    await bot.ask("enter", stake=5 * COIN, client_seed="b")
    await tab.press("Enter")
    await expect(tab.say).to_contain_text("You won 1.980198")
    await expect(tab.figure("Prize")).to_have_text("1.98")
    assert await tab.verdict() == ("The proof holds", [])


async def test_a_table_joined_by_name_comes_back_as_it_was(visit, line, make_server):
    await seated(line.server, "Lounge", game="classic", options={"cells": 9, "mines": 2})
    tab = await visit("/#tables", at=line)
    await tab.page.fill("#table-name", "Lounge")
    await tab.press("Sit down")
    await expect(tab.notice).to_have_text("This table was already open, as Classic · 9 cells · 2 mines.")
    await tab.follow("watch=Lounge")
    await expect(tab.button("Take a seat")).to_be_enabled()
    await line.server.stop()
    await expect(tab.button("Take a seat")).to_be_disabled()
    # The watcher is back ahead of the players.
    line.server = await make_server()
    await expect(tab.button("Take a seat")).to_be_enabled()
    (table,) = (await (await player(line.server)).ask("tables"))["tables"]
    assert (table["name"], table["game"], table["options"]) == ("Lounge", "classic", {"cells": 9, "mines": 2})


async def test_links_that_lead_nowhere_say_why_and_a_full_table_is_watched(visit, server):
    names = ["Ann", "Ann", "A\u200bnn", "Ann (you)", "\u3164\u200b", None, None, None]
    bots = [await seated(server, "Lounge", name) for name in names]
    tab = await visit("/#watch=nowhere")
    question = tab.page.locator("#question")
    await expect(question).to_contain_text("There is no table “nowhere” to watch.")
    for address, why in (
        ("table=other&game=blackjack", "further stakes"),
        ("table=other&game=pattern&mines=15", "mines must be 1 to 12"),
        ("table=" + "x" * 40, "up to 32 ordinary characters"),
        ("table=lounge", "There is no table “lounge”, but “Lounge” is open."),
    ):
        await tab.follow(address)
        await expect(question).to_contain_text(why)
    assert [table["name"] for table in (await bots[0].ask("tables"))["tables"]] == ["Lounge"]

    await tab.press("Sit at that one")
    await expect(tab.notice).to_have_text("Every seat is taken, so you are watching.")
    seen = [*names[:4], *["Guest"] * 4]
    await expect(tab.page.locator("#seats .who")).to_have_text(
        [f"{name} #{bot.id[:4]}" for name, bot in zip(seen, bots, strict=True)]
    )
    await bots[-1].ask("stand")
    await tab.press("Take a seat")
    await expect(tab.page.locator("#seats .who:has(.you)")).to_have_text(["Guest you"])


async def test_a_player_outside_the_top_ten_sees_their_rank_and_can_give_it_up(visit, server):
    for number in range(12):
        wire = await player(server, name=f"Player {number}")
        await wire.frame([{"op": "start", "game": "classic", "stake": COIN}, BANK])
    await wire.start()
    await wire.socket.close()
    wire = await player(server, wire.token)

    async def last_of_twelve():
        leaders = (await wire.ask("leaderboard", period="day"))["leaders"]
        return [leader["profit"] for leader in leaders[11:]] == [-COIN]

    await eventually(last_of_twelve)
    await wire.socket.close()
    tab = await visit(script=holding(wire.token))
    await expect(tab.page.locator("#leaders .rank")).to_have_text([*map(str, range(1, 11)), "12"])
    await expect(tab.page.locator("#leaders [aria-current] .who")).to_have_text("Player 11 you")
    for name in ("Name and wallet", "Remove"):
        await tab.press(name)
    await expect(tab.page.locator("#name")).to_have_value("")
    await expect(tab.page.locator("#leaders .rank")).to_have_count(10)


def swap_the_parts(table):
    table["client_seed"] = "|".join(table["client_seed"].split("|")[::-1])


async def test_the_proof_is_held_to_the_client_seed_that_was_shown_before_the_pick(visit, server):
    relay = Relay()
    tab = await visit("/#table=duel&game=pattern", relay=relay)
    await expect(tab.page.locator("#seats li")).to_have_count(1)
    bot = await player(server)
    for board, (tamper, heading, fault) in enumerate(
        [
            (lambda table: table.pop("client_seed"), "This board is unproved", None),
            (swap_the_parts, "This round does not check out", "another client seed than you were shown"),
            (lambda table: table["seats"].reverse(), "This round does not check out", "in seat order"),
            (lambda table: table["seats"].pop(), "This round does not check out", "each entrant"),
        ]
    ):
        relay.change = lambda reply, tamper=tamper: (
            reply.get("table", {}).get("phase") == "picking" and tamper(reply["table"])
        )
        await bot.ask("sit", table="duel")
        await expect(tab.page.locator("#seats li")).to_have_count(2)
        mine = (await tab.start_safely(draws.pattern, safe=(), others=["b"]))[0]
        await bot.ask("enter", stake=COIN, client_seed="b")
        await (bot.ask("reveal", cell=mine) if board % 2 else tab.pick(mine))
        await expect(tab.say).to_contain_text("A mine. You lost 1.00.")
        found, failed = await tab.verdict()
        assert (found, [fault in text for text in failed[:1]]) == (heading, [True] * bool(fault))
        await bot.ask("stand")
