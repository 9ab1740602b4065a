"""People and a bot at one table, and the lists that show other players."""

import hashlib

from playwright.async_api import expect

import sapper
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.draw import words
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from tests.browser.tab import COIN, Relay, shown

MARKUP = "<img src=x onerror=alert(1)>"
TABLE = "<b>坑 & #1</b>"


def mines_of(server_seed, client_seeds):
    joined = "|".join(hashlib.sha256(seed.encode()).hexdigest() for seed in client_seeds)
    return Round(Variant(SHIPPED["pattern"]).rules({}, COIN), words(server_seed, joined)).disclosed()["mines"]


async def test_two_browsers_and_a_bot_share_a_board(visit, server):
    host = await visit("/#tables")
    await host.rename(MARKUP)
    await host.page.fill("#table-name", TABLE)
    await host.press("Sit down")
    await expect(host.page.locator("#title")).to_have_text(TABLE)
    await expect(host.page.get_by_text("can’t show that no seat was the operator’s")).to_be_visible()
    guest = await visit(host.page.url.removeprefix(server.http_url))
    seats = guest.page.locator("#seats li")

    async with sapper.Client(server.url, name="بوت") as bot:
        table = await bot.sit(TABLE)
        server_seed = host.seeds.committed[table.commitment]
        seed = next(s for s in map(str, range(999)) if min(mines_of(server_seed, ["a", "b", s])) > 2)
        for tab, own in ((host, "a"), (guest, "b")):
            await tab.type_seed(own)
            await tab.press("Enter")
        await expect(guest.page.get_by_role("timer")).to_contain_text(" s")
        await bot.enter(2 * COIN, table.commitment, client_seed=seed)

        await expect(guest.say).to_contain_text(f"{MARKUP}\u2069 is picking")
        await expect(seats.first).to_have_attribute("aria-current", "true")
        await expect(guest.cells.first).to_be_disabled()
        await host.pick(0)
        await host.press("Bank 1.192037")
        # A choice stays secret until all have made theirs.
        await expect(seats.first).to_contain_text("Decided")
        await guest.press("Stay")
        await bot.decide(bank=False)
        await expect(seats.first).to_contain_text("Banked at 1.19×")
        await expect(host.balance).to_have_text(shown("1 000.192037"))
        assert await host.verdict() == ("No proof yet", [])
        await expect(host.page.locator(".cell.mine")).to_have_count(0)

        await guest.pick(1)
        assert await guest.accessibility_faults() == []
        await guest.press("Stay")
        await bot.decide(bank=False)
        await bot.pick(mines_of(server_seed, ["a", "b", seed])[0])
        await expect(guest.say).to_have_text("A mine. You lost 1.00.")
        await expect(host.page.locator(".cell.mine, .cell.hit")).to_have_count(3)
        for tab in (host, guest):
            assert await tab.verdict() == ("The proof holds", [])

        await expect(guest.page.locator("#leaders bdi")).to_have_text([MARKUP, "بوت"])
        await expect(guest.page.locator("#feed bdi", has_text=MARKUP)).to_be_visible()
        await expect(guest.page.get_by_text("This ranks luck")).to_be_visible()

        await host.press("Enter")
        await expect(seats.first).to_contain_text("Last round: banked at 1.19×")
        await guest.press("Leave table")
        await expect(guest.page.locator("#tables li")).to_contain_text(
            f"{TABLE}Pattern · 3 mines · 2 of 8 seats"
        )
        await guest.press("Watch")
        await expect(seats).to_have_count(2)
        await guest.press("Take a seat")
        await expect(host.page.locator("#seats li")).to_have_count(3)
    await expect(guest.page.locator("main img, main b b")).to_have_count(0)


async def test_a_missed_turn_returns_the_stake_and_a_bad_link_says_why(visit, make_server):
    tab = await visit("/#table=quick&game=classic&cells=9&mines=1", at=await make_server(turn_seconds=0.2))
    await expect(tab.cells).to_have_count(9)
    await tab.press("Enter")
    await expect(tab.say).to_have_text("The round was withdrawn: your 1.00 is back.")
    assert await tab.verdict() == ("The proof holds", [])
    await tab.page.evaluate("location.hash = 'table=other&game=ladder'")
    await expect(tab.notice).to_contain_text("ladder")
    await expect(tab.button("Sit down")).to_be_visible()


def swap_the_parts(table):
    table["client_seed"] = "|".join(table["client_seed"].split("|")[::-1])


async def test_the_proof_is_held_to_the_client_seed_that_was_shown_before_the_pick(visit, server):
    relay = Relay()
    tab = await visit("/#table=duel&game=pattern", relay=relay)
    async with sapper.Client(server.url) as bot:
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
            table = await bot.sit("duel")
            await expect(tab.page.locator("#seats li")).to_have_count(2)
            await tab.type_seed("a")
            await tab.press("Enter")
            await bot.enter(COIN, table.commitment, client_seed="b")
            mine = mines_of(tab.seeds.committed[table.commitment], ["a", "b"])[0]
            await (bot if board % 2 else tab).pick(mine)
            await expect(tab.say).to_have_text("A mine. You lost 1.00.")
            found, failed = await tab.verdict()
            assert (found, [fault in text for text in failed[:1]]) == (heading, [True] * bool(fault))
            await bot.stand()
