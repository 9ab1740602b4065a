"""The session's states, on a line that is cut, silenced or taken by another tab."""

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.line import Relay
from tests.browser.tab import holding, in_browser_loop, shown
from tests.server.wire import player

pytestmark = in_browser_loop
FORFEITED = "You were cut off. The round was forfeited, and its stake of 1.00 lost."
BANKED = "You were cut off. You won 1.192037 (1.19×)."


async def test_leaving_warns_and_then_says_that_the_round_was_forfeited(visit):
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
    await expect(tab.say).to_have_text(FORFEITED)
    await expect(tab.balance).to_have_text("999.00")
    await tab.page.reload()
    await expect(tab.balance).to_have_text("999.00")
    await expect(tab.say).not_to_contain_text("cut off")
    assert warnings == ["beforeunload"]


async def test_a_cut_line_mends_itself_and_says_what_became_of_the_stake(visit, line):
    tab = await visit(at=line)
    await tab.press("Start")
    line.cut()
    await expect(tab.say).to_have_text(FORFEITED)

    await tab.start_safely()
    await tab.pick(0)
    line.cut()
    await expect(tab.say).to_have_text(BANKED)

    await expect(tab.button("Start")).to_be_enabled()
    line.silence()
    await tab.button("Start").click()
    line.cut()
    await expect(tab.notice).to_contain_text("Your stake never reached the server, so it was not taken.")
    await expect(tab.balance).to_have_text("999.192037")

    # The server still has the old page's connection, and that is not another tab's.
    line.silence()
    await tab.page.reload()
    await tab.reaches("live")

    await line.server.stop()
    await expect(tab.banner).to_contain_text("The server can’t be reached. Trying again.")
    await expect(tab.button("Start")).to_be_disabled()


async def test_a_silent_line_is_waited_for_until_the_player_gives_it_up(visit, line):
    tab = await visit(at=line, frozen=True)
    await tab.start_safely(safe=(0, 1))

    async def pick_in_silence(cell):
        line.silence()
        await tab.cells.nth(cell).click()
        await tab.page.clock.fast_forward(6_000)
        await tab.page.clock.fast_forward(60_000)
        await expect(tab.banner).to_contain_text("slow to answer")

    await pick_in_silence(0)
    line.restore()
    await expect(tab.button("Bank")).to_have_text("Bank 1.192037")
    await expect(tab.banner).to_be_empty()

    # The clock stands still and the old line stays silent, so nothing here can be waiting for either.
    await pick_in_silence(1)
    await tab.press("Reconnect")
    await expect(tab.say).to_have_text(BANKED)
    await tab.press("Start")
    await expect(tab.balance).to_have_text("999.192037")


async def test_giving_up_on_a_slow_line_that_still_carries_says_no_goodbye(visit):
    relay = Relay()
    tab = await visit(relay=relay, frozen=True)
    await tab.start_safely()
    relay.hold_at = "reveal"
    await tab.cells.first.click()
    await tab.page.clock.fast_forward(6_000)
    await tab.reaches("slow")
    relay.drop()
    await tab.press("Reconnect")
    await expect(tab.say).to_have_text(BANKED)


async def test_with_nothing_at_stake_a_silent_line_is_replaced_unasked(visit, line):
    tab = await visit(at=line, frozen=True)
    line.silence()
    await tab.page.select_option("#period", "all")
    await tab.page.clock.fast_forward(6_000)
    await tab.reaches("slow")
    await expect(tab.button("Start")).to_be_disabled()
    await tab.page.clock.fast_forward(16_000)
    await tab.reaches("offline")
    await tab.page.clock.fast_forward(2_000)
    await expect(tab.button("Start")).to_be_enabled()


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
    await expect(second.say).to_have_text("You won 1.192037 (1.19×).")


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
    await expect(second.notice).to_contain_text("Your last ladder round was cut off. You won 1.10")
    await expect(first.banner).to_contain_text("another tab or browser. That ended your round here.")
    for name in ("Start", "Climb", "Bank"):
        await expect(first.button(name)).to_be_disabled()
    await first.press("Play here")
    await expect(first.say).to_contain_text("You were cut off. You won 1.10")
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
    assert (await tab.token(), relay.sent.count("hello")) == (wire.token, 2)
