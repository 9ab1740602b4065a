"""The session's states, on a line that is cut, silenced or taken by another tab."""

import json

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.line import Relay
from tests.browser.tab import HOLDS, holding, in_browser_loop, shown
from tests.server.wire import player

pytestmark = in_browser_loop
WON = "You won 1.192037 (1.19×)."


async def test_a_reload_warns_and_then_says_that_it_forfeited_the_round(visit):
    tab = await visit()
    await tab.start_safely()
    await tab.pick(0)
    await tab.page.click("#nav a[href='#ladder']")
    await expect(tab.notice).to_have_text("Finish your round first.")
    await expect(tab.cells).to_have_count(16)

    warnings = []

    async def accept(dialog):
        warnings.append(dialog.type)
        await dialog.accept()

    tab.page.on("dialog", accept)
    await tab.page.reload()
    await expect(tab.say).to_have_text(
        "You reloaded the page. The round was forfeited, and its stake of 1.00 lost."
    )
    await expect(tab.balance).to_have_text("999.00")
    assert await tab.verdict() == HOLDS
    await expect(tab.page.locator("#checks")).to_contain_text("where banking would have paid 1.192037")
    await tab.page.reload()
    await expect(tab.balance).to_have_text("999.00")
    await expect(tab.say).not_to_contain_text("forfeited")
    assert warnings == ["beforeunload"]


async def test_one_round_outlives_a_cut_a_frozen_tab_a_restart_and_a_discarded_tab(
    visit, line, make_server, seeds
):
    tab = await visit("/#classic", at=line)
    await tab.page.fill("#stake", "2")
    await tab.rig(lambda words: not set(range(5)) & set(draws.classic(words)))
    gems = tab.page.locator(".cell.safe")

    # The stake never arrives, and is sent again with its seed.
    line.silence()
    await tab.button("Start").click()
    line.cut()
    await tab.pick(0)
    await expect(tab.balance).to_have_text("998.00")

    lifecycle = await tab.page.context.new_cdp_session(tab.page)
    await lifecycle.send("Page.setWebLifecycleState", {"state": "frozen"})
    line.cut()
    await lifecycle.send("Page.setWebLifecycleState", {"state": "active"})
    await tab.pick(1)
    await expect(gems).to_have_count(2)

    await line.server.stop()
    await expect(tab.banner).to_contain_text("Trying again. Your round is kept.")
    await expect(tab.button("Bank")).to_be_disabled()
    line.server = await make_server(seeds=seeds)
    await tab.press("Try now")
    await tab.pick(2)

    async def discarded(tab):
        """It runs no more code, and keeps its session's storage."""
        kept = json.dumps(await tab.page.evaluate("({...sessionStorage})"))
        await tab.page.close()
        return await visit("/#dice", beside=tab, at=line, script=f"Object.assign(sessionStorage, {kept})")

    # Its browser closes the line with 1001, or says nothing at all.
    tab = await discarded(tab)
    await expect(tab.page.locator(".cell.safe")).to_have_count(3)
    line.silence()
    tab = await discarded(tab)
    await expect(tab.page.locator("#stake")).to_have_value("2")
    await tab.pick(3)
    await tab.press("Bank")
    # 2 × 0.995⁴ × C(25, 4) ÷ C(22, 4)
    await expect(tab.say).to_have_text("You won 3.38999 (1.69×).")
    assert await tab.verdict() == HOLDS


async def test_a_silent_line_is_replaced_at_a_change_of_network_or_after_a_wait(visit, line):
    tab = await visit(at=line, frozen=True)
    await tab.start_safely(safe=(0, 1))

    # The clock stands still and the old line stays silent, so nothing here can be waiting for either.
    line.silence()
    await tab.cells.first.click()
    await tab.page.context.set_offline(True)
    await tab.page.context.set_offline(False)
    await expect(tab.button("Bank")).to_have_text("Bank 1.192037")

    line.silence()
    await tab.button("Bank").click()
    await tab.page.clock.fast_forward(6_000)
    await expect(tab.banner).to_contain_text("slow to answer")
    await tab.page.clock.fast_forward(8_000)
    await tab.reaches("offline")
    await tab.page.clock.fast_forward(2_000)
    await expect(tab.say).to_have_text(WON)
    await expect(tab.balance).to_have_text(shown("1 000.192037"))


