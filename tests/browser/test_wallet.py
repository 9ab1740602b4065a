"""The wallet, and each way of losing the connection to it."""

from playwright.async_api import expect

from tests.browser.tab import COIN, Relay, shown
from tests.server.wire import player


async def test_leaving_warns_and_then_says_that_the_round_was_forfeited(visit):
    tab = await visit()
    await tab.start_safely()
    await tab.page.click("#nav a[href='#ladder']")
    await expect(tab.notice).to_contain_text("Finish your round first")
    await expect(tab.cells).to_have_count(16)

    warnings = []

    async def accept(dialog):
        warnings.append(dialog.type)
        await dialog.accept()

    tab.page.on("dialog", accept)
    await tab.page.reload()
    await expect(tab.notice).to_contain_text("forfeited, and its stake of 1.00 lost")
    await expect(tab.balance).to_have_text("999.00")
    await tab.page.reload()
    await expect(tab.balance).to_have_text("999.00")
    await expect(tab.notice).to_be_empty()
    assert warnings == ["beforeunload"]


async def test_refill_is_offered_only_when_allowed_and_keeps_the_carry(visit):
    tab = await visit("/#classic")
    refill = tab.page.locator("#refill")
    await expect(refill).to_be_hidden()
    await tab.page.fill("#stake", "992,75")
    mines = await tab.start_safely("classic", stake=992_750_000)
    await expect(tab.balance).to_have_text("7.25")
    await expect(refill).to_be_hidden()
    await tab.pick(mines[0])
    await expect(tab.button("Not enough coins")).to_be_disabled()
    await tab.press("Refill")
    await expect(tab.balance).to_have_text(shown("1 000.25"))
    await expect(refill).to_be_hidden()


async def test_another_tab_or_browser_takes_the_wallet_over(visit):
    first = await visit()
    await first.start_safely()
    second = await visit(beside=first)
    await expect(first.notice).to_contain_text("another tab or browser. Your open round was forfeited.")
    await expect(first.button("Start")).to_be_disabled()
    await expect(second.notice).to_contain_text("forfeited")
    await first.press("Play here")
    await expect(second.notice).to_contain_text("another tab")
    await expect(first.button("Start")).to_be_enabled()

    elsewhere = await visit()
    await elsewhere.press("Name and wallet")
    for token, note in (("0" * 48, "token"), (f" {await first.token()} ", "now uses that wallet")):
        await expect(elsewhere.balance).to_have_text(shown("1 000.00"))
        await elsewhere.page.fill("#other-token", token)
        await elsewhere.press("Use")
        await expect(elsewhere.page.locator("#wallet-note")).to_contain_text(note)
    await expect(elsewhere.balance).to_have_text("999.00")
    await expect(first.notice).to_contain_text("another tab")


async def test_an_unknown_token_is_kept_until_the_player_chooses(visit):
    tab = await visit(script="""localStorage["sapper.token"] ??= '"from another server"'""")
    await expect(tab.notice).to_contain_text("does not know the wallet")
    assert "another server" in await tab.page.evaluate("localStorage['sapper.token']")
    await tab.press("Open a new wallet")
    await expect(tab.balance).to_have_text(shown("1 000.00"))
    await expect(tab.notice).to_be_empty()


async def test_a_lost_line_mends_itself_and_a_stopped_server_is_named(visit, server):
    relay = Relay()
    tab = await visit(relay=relay)
    await tab.page.fill("#stake", "5")
    await tab.start_safely(stake=5 * COIN)
    await relay.cut()
    await expect(tab.notice).to_contain_text("cut off. The round was forfeited")
    await expect(tab.balance).to_have_text("995.00")

    await server.stop()
    await expect(tab.notice).to_contain_text("The server can’t be reached")
    await expect(tab.button("Try now")).to_be_visible()
    await expect(tab.button("Start")).to_be_disabled()


async def test_history_is_read_page_by_page_and_then_only_what_is_new(visit, server):
    wire = await player(server)
    for _ in range(3):
        await wire.frame([{"op": "start", "game": "cascade", "stake": COIN}] * 50)
    paid = (await wire.ask("balance"))["balance"] - 850 * COIN
    tab = await visit("/#cascade", script=f"""localStorage["sapper.token"] = '"{wire.token}"'""")
    await tab.panel("History")
    await expect(tab.figure("Your RTP")).to_have_text(f"{paid / (150 * COIN):.1%}")
    await tab.rig("cascade", lambda round: not round.payout and len(round.disclosed()["stages"]) == 1)
    await tab.panel("History")
    await tab.press("Spin")
    await expect(tab.page.locator("#luck")).to_contain_text("Over 151 cascade rounds")
    await tab.press("Show more")
    await expect(tab.page.locator("#rounds li")).to_have_count(40)