async def test_a_move_whose_answer_was_lost_is_not_made_twice(visit):
    relay = Relay()
    tab = await visit("/#ladder", relay=relay, frozen=True)
    await tab.rig(draws.climbs("dry", "dry"))
    await tab.press("Start")
    relay.hold_at = "move"
    await tab.look()
    await tab.button("Climb").click()
    await tab.page.clock.fast_forward(6_000)
    await tab.reaches("slow")
    relay.drop()
    await tab.press("Reconnect")
    await tab.press("Bank 1.10")
    assert relay.moves() == ["start", "move", "bank"]


async def test_a_retry_never_takes_the_wallet_from_another_browser(visit, line, make_server, seeds):
    first = await visit(at=line, frozen=True)
    await line.server.stop()
    await first.reaches("offline")
    line.server = await make_server(seeds=seeds)
    second = await visit(script=holding(await first.token()), at=line)
    await second.start_safely()

    await first.page.clock.run_for(2_000)
    await expect(first.banner).to_contain_text("Your wallet is open in another tab or browser.")
    await second.pick(0)
    await second.press("Bank")
    await expect(second.say).to_have_text(WON)


async def test_only_play_here_takes_the_wallet_from_another_tab(visit):
    first = await visit("/#ladder")
    await first.rig(draws.climbs("dry"))
    await first.press("Start")
    second = await visit("/operator", beside=first)
    await second.page.get_by_role("link", name="Play").click()
    await second.reaches("replaced")
    await first.press("Climb")
    await expect(first.button("Bank")).to_be_enabled()

    await second.press("Play here")
    await expect(second.button("Bank")).to_have_text("Bank 1.10")
    await expect(first.banner).to_contain_text("another tab or browser. Your round has moved there.")
    for name in ("Start", "Climb", "Bank"):
        await expect(first.button(name)).to_be_disabled()
    await first.press("Play here")
    await first.press("Bank 1.10")
    await expect(first.say).to_have_text("You won 1.10 (1.10×).")
    await second.reaches("replaced")


async def test_a_replaced_tab_can_neither_take_the_wallet_back_unasked_nor_lose_its_way_back(visit, server):
    tab = await visit(frozen=True)
    await tab.pick((await tab.start_safely())[0])
    await tab.panel("History")
    await expect(tab.button("Download history")).to_be_enabled()
    elsewhere = await player(server, await tab.token())
    await tab.reaches("replaced")
    await expect(tab.button("Download history")).to_be_disabled()
    assert await tab.verdict() == ("The proof holds", [])

    await tab.press("Name and wallet")
    await tab.page.fill("#name", "Ann")
    await tab.page.keyboard.press("Enter")
    await expect(tab.page.locator("#wallet-note")).to_contain_text("open in another tab or browser")
    await tab.press("Close")
    await tab.page.evaluate("dispatchEvent(new Event('online'))")
    await tab.page.clock.fast_forward(600_000)
    await expect(tab.button("Play here")).to_be_visible()
    assert (await elsewhere.ask("balance"))["balance"] == 999_000_000


async def test_while_the_wallet_opens_the_game_is_shown_and_the_token_is_safe(visit, server):
    wire, relay = await player(server), Relay()
    await wire.socket.close()
    relay.hold_at = "hello"
    tab = await visit(relay=relay, script=holding(wire.token), until="connecting")
    await expect(tab.banner).to_contain_text("Opening your wallet")
    await expect(tab.cells).to_have_count(16)
    await expect(tab.button("Start")).to_be_disabled()
    await tab.press("Name and wallet")
    await tab.page.fill("#name", "Ann")
    await tab.page.keyboard.press("Enter")
    for name in ("Save", "Use", "Open a new wallet"):
        await expect(tab.button(name)).to_be_disabled()

    relay.release()
    await tab.press("Save")
    await expect(tab.page.locator("#wallet-note")).to_have_text("Saved.")
    await expect(tab.balance).to_have_text(shown("1 000.00"))
    assert (await tab.token(), len(relay.sent("hello"))) == (wire.token, 2)
